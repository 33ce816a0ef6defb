import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { syncSources } from '../../src/cli/packages/sync-sources.ts';
import { readSyncConfig } from '../../src/cli/sources/sync-config.ts';
import {
  createTestTransport,
  fetchAgentSkillNames,
  fetchNode,
  fetchSkillPaths,
  formatReportDiagnostics,
  getNonZeroCounts,
  importOverHttp,
  updateNodeBody,
} from '../packages/support.ts';
import {
  buildSkillText,
  commitFileTree,
  createTemporaryDirectory,
  runGit,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { CLI_PATH, runCli } from '../support/test-client.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
});
afterEach(() => vi.unstubAllEnvs());

async function syncProject(projectDirectory, options = {}) {
  const config = readSyncConfig(join(projectDirectory, 'skillgraph.yaml'));
  return (await syncSources(config, options, createTestTransport(admin))).report;
}

const removePath = (...path) => rmSync(join(...path), { recursive: true });

test('a sync adds, updates, and archives only what it created', async () => {
  await admin.createNode('raisin:AIAgent', '/agents/synced');
  const projectDirectory = writeFileTree({
    'skillgraph.yaml': 'dirs: [skills]\npaths: one\nto: /synced\ngrant: /agents/synced\n',
    'skills/a/SKILL.md': buildSkillText('a'),
    'skills/b/SKILL.md': buildSkillText('b'),
    'skills/edited/SKILL.md': buildSkillText('edited'),
    'one/SKILL.md': buildSkillText('one'),
  });
  expect(getNonZeroCounts(await syncProject(projectDirectory))).toEqual({ created: 4 });
  expect(await fetchAgentSkillNames(admin, '/agents/synced')).toEqual(['a', 'b', 'edited', 'one']);
  await admin.createSkill('/synced/typed');
  await importOverHttp(admin, writeFileTree({ 'SKILL.md': buildSkillText('imported') }), {
    to: '/synced',
  });
  await updateNodeBody(admin, '/synced/edited', 1, 'Mine.');

  removePath(projectDirectory, 'skills/b');
  removePath(projectDirectory, 'skills/edited');
  writeFileTree(
    {
      'skills/a/SKILL.md': buildSkillText('a', 'New.'),
      'skillgraph.yaml': 'dirs: skills\nto: /synced\n',
    },
    projectDirectory,
  );
  const expectedCounts = { updated: 1, removed: 2, skipped: 1 };
  expect(getNonZeroCounts(await syncProject(projectDirectory, { dryRun: true }))).toEqual(
    expectedCounts,
  );
  const report = await syncProject(projectDirectory);
  expect(getNonZeroCounts(report)).toEqual(expectedCounts);
  expect(formatReportDiagnostics(report)).toEqual([
    expect.stringMatching(/^\/synced\/edited:1: .*use --force/),
  ]);
  expect(await fetchSkillPaths(admin, '/synced')).toEqual([
    '/synced/a',
    '/synced/edited',
    '/synced/imported',
    '/synced/typed',
  ]);
  expect(getNonZeroCounts(await syncProject(projectDirectory, { force: true }))).toEqual({
    unchanged: 1,
    removed: 1,
  });
  await admin.executeQuery('mutation { undeleteNode(path: "/synced/b") { count } }');
});

test('an invalid skill and an unreachable source retain their last valid version', async () => {
  const repository = join(createTemporaryDirectory(), 'remote');
  commitFileTree(repository, { 'r/SKILL.md': buildSkillText('r', 'Remote.') });
  runGit(repository, 'tag', 'v1');
  commitFileTree(repository, { 'r/SKILL.md': buildSkillText('r', 'Later.') });
  const projectDirectory = writeFileTree({
    'skillgraph.yaml': `dirs: skills\npaths: single\ngit: [{url: "file://${repository}", ref: v1}]\nto: /good\n`,
    'skills/a/SKILL.md': buildSkillText('a'),
    'skills/flat.md': buildSkillText('flat'),
    'single/SKILL.md': buildSkillText('named-otherwise'),
  });
  await syncProject(projectDirectory);
  const originalPaths = await fetchSkillPaths(admin, '/good');
  expect(originalPaths).toHaveLength(4);

  writeFileTree(
    { 'skills/a/SKILL.md': 'broken', 'skills/flat.md': 'broken', 'single/SKILL.md': 'broken' },
    projectDirectory,
  );
  renameSync(repository, `${repository}-away`);
  const report = await syncProject(projectDirectory);
  expect(report).toMatchObject({ ok: false, removed: 0 });
  expect(formatReportDiagnostics(report).join('\n')).toMatch(
    /git could not fetch v1 .* retain their last valid version/,
  );
  expect(await fetchSkillPaths(admin, '/good')).toEqual(originalPaths);
  expect(await fetchNode(admin, '/good/r')).toEqual({ version: 1, body: 'Remote.' });
});

test('discovery prefers the project directory to the home directory for a duplicate name', async () => {
  const homeDirectory = writeFileTree({
    '.praisonai/skills/x/SKILL.md': buildSkillText('x', 'Home.'),
    '.agents/skills/y/SKILL.md': buildSkillText('y', 'Home.'),
  });
  vi.stubEnv('HOME', homeDirectory);
  const projectDirectory = writeFileTree({
    'skillgraph.yaml': 'auto_discover: true\nto: /found\n',
    '.claude/skills/x/SKILL.md': buildSkillText('x', 'Project.'),
  });
  const report = await syncProject(projectDirectory);
  expect(report).toMatchObject({ ok: true, created: 2, skipped: 1 });
  expect(formatReportDiagnostics(report)).toEqual([
    expect.stringMatching(/\.claude\/skills\/x\/SKILL.md has the name "x" first/),
  ]);
  expect(await fetchNode(admin, '/found/x')).toEqual({ version: 1, body: 'Project.' });

  removePath(projectDirectory, '.claude');
  expect(getNonZeroCounts(await syncProject(projectDirectory))).toEqual({
    updated: 1,
    unchanged: 1,
  });
  expect(await fetchNode(admin, '/found/x')).toEqual({ version: 2, body: 'Home.' });
});

test('plugins add directories; an invalid entry or an exception warns and removes nothing', async () => {
  const projectDirectory = writeFileTree({
    'skillgraph.yaml': 'plugins: [stable.mjs, flaky.mjs]\nto: /plugged\n',
    'stable.mjs': 'export const getSkills = () => ["a", "./a", 7];',
    'flaky.mjs':
      'let calls = 0; export function getSkills() { if (calls++) throw new Error("no"); return ["b"]; }',
    'a/SKILL.md': buildSkillText('a'),
    'b/SKILL.md': buildSkillText('b'),
  });
  const firstReport = await syncProject(projectDirectory);
  expect(getNonZeroCounts(firstReport)).toEqual({ created: 2 });
  expect(formatReportDiagnostics(firstReport)).toEqual([
    expect.stringMatching(/^stable.mjs:1: .*not a path/),
  ]);
  const secondReport = await syncProject(projectDirectory);
  expect(getNonZeroCounts(secondReport)).toEqual({ unchanged: 1 });
  expect(formatReportDiagnostics(secondReport)[1]).toMatch(
    /^flaky.mjs:1: the plugin failed \(no\)/,
  );
});

test('a named sync has the same identity in another checkout', async () => {
  const createCheckout = (body) =>
    writeFileTree({
      'skillgraph.yaml': 'name: team\ndirs: .\n',
      'a/SKILL.md': buildSkillText('a', body),
    });
  await syncProject(createCheckout('One.'));
  expect(getNonZeroCounts(await syncProject(createCheckout('Two.')))).toEqual({ updated: 1 });
  expect(await fetchNode(admin, '/library/team/a')).toEqual({ version: 2, body: 'Two.' });
});

test('a misspelt key is rejected instead of being treated as a removed source', () => {
  const projectDirectory = writeFileTree({ 'skillgraph.yaml': 'to: /x\ndir: skills\n' });
  expect(() => readSyncConfig(join(projectDirectory, 'skillgraph.yaml'))).toThrow(
    /skillgraph.yaml:2: dir: /,
  );
});

test.each([
  ['10m', true],
  ['1.5 Hours', true],
  ['5000ms', true],
  ['5000', false],
  ['25d', false],
])('--every %j is accepted: %s', async (duration, isAccepted) => {
  // The interval is parsed before the configuration file, which is absent, is read.
  const { stderr } = await runCli(['sync', '--every', duration], {
    cwd: createTemporaryDirectory(),
  });
  expect(stderr).toContain(isAccepted ? 'skillgraph.yaml does not exist' : 'is not a duration');
});

test('--watch follows changes, also in a directory that is created later, until it is stopped', async () => {
  const projectDirectory = writeFileTree({
    'skillgraph.yaml': 'dirs: skills\nauto_discover: true\nto: /watched\n',
    'skills/a/SKILL.md': buildSkillText('a'),
  });
  const { url, token, tenant } = admin;
  const env = {
    PATH: process.env.PATH,
    HOME: createTemporaryDirectory(),
    SKILLGRAPH_URL: url,
    SKILLGRAPH_TOKEN: token,
    SKILLGRAPH_TENANT: tenant,
  };
  const child = spawn(process.execPath, [CLI_PATH, 'sync', '--watch'], {
    cwd: projectDirectory,
    env,
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const pollSkillPaths = () =>
    expect.poll(() => fetchSkillPaths(admin, '/watched'), { timeout: 60_000 });

  await pollSkillPaths().toEqual(['/watched/a']);
  writeFileTree({ '.claude/skills/b/SKILL.md': buildSkillText('b') }, projectDirectory);
  await pollSkillPaths().toEqual(['/watched/a', '/watched/b']);
  removePath(projectDirectory, 'skills/a');
  await pollSkillPaths().toEqual(['/watched/b']);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
