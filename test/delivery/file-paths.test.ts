import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeExport } from '../../src/cli/packages/write-export.ts';
import {
  fetchExport,
  fetchNode,
  formatReportDiagnostics,
  importOverHttp,
} from '../packages/support.ts';
import { callSkillManage } from '../proposals/support.ts';
import { buildAttachedSkillFile, startTestRun } from '../runs/support.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  createZipArchive,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { editStoredRecords } from '../support/stored-records.ts';
import { connectMcp, seedGrantedLibrary } from './support.ts';

const server = useServer();
const UNSAFE_PATHS = ['.GIT/config', 'docs/.git./config', 'GIT~1/config', 'docs/c:x'];
const VALID_FILES = { 'a/SKILL.md': buildSkillText('a'), 'a/README.md': '1', 'a/e\u0301.md': '2' };
const COLLIDING_PATHS = ['readme.md', '\u00e9.md', 'SKILL.MD'];

async function writeArchive(tree) {
  const file = join(createTemporaryDirectory(), 'source.zip');
  writeFileSync(file, await createZipArchive(tree));
  return file;
}

test.each([
  ['a directory', writeFileTree, []],
  ['an archive', writeArchive, ['x'.repeat(256)]],
])(
  'import of %s reports each rejected file and stores the rest',
  async (_, writeSource, extraPaths) => {
    const admin = await server.createTenant();
    // A directory on a case-insensitive file system cannot contain the colliding paths.
    const collisions = writeSource === writeArchive ? COLLIDING_PATHS : [];
    const rejectedPaths = [...UNSAFE_PATHS, ...collisions, ...extraPaths];
    const rejectedFiles = Object.fromEntries(rejectedPaths.map((path) => [`a/${path}`, 'x']));
    const source = await writeSource({ ...VALID_FILES, ...rejectedFiles });
    const report = await importOverHttp(admin, source, { to: '/library' });
    expect(report.diagnostics).toHaveLength(rejectedPaths.length);
    for (const path of rejectedPaths) {
      expect(formatReportDiagnostics(report).join('\n')).toContain(
        `the file "${path}" of the skill "a" is omitted`,
      );
    }
    const { files } = await fetchNode(admin, '/library/a', '... on Skill { files { path } }');
    expect(files.map(({ path }) => path)).toEqual(['README.md', 'e\u0301.md']);
  },
);

test('proposals and run attachments apply the same rule', async () => {
  const { admin } = await seedGrantedLibrary(server, VALID_FILES);
  const agent = await admin.createAgent('/agents/writer', {
    manage_skills: true,
    skills: ['/library'],
  });
  const rejectedPaths = [...UNSAFE_PATHS, ...COLLIDING_PATHS];
  for (const path of rejectedPaths) {
    const request = { action: 'write_file', name: 'a', file_path: path, content: 'x' };
    expect(await callSkillManage(agent, request)).toMatchObject({
      success: false,
      error: expect.stringContaining(`the path "${path}"`),
    });
  }
  const attachedFiles = ['README.md', 'e\u0301.md', ...rejectedPaths].map((path) => ({
    path: `ship/${path}`,
    text: 'x',
  }));
  const { diagnostics } = await startTestRun(agent, {
    skills: [...attachedFiles, buildAttachedSkillFile('ship')],
  });
  expect(diagnostics.map(({ file }) => file)).toEqual(rejectedPaths.map((path) => `ship/${path}`));
});

test('unsafe paths that release 0.1.0 stored are reported and never written', async () => {
  const tree = { ...VALID_FILES, 'a/first': 'config', 'a/second': 'duplicate' };
  const { admin, agent } = await seedGrantedLibrary(server, tree);
  const storedPaths = { first: '.GIT/config', second: 'readme.md' };
  await editStoredRecords(server.app, admin.tenant, 'Version', ({ files }) => {
    for (const file of files) file.path = storedPaths[file.path] ?? file.path;
  });

  const pullDirectory = createTemporaryDirectory();
  const { code, stdout } = await agent.runCli(['pull', pullDirectory]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('a has files with unsafe paths')]);
  const { 'SKILLGRAPH-OMITTED-FILES.txt': omittedList, ...pulledFiles } = readFileTree(
    join(pullDirectory, 'a'),
  );
  expect(Object.keys(pulledFiles).sort()).toEqual(['README.md', 'SKILL.md', 'e\u0301.md']);
  expect(omittedList).toMatch(/"\.GIT\/config" has .*\n"readme\.md" collides with "README\.md"/);

  const { client } = await connectMcp(agent);
  const { contents } = await client.readResource({ uri: 'skill://a/SKILLGRAPH-OMITTED-FILES.txt' });
  await client.close();
  expect(`- ${contents[0].text}`).toBe(omittedList);

  const outputDirectory = createTemporaryDirectory();
  const { body } = await fetchExport(admin, { path: '/library' });
  expect(formatReportDiagnostics(await writeExport(body, outputDirectory))).toContainEqual(
    expect.stringContaining('a/.GIT/config:1: this path is not safe to write'),
  );
  expect(readFileTree(outputDirectory)).not.toHaveProperty(['a/.GIT/config']);
});
