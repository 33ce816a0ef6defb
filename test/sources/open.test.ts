import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseGitIdentity } from '../../src/cli/sources/git-source.ts';
import { openSource } from '../../src/cli/sources/open-source.ts';
import {
  commitFileTree,
  createTemporaryDirectory,
  createZipArchive,
  runGit,
  writeFileTree,
} from '../support/file-trees.ts';

async function readSource(location, ref?) {
  await using source = await openSource(location, ref);
  const { files, diagnostics, commit } = source;
  const texts = {};
  for (const file of files) {
    texts[file.path] = `${await file.read()}${file.executable ? ' +x' : ''}`;
  }
  const skipReasons = Object.fromEntries(diagnostics.map(({ file, message }) => [file, message]));
  return { texts, skipReasons, commit };
}

function writeZipFile(bytes) {
  const file = join(createTemporaryDirectory(), 'source.zip');
  writeFileSync(file, bytes);
  return file;
}

function createRepository(tree) {
  const directory = createTemporaryDirectory();
  commitFileTree(directory, tree);
  return `file://${directory}`;
}

describe.each([
  ['a directory', writeFileTree],
  ['a zip', async (tree) => writeZipFile(await createZipArchive(tree))],
  ['a git repository', createRepository],
])('%s', (_, createSource) => {
  test('lists its files, follows internal links and reports the skipped entries', async () => {
    const { texts, skipReasons } = await readSource(
      await createSource({
        'a/é.txt': 'one\r\n',
        'a/run.sh': { executable: 'two' },
        'a/.env.example': 'KEY=',
        'a/.env': 'KEY=secret',
        'a/.DS_Store': 'ignored',
        '__MACOSX/a/._x': 'ignored',
        'b/file': { link: '../a/é.txt' },
        c: { link: 'b' },
        'd/up': { link: '../../outside' },
        'd/absolute': { link: '/nowhere' },
        'd/loop': { link: '..' },
        'd/self': { link: 'self' },
        'd/secret': { link: '../a/.env' },
      }),
    );
    expect(texts).toEqual({
      'a/.env.example': 'KEY=',
      'a/run.sh': 'two +x',
      'a/é.txt': 'one\r\n',
      'b/file': 'one\r\n',
      'c/file': 'one\r\n',
    });
    expect(skipReasons).toEqual({
      'a/.env': expect.stringContaining('secrets'),
      'd/up': expect.stringContaining('leaves the source'),
      'd/absolute': expect.stringContaining('leaves the source'),
      'd/loop': expect.stringContaining('points to an ancestor directory'),
      'd/self': expect.stringContaining('target of the link does not exist'),
      'd/secret': expect.stringContaining('which is skipped'),
    });
  });
});

test('a working directory skips the files that git ignores, including by ancestor rules', async () => {
  const root = writeFileTree({
    '.git/HEAD': '',
    '.gitignore': '*.key\n',
    'skills/a/.gitignore': 'cache/\n!public.key\n',
    'skills/a/cache/x': '',
    'skills/a/private.key': '',
    'skills/a/public.key': '',
  });
  const { texts, skipReasons } = await readSource(join(root, 'skills'));
  expect(Object.keys(texts)).toEqual(['a/.gitignore', 'a/public.key']);
  expect(Object.keys(skipReasons)).toEqual(['a/cache', 'a/private.key']);
});

test('a directory that its repository ignores is read when it is the source', async () => {
  const root = writeFileTree({
    '.git/HEAD': '',
    '.gitignore': '.claude/\n',
    '.claude/skills/a': 'a',
  });
  expect((await readSource(join(root, '.claude/skills'))).texts).toEqual({ a: 'a' });
});

describe('an invalid archive', () => {
  test('with a path that escapes it is rejected', async () => {
    const zip = (await createZipArchive({ 'xx/file': '' }))
      .toString('latin1')
      .replaceAll('xx/', '../');
    await expect(readSource(writeZipFile(Buffer.from(zip, 'latin1')))).rejects.toThrow(
      '"../file" leaves the archive',
    );
  });

  test('that understates a size is not read past it', async () => {
    const zip = await createZipArchive({ big: Buffer.alloc(4 << 20) });
    zip.writeUInt32LE(10, zip.indexOf('PK\x01\x02') + 24);
    await expect(readSource(writeZipFile(zip))).rejects.toThrow('too many bytes');
  });

  test('that is not a zip file is rejected', async () => {
    await expect(readSource(writeZipFile('text'))).rejects.toThrow(
      'source.zip cannot be read as a zip archive',
    );
  });
});

describe('git', () => {
  test('accepts a branch, a tag or a commit, with the bytes as committed', async () => {
    const directory = createTemporaryDirectory();
    const firstCommit = commitFileTree(directory, {
      a: '1\n',
      '.gitattributes': '* text eol=crlf\n',
    });
    runGit(directory, 'tag', '--annotate', '--message=v1', 'v1');
    const secondCommit = commitFileTree(directory, { a: '2\n' });
    const url = `file://${directory}`;
    expect(await readSource(url)).toMatchObject({ commit: secondCommit, texts: { a: '2\n' } });
    expect(await readSource(url, 'main')).toMatchObject({ commit: secondCommit });
    expect(await readSource(`${url}#v1`)).toMatchObject({
      commit: firstCommit,
      texts: { a: '1\n' },
    });
    expect(await readSource(url, firstCommit.slice(0, 8))).toMatchObject({ commit: firstCommit });
    await expect(readSource(url, 'absent')).rejects.toThrow('git could not fetch absent');
  });

  test('never interprets a ref as an option or a command', async () => {
    const markerFile = join(createTemporaryDirectory(), 'ran');
    const url = createRepository({ a: '' });
    for (const ref of [
      `--upload-pack=touch ${markerFile}`,
      `main; touch ${markerFile}`,
      'main:other',
    ]) {
      await expect(readSource(url, ref)).rejects.toThrow('is not a git ref');
    }
    expect(existsSync(markerFile)).toBe(false);
  });

  test('records a URL without its credentials', () => {
    expect(parseGitIdentity('https://me:secret@example.com/team/skills.git')).toEqual({
      id: 'https://example.com/team/skills',
      name: 'skills',
    });
  });
});
