import * as fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Skillgraph } from '../../src/client/index.ts';
import { listSkillDirectories } from '../../src/delivery/skill-download.ts';
import {
  importFileTree,
  LIBRARY_FILES,
  LIBRARY_SKILL_NAMES,
  seedGrantedLibrary,
  setSkillEnabled,
} from '../delivery/support.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { INITIAL_FILES, MANIFEST_FILE } from './pull-fixtures.ts';

const server = useServer();
const UPDATED_FILES = {
  'a/SKILL.md': buildSkillText('a', 'New.'),
  'a/x.txt/y': 'y',
  'b/SKILL.md': buildSkillText('b', 'New.'),
};

async function createPullFixture(tree = INITIAL_FILES) {
  const { admin, agent } = await seedGrantedLibrary(server, tree);
  const parentDirectory = createTemporaryDirectory();
  const root = join(parentDirectory, 'skills');
  const client = new Skillgraph({ url: agent.url, token: agent.token });
  const readPulledFiles = () => {
    const { [MANIFEST_FILE]: _, ...skillFiles } = readFileTree(root);
    return skillFiles;
  };
  return {
    admin,
    agent,
    parentDirectory,
    root,
    readPulledFiles,
    pullSkills: () => client.pull(root),
  };
}

/** Calls `mutateData` with the `data` of each response before the client receives it. */
function interceptResponses(mutateData = () => {}) {
  const realFetch = globalThis.fetch;
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (...request) => {
    const body = await (await realFetch(...request)).json();
    mutateData(body.data);
    return Response.json(body);
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test('the grant is written with its bytes and modes, and a second pull takes one request', async () => {
  const { agent, root, readPulledFiles, pullSkills } = await createPullFixture(LIBRARY_FILES);
  const { code, stdout } = await agent.runCli(['pull', root]);
  expect([code, stdout]).toEqual([0, `${root}: 6 added, 0 updated, 0 removed, 0 unchanged\n`]);
  expect(fs.readdirSync(root).sort()).toEqual([MANIFEST_FILE, ...LIBRARY_SKILL_NAMES]);
  const unmodifiedFiles = Object.entries(readFileTree(writeFileTree(LIBRARY_FILES))).filter(
    ([path]) => /^(plain|with-files)\//.test(path),
  );
  expect(readPulledFiles()).toMatchObject(Object.fromEntries(unmodifiedFiles));
  expect((await agent.runCli(['validate', root])).stdout).not.toMatch(/error:/);

  const fetchSpy = interceptResponses();
  expect(await pullSkills()).toEqual({
    added: [],
    updated: [],
    removed: [],
    unchanged: LIBRARY_SKILL_NAMES,
    kept: [],
    moved: [],
    incomplete: [],
  });
  expect(fetchSpy).toHaveBeenCalledTimes(1);
});

test('changes, revocations and deleted files are brought up to date', async () => {
  const { admin, root, readPulledFiles, pullSkills } = await createPullFixture();
  await pullSkills();
  await importFileTree(admin, UPDATED_FILES);
  expect((await pullSkills()).updated).toEqual(['a', 'b']);
  expect(readPulledFiles()).toEqual(readFileTree(writeFileTree(UPDATED_FILES)));
  await importFileTree(admin, INITIAL_FILES);
  await pullSkills();
  expect(readPulledFiles()).toEqual(readFileTree(writeFileTree(INITIAL_FILES)));

  await setSkillEnabled(admin, '/library/a', false);
  fs.rmSync(join(root, 'b'), { recursive: true });
  expect(await pullSkills()).toMatchObject({ added: ['b'], removed: ['a'] });
  expect(fs.readdirSync(root).sort()).toEqual([MANIFEST_FILE, 'b']);
});

test("a user's edits and files are never replaced or removed", async () => {
  const { admin, root, readPulledFiles, pullSkills } = await createPullFixture();
  await pullSkills();
  const localFiles = {
    'a/SKILL.md': 'mine',
    'a/notes.md': 'mine',
    'b/SKILL.md': 'mine',
    'z/SKILL.md': 'mine',
  };
  writeFileTree(localFiles, root);
  await importFileTree(admin, {
    ...UPDATED_FILES,
    'a/notes.md': 'theirs',
    'z/SKILL.md': buildSkillText('z'),
    'z/more': '',
  });
  const { kept } = await pullSkills();
  expect(kept.map(({ path }) => path).sort()).toEqual([
    'a/SKILL.md',
    'a/notes.md',
    'b/SKILL.md',
    'z',
  ]);
  expect(readPulledFiles()).toEqual(
    readFileTree(writeFileTree({ ...localFiles, 'a/x.txt/y': 'y' })),
  );
  expect((await pullSkills()).kept).toEqual(kept);

  fs.rmSync(join(root, 'a/SKILL.md'));
  await pullSkills();
  expect(readPulledFiles()['a/SKILL.md']).toContain('New.');
});

test('an edit made during the download is retained', async () => {
  const { admin, root, readPulledFiles, pullSkills } = await createPullFixture();
  await pullSkills();
  await importFileTree(admin, UPDATED_FILES);
  interceptResponses(
    (data) => data.skillFolderFiles && writeFileTree({ 'b/SKILL.md': 'just now' }, root),
  );
  expect((await pullSkills()).kept).toMatchObject([{ path: 'b/SKILL.md' }]);
  expect(readPulledFiles()['b/SKILL.md']).toBe('- just now');
});

test('links are not followed', async () => {
  const { admin, parentDirectory, root, pullSkills } = await createPullFixture({
    ...INITIAL_FILES,
    'a/docs/one.md': '1',
  });
  const linkTarget = writeFileTree({ 'one.md': '1' }, join(parentDirectory, 'elsewhere'));
  writeFileTree({ b: { link: linkTarget } }, root);
  await pullSkills();
  fs.rmSync(join(root, 'a/docs'), { recursive: true });
  writeFileTree({ 'a/docs': { link: linkTarget } }, root);
  await importFileTree(admin, { ...INITIAL_FILES, 'a/docs/two.md': '2' });
  expect((await pullSkills()).kept.map(({ path }) => path).sort()).toEqual([
    'a/docs/one.md',
    'a/docs/two.md',
    'b',
  ]);
  expect(readFileTree(linkTarget)).toEqual({ 'one.md': '- 1' });
});

test('a path outside the directory is rejected, in a response and in the manifest', async () => {
  const { parentDirectory, root, pullSkills } = await createPullFixture();
  let override = {};
  interceptResponses(({ skillFolders }) => {
    const [skillDirectory] = skillFolders.nodes;
    skillDirectory.name = override.name ?? skillDirectory.name;
    skillDirectory.files[0].path = override.path ?? 'SKILL.md';
  });
  for (override of [
    { name: '..' },
    { path: '../../x' },
    { path: '/x' },
    { path: '..\\x' },
    { path: '.git/config' },
  ]) {
    await expect(pullSkills()).rejects.toThrow('not safe to write');
  }
  expect(fs.readdirSync(parentDirectory)).toEqual([]);
  for (const manifestText of ['{', '[]', '{"files":{"../x":"0"}}']) {
    writeFileTree({ [MANIFEST_FILE]: manifestText }, root);
    await expect(pullSkills()).rejects.toThrow('is not a valid pull manifest');
  }
});

test('a digest mismatch, a network error or a failed rename leaves the directory unchanged', async () => {
  const { admin, root, pullSkills } = await createPullFixture();
  await pullSkills();
  const readSnapshot = () => [readFileTree(root), fs.readdirSync(root, { recursive: true }).sort()];
  const originalSnapshot = readSnapshot();
  await importFileTree(admin, UPDATED_FILES);

  for (const [corruptContents, message] of [
    [(contents) => contents.splice(-1, 1, btoa('other')), 'does not match its digest'],
    [(contents) => contents.splice(-1, 1, null), 'does not match its digest'],
    [() => expect.unreachable(), 'cannot reach'],
  ]) {
    const spy = interceptResponses(
      (data) => data.skillFolderFiles && corruptContents(data.skillFolderFiles),
    );
    await expect(pullSkills()).rejects.toThrow(message);
    spy.mockRestore();
    expect(readSnapshot()).toEqual(originalSnapshot);
  }

  const { renameSync } = fs.default;
  const renameSpy = vi.spyOn(fs.default, 'renameSync').mockImplementation((from, to) => {
    if (to.endsWith('b/SKILL.md') && !from.includes('old-')) throw new Error('no space left');
    renameSync(from, to);
  });
  syncBuiltinESMExports();
  await expect(pullSkills()).rejects.toThrow('no space left');
  renameSpy.mockRestore();
  syncBuiltinESMExports();
  expect(readSnapshot()).toEqual(originalSnapshot);
});

test('concurrent pulls are serialized, and the temporary directory of a killed pull is removed', async () => {
  const { root, readPulledFiles, pullSkills } = await createPullFixture();
  writeFileTree({ '.skillgraph-pull-99999999-abcdef/0': 'half' }, root);
  const reports = await Promise.all([pullSkills(), pullSkills(), pullSkills()]);
  expect(reports.flatMap(({ added, kept }) => [...added, ...kept])).toEqual(['a', 'b']);
  expect(readPulledFiles()).toEqual(readFileTree(writeFileTree(INITIAL_FILES)));
});

test('a token without an agent removes nothing, and downloads are bounded', async () => {
  const { admin, agent, root, readPulledFiles, pullSkills } = await createPullFixture();
  await pullSkills();
  const { code, stderr } = await admin.runCli(['pull', root]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('does not belong to an agent')]);
  expect(Object.keys(readPulledFiles())).toHaveLength(3);

  const query = 'query ($files: [FolderFileInput!]!) { skillFolderFiles(files: $files) }';
  const downloadFiles = (...requestedFiles) => agent.executeQuery(query, { files: requestedFiles });
  const grantedFile = { skill: 'a', path: 'x.txt' };
  expect(await downloadFiles({ skill: 'secret', path: 'SKILL.md' }, grantedFile)).toEqual({
    skillFolderFiles: [null, btoa('x')],
  });
  await expect(downloadFiles(...Array(501).fill(grantedFile))).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
  });
});

test('a grant of many files is listed in pages, and pull follows them', async () => {
  const { agent, readPulledFiles, pullSkills } = await createPullFixture();
  const caller = await agent.authenticateCaller();
  const grant = await server.app.grants.resolveGrant(caller);
  const firstPage = await listSkillDirectories(caller, grant, undefined, 2);
  expect(firstPage).toMatchObject({
    nodes: [{ name: 'a' }],
    pageInfo: { hasNextPage: true, endCursor: 'a' },
  });

  interceptResponses((data) => {
    if (data.skillFolders?.nodes.length === 2)
      data.skillFolders = { ...firstPage, nodes: [data.skillFolders.nodes[0]] };
  });
  expect((await pullSkills()).added).toEqual(['a', 'b']);
  expect(readPulledFiles()).toEqual(readFileTree(writeFileTree(INITIAL_FILES)));
});
