import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import yazl from 'yazl';

type Content = string | Uint8Array;
export type FileTreeFixture = Record<string, Content | { link: string } | { executable: Content }>;

export function buildSkillText(name: string, body = 'Do it.\n', description = `About ${name}.`) {
  return `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}`;
}

/** Creates a directory that is removed when the test ends. */
export function createTemporaryDirectory() {
  const directory = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'skillgraph-test-')));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function writeFileTree(
  tree: FileTreeFixture,
  root = join(createTemporaryDirectory(), 'source'),
) {
  fs.mkdirSync(root, { recursive: true });
  for (const [path, content] of Object.entries(tree)) {
    const file = join(root, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (typeof content === 'string' || content instanceof Uint8Array)
      fs.writeFileSync(file, content);
    else if ('link' in content) fs.symlinkSync(content.link, file);
    else fs.writeFileSync(file, content.executable, { mode: 0o755 });
  }
  return root;
}

/** Every file under `root` with its mode and bytes, for comparing two trees. */
export function readFileTree(root: string) {
  const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' });
  const files = paths.filter((path) => fs.statSync(join(root, path)).isFile());
  return Object.fromEntries(
    files.map((path) => {
      const mode = fs.statSync(join(root, path)).mode & 0o100 ? 'x' : '-';
      return [path, `${mode} ${fs.readFileSync(join(root, path), 'latin1')}`];
    }),
  );
}

export async function createZipArchive(tree: FileTreeFixture) {
  const zip = new yazl.ZipFile();
  for (const [path, content] of Object.entries(tree)) {
    if (typeof content === 'string' || content instanceof Uint8Array)
      zip.addBuffer(Buffer.from(content), path);
    else if ('link' in content) zip.addBuffer(Buffer.from(content.link), path, { mode: 0o120777 });
    else zip.addBuffer(Buffer.from(content.executable), path, { mode: 0o100755 });
  }
  zip.end();
  return buffer(zip.outputStream);
}

export function runGit(directory: string, ...args: string[]) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd: directory, stdio: 'pipe' })
    .toString()
    .trim();
}

/** Writes `tree` into a repository, creating it if necessary, and returns the new commit. */
export function commitFileTree(directory: string, tree: FileTreeFixture) {
  writeFileTree(tree, directory);
  runGit(directory, 'init', '--initial-branch=main');
  runGit(directory, 'add', '--all', '--force');
  runGit(directory, 'commit', '--message=change');
  return runGit(directory, 'rev-parse', 'HEAD');
}
