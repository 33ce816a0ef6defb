import { execFile } from 'node:child_process';
import { mkdir, mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ApplicationError } from '../../common/errors.ts';
import { createWarningDiagnostic } from '../../formats/diagnostic.ts';
import { readDirectory } from '../../sources/directory.ts';
import type { ImportSource } from '../../sources/source.ts';

const GIT_TIMEOUT_MS = 10 * 60_000;
const GIT_URL_PATTERN = /^(?:(?:https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/;
/** Overrides the repository's attributes, so that files are checked out byte for byte. */
const NO_CONVERSION_ATTRIBUTES = '* -text -filter -ident -working-tree-encoding\n';

export function isGitUrl(location: string): boolean {
  return GIT_URL_PATTERN.test(location);
}

/** Checks out `ref` into a temporary directory, which disposal of the source removes. */
export async function openGitSource(
  location: string,
  ref = 'HEAD',
): Promise<ImportSource & AsyncDisposable> {
  const url = isGitUrl(location) ? location : resolve(location);
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_./@+-]*$/u.test(ref)) {
    const cause = `${JSON.stringify(ref)} is not a git ref`;
    throw new ApplicationError('BAD_INPUT', `${cause}; pass a branch, a tag or a commit`);
  }
  await using resources = new AsyncDisposableStack();
  const directory = resources.use(await mkdtempDisposable(join(tmpdir(), 'skillgraph-git-')));
  const commit = await checkOutRef(directory.path, url, ref);
  const { files, diagnostics } = readDirectory(directory.path, { keepIgnored: true });
  if (files.some(({ path }) => path === '.gitmodules')) {
    const message = 'submodules are not fetched; import each from its own URL';
    diagnostics.push(createWarningDiagnostic('.gitmodules', 1, message));
  }
  const sourceResources = resources.move();
  const dispose = (): Promise<void> => sourceResources.disposeAsync();
  return { ...parseGitIdentity(url), commit, files, diagnostics, [Symbol.asyncDispose]: dispose };
}

/** Returns the `id` and `name` of `url`, without credentials, fragment or `.git` suffix. */
export function parseGitIdentity(url: string): { id: string; name: string } {
  const id = stripUrlCredentials(url.replace(/#.*/, '')).replace(/\/?(\.git)?\/?$/, '');
  return { id, name: id.split(/[/:\\]/).at(-1) ?? id };
}

async function checkOutRef(directory: string, url: string, ref: string): Promise<string> {
  const executeGit = (...args: string[]): Promise<string> =>
    runGit(directory, args, `${ref} of ${url}`);
  await executeGit('init', '--quiet', '--template=');
  await mkdir(join(directory, '.git', 'info'), { recursive: true });
  await writeFile(join(directory, '.git', 'info', 'attributes'), NO_CONVERSION_ATTRIBUTES);
  let revision = 'FETCH_HEAD';
  try {
    await executeGit('fetch', '--quiet', '--depth=1', '--', url, ref);
  } catch (error) {
    // Servers do not resolve an abbreviated commit id, and some reject any fetch by commit id.
    if (!/^[0-9a-f]{4,64}$/i.test(ref)) throw error;
    await executeGit(
      'fetch',
      '--quiet',
      '--tags',
      '--',
      url,
      '+refs/heads/*:refs/remotes/origin/*',
    );
    revision = ref;
  }
  const commit = await executeGit('rev-parse', '--verify', `${revision}^{commit}`);
  await executeGit('-c', 'core.hooksPath=/dev/null', 'checkout', '--quiet', '--detach', commit);
  return commit;
}

function runGit(cwd: string, args: string[], fetchTarget: string): Promise<string> {
  // Inside a git hook, these would point the commands at the user's own repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_OBJECT_DIRECTORY, ...inheritedVariables } =
    process.env;
  const env = {
    ...inheritedVariables,
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'http:https:ssh:git:file',
  };
  return new Promise((resolveOutput, reject) => {
    execFile('git', args, { cwd, env, timeout: GIT_TIMEOUT_MS }, (error, stdout, stderr) => {
      if (!error) return resolveOutput(stdout.trim());
      const cause = stderr.trim().split('\n')[0] || `timed out after ${GIT_TIMEOUT_MS} ms`;
      const message =
        error.code === 'ENOENT'
          ? 'git is not installed; install it, or import a directory or a zip archive'
          : `git could not fetch ${fetchTarget} (${cause}); check the URL, the ref and your access`;
      reject(new ApplicationError('UNAVAILABLE', stripUrlCredentials(message)));
    });
  });
}

function stripUrlCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, '$1');
}
