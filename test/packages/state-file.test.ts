import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  buildSkillText,
  createTemporaryDirectory,
  createZipArchive,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  exportToDirectory,
  fetchAgentSkillNames,
  fetchNode,
  fetchSkillPaths,
  formatReportDiagnostics,
  getNonZeroCounts,
  importOverHttp,
  updateNodeBody,
} from './support.ts';

const server = useServer();

const STATE_FILE = 'skillgraph-state.json';
const DISABLED_STATE = JSON.stringify({ format: 1, nodes: [{ path: 'a', enabled: false }] });
const DISABLED_TREE = { 'a/SKILL.md': buildSkillText('a'), [STATE_FILE]: DISABLED_STATE };

const runMutation = (client, fields) => client.executeQuery(`mutation { ${fields} }`);
const isEnabled = async (client, path) => (await fetchNode(client, path, 'enabled')).enabled;
const listReferences = async (client, path) =>
  (await fetchNode(client, path, 'references { target version }')).references;

/** `/team/agent` declares `kept` and `ungranted`; every other difference is installation state. */
async function createLibrary() {
  const admin = await server.createTenant();
  for (const name of ['kept', 'ungranted', 'granted', 'off'])
    await admin.createSkill(`/team/${name}`);
  await admin.createNode('raisin:AIAgent', '/team/agent', {
    skills: ['/team/kept', '/team/ungranted'],
  });
  await runMutation(
    admin,
    `setAgentSkills(agent: "/team/agent", skills: ["/team/granted", "/team/off", "/team/kept"]) { id }
    setSkillEnabled(path: "/team/off", enabled: false) { id }`,
  );
  return admin;
}

test.each([{ strict: false }, { strict: true }])(
  'an import applies disabled states, grants, ungrants and order (%j)',
  async (options) => {
    const directory = await exportToDirectory(await createLibrary(), { path: '/team' });
    const target = await server.createTenant();
    const plan = await importOverHttp(target, directory, { ...options, to: '/team', dryRun: true });
    expect([getNonZeroCounts(plan), await fetchSkillPaths(target)]).toEqual([{ created: 5 }, []]);
    expect(
      formatReportDiagnostics(await importOverHttp(target, directory, { ...options, to: '/team' })),
    ).toEqual([]);
    expect(await isEnabled(target, '/team/off')).toBe(false);
    expect(await fetchAgentSkillNames(target, '/team/agent')).toEqual(['granted', 'kept']);
    expect(readFileTree(await exportToDirectory(target, { path: '/team' }))).toEqual(
      readFileTree(directory),
    );
    const repeatedReport = await importOverHttp(target, directory, { ...options, to: '/team' });
    expect([getNonZeroCounts(repeatedReport), formatReportDiagnostics(repeatedReport)]).toEqual([
      { unchanged: 5 },
      [],
    ]);
  },
);

test('grants follow --to, and references in a file stay as written', async () => {
  const admin = await createLibrary();
  await importOverHttp(admin, await exportToDirectory(admin, { path: '/team' }), { to: '/copy' });
  const targets = (await listReferences(admin, '/copy/agent')).map(({ target }) => target);
  expect(targets).toEqual(['/copy/granted', '/copy/off', '/team/kept']);
  expect(await isEnabled(admin, '/copy/off')).toBe(false);
});

test('references that followed a move are exported for bundles and flows', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/team/a');
  await admin.createNode('raisin:Bundle', '/team/set', { name: 'set', skills: ['/team/a'] });
  const properties = { step_type: 'ai_agent', agent_ref: '$auto', skills: ['/team/a'] };
  const nodes = [{ id: 'draft', node_type: 'raisin:FlowStep', properties }];
  await admin.createNode('raisin:Flow', '/team/flow', { workflow_data: { nodes } });
  await runMutation(admin, 'moveNode(path: "/team/a", to: "/team/moved/a") { path }');
  const target = await server.createTenant();
  await importOverHttp(target, await exportToDirectory(admin, { path: '/team' }), { to: '/new' });
  for (const path of ['/new/set', '/new/flow']) {
    const { references } = await (await target.authenticateCaller()).findNode(`functions:${path}`);
    expect(references.map((reference) => reference.target)).toEqual(['functions:/new/moved/a']);
  }
});

test('a pin retains its content, or grants nothing if that content is unavailable', async () => {
  const admin = await server.createTenant();
  await admin.createNode('raisin:AIAgent', '/team/agent');
  for (const [name, version] of [
    ['current', 2],
    ['old', 1],
  ]) {
    await admin.createSkill(`/team/${name}`);
    await updateNodeBody(admin, `/team/${name}`, 1, 'Second.');
    await runMutation(
      admin,
      `grantSkill(agent: "/team/agent", skill: "/team/${name}", version: ${version}) { id }`,
    );
  }
  const target = await server.createTenant();
  const directory = await exportToDirectory(admin, { path: '/team' });
  for (const dryRun of [true, false]) {
    const report = await importOverHttp(target, directory, { to: '/team', dryRun });
    expect(formatReportDiagnostics(report)).toEqual([
      expect.stringContaining('pins version 1 of /team/old'),
    ]);
  }
  expect((await listReferences(target, '/team/agent'))[0]).toEqual({
    target: '/team/current',
    version: 1,
  });
  expect(await fetchAgentSkillNames(target, '/team/agent')).toEqual(['current']);

  await importOverHttp(admin, await exportToDirectory(admin, { path: '/team/agent' }), {
    to: '/copy',
  });
  expect(await listReferences(admin, '/copy/agent')).toEqual(
    await listReferences(admin, '/team/agent'),
  );
});

test('an older export undoes no later revocation, even with force', async () => {
  const admin = await createLibrary();
  await runMutation(admin, 'setSkillEnabled(path: "/team/off", enabled: true) { id }');
  const directory = await exportToDirectory(admin, { path: '/team' });
  await runMutation(
    admin,
    `ungrantSkill(agent: "/team/agent", skill: "/team/granted") { id }
    setSkillEnabled(path: "/team/off", enabled: false) { id }`,
  );
  const report = await importOverHttp(admin, directory, { to: '/team', force: true });
  expect(await fetchAgentSkillNames(admin, '/team/agent')).toEqual(['kept']);
  expect(formatReportDiagnostics(report)).toEqual([
    expect.stringMatching(/^agent\/.* differs from the existing node in skills/),
    expect.stringMatching(/^off\/.* differs from the existing node in enabled/),
  ]);
});

test.each([{ strict: false }, { strict: true }])(
  'a state file disables an existing skill whose files are unchanged (%j)',
  async (options) => {
    const admin = await server.createTenant();
    const directory = writeFileTree({ 'a/SKILL.md': buildSkillText('a') });
    await importOverHttp(admin, directory, { to: '/team' });
    writeFileTree(DISABLED_TREE, directory);
    expect(
      getNonZeroCounts(await importOverHttp(admin, directory, { ...options, to: '/team' })),
    ).toEqual({
      updated: 1,
    });
    expect(await fetchNode(admin, '/team/a', 'enabled version')).toEqual({
      enabled: false,
      version: 1,
    });
  },
);

test('a skill of an uploaded zip is disabled in the transaction that creates it', async () => {
  const admin = await server.createTenant();
  const { graph } = server.app;
  const runWrite = graph.runWrite.bind(graph);
  const committedStates = [];
  const spy = vi.spyOn(graph, 'runWrite').mockImplementation(async (...parameters) => {
    const result = await runWrite(...parameters);
    committedStates.push(await fetchNode(admin, '/local/skills/a', 'enabled'));
    return result;
  });
  const body = await createZipArchive({
    'out/a/SKILL.md': buildSkillText('a'),
    [`out/${STATE_FILE}`]: DISABLED_STATE,
  });
  await fetch(`${admin.url}/import/archive?global=true`, {
    method: 'POST',
    headers: admin.headers,
    body,
  });
  spy.mockRestore();
  expect(committedStates.find(Boolean)).toEqual({ enabled: false });
});

test("a package's export includes its state, and the state file is not stored in the package", async () => {
  const [admin, target] = [await server.createTenant(), await server.createTenant()];
  const source = writeFileTree({
    'manifest.yaml': 'name: kit\nversion: 1.0.0\n',
    'content/functions/skills/a/SKILL.md': buildSkillText('a'),
  });
  await importOverHttp(admin, source);
  expect(readFileTree(await exportToDirectory(admin, { package: 'kit' }))).toEqual(
    readFileTree(source),
  );
  await runMutation(admin, 'setSkillEnabled(path: "/skills/a", enabled: false) { id }');
  const directory = await exportToDirectory(admin, { package: 'kit' });
  expect((await importOverHttp(target, directory)).ok).toBe(true);
  expect(await isEnabled(target, '/skills/a')).toBe(false);
  expect(readFileTree(await exportToDirectory(target, { package: 'kit' }))).toEqual(
    readFileTree(directory),
  );
});

test('the state file names no node that the exporter cannot read', async () => {
  const admin = await createLibrary();
  await admin.createSkill('/hidden/secret');
  await runMutation(admin, 'grantSkill(agent: "/team/agent", skill: "/hidden/secret") { id }');
  await admin.createRole('reader', [{ path: '/team/**', operations: ['read'] }]);
  const reader = await admin.createUser('reader', { roles: ['reader'] });
  const readState = async (client) =>
    readFileSync(join(await exportToDirectory(client, { path: '/team' }), STATE_FILE), 'utf8');
  expect(await readState(admin)).toMatch('/hidden/secret');
  expect(await readState(reader)).toMatch('/team/granted');
  expect(await readState(reader)).not.toMatch('secret');
});

test('a skill is not imported if the importer may not disable it', async () => {
  const admin = await server.createTenant();
  await admin.createRole('creator', [{ path: '/**', operations: ['read', 'create'] }]);
  const creator = await admin.createUser('creator', { roles: ['creator'] });
  const source = writeFileTree({ ...DISABLED_TREE, 'b/SKILL.md': buildSkillText('b') });
  const report = await importOverHttp(creator, source, { to: '/team' });
  expect(formatReportDiagnostics(report)).toEqual([
    expect.stringContaining('may not update /team/a'),
  ]);
  expect([report.ok, await fetchSkillPaths(admin)]).toEqual([false, ['/team/b']]);
});

test('a malformed state file is an error that names the cause, and nothing is imported', async () => {
  const admin = await server.createTenant();
  const formatState = (...nodes) => JSON.stringify({ format: 1, nodes });
  for (const [text, expectedCause] of [
    ['{', 'invalid JSON'],
    ['{"format":2,"nodes":[]}', '(format:'],
    [formatState({ path: 'a', enabled: 'no' }), 'nodes.0.enabled'],
    [formatState({ path: 'a', Enabled: false }), '"Enabled"'],
    [formatState({ path: 'a' }, { path: 'a' }), 'has two entries'],
    [formatState({ path: 'a', references: [{ property: 'skills', target: '../x' }] }), '"../x"'],
  ]) {
    const source = writeFileTree({ ...DISABLED_TREE, [STATE_FILE]: text });
    await expect(importOverHttp(admin, source)).rejects.toThrow(expectedCause);
  }
  const renamedDirectory = writeFileTree(DISABLED_TREE);
  renameSync(join(renamedDirectory, 'a'), join(renamedDirectory, 'b'));
  await expect(importOverHttp(admin, renamedDirectory)).rejects.toThrow(
    'the source has no node at "a"',
  );
  expect(await fetchSkillPaths(admin)).toEqual([]);
  const validation = await admin.runCli([
    'validate',
    writeFileTree({ ...DISABLED_TREE, [STATE_FILE]: '{' }),
  ]);
  expect(validation).toMatchObject({ code: 1, stdout: expect.stringContaining('invalid JSON') });
});

test('an export writes no state file without state, and replaces an outdated one', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/team/a');
  await admin.createNode('raisin:AIAgent', '/team/agent');
  const outputDirectory = join(createTemporaryDirectory(), 'out');
  const stateFile = join(outputDirectory, STATE_FILE);
  const runExport = () => admin.runCli(['export', '/team', '--out', outputDirectory, '--force']);
  await runExport();
  expect(existsSync(stateFile)).toBe(false);
  await runMutation(admin, 'grantSkill(agent: "/team/agent", skill: "/team/a") { id }');
  await runExport();
  expect(readFileSync(stateFile, 'utf8')).toMatch('/team/a');
  await runMutation(admin, 'ungrantSkill(agent: "/team/agent", skill: "/team/a") { id }');
  await runExport();
  expect(JSON.parse(readFileSync(stateFile, 'utf8')).nodes).toEqual([]);
});
