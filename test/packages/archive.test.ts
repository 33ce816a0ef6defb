import { expect, test } from 'vitest';
import { buildSkillText, writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  fetchNode,
  formatReportDiagnostics,
  getNonZeroCounts,
  importOverHttp,
  updateNodeBody,
} from './support.ts';

const server = useServer();

const HISTORY_FIELDS = 'package enabled versions { number body }';

function writePackage(version, bodies, extraFiles = {}) {
  const skills = Object.entries(bodies).map(([name, body]) => [
    `content/functions/kit/${name}/SKILL.md`,
    buildSkillText(name, body),
  ]);
  const manifest = { 'manifest.yaml': `name: kit\nversion: ${version}\n` };
  return writeFileTree({ ...manifest, ...Object.fromEntries(skills), ...extraFiles });
}

const uninstallPackage = (admin) =>
  admin.executeQuery('mutation { uninstallPackage(name: "kit") { name } }');
const undeleteNode = (admin, path, workspace = 'functions') =>
  admin.executeQuery(
    `mutation { undeleteNode(path: "${path}", workspace: "${workspace}") { count } }`,
  );

test.each([
  ['an upgrade', (admin) => importOverHttp(admin, writePackage('3.0.0', { b: 'Other.' }))],
  ['an uninstall', uninstallPackage],
])(
  'undelete restores, with its history and no package, what %s removed',
  async (_, removeSkill) => {
    const admin = await server.createTenant();
    await importOverHttp(admin, writePackage('1.0.0', { a: 'First.' }));
    await importOverHttp(admin, writePackage('2.0.0', { a: 'Second.' }));
    const originalNode = await fetchNode(admin, '/kit/a', HISTORY_FIELDS);
    expect(originalNode.versions).toHaveLength(2);
    await removeSkill(admin);
    expect(await fetchNode(admin, '/kit/a')).toBeNull();

    await undeleteNode(admin, '/kit/a');
    expect(await fetchNode(admin, '/kit/a', HISTORY_FIELDS)).toEqual({
      ...originalNode,
      package: null,
    });
    await updateNodeBody(admin, '/kit/a', 2, 'Edited.');
    expect((await importOverHttp(admin, writePackage('4.0.0', { b: 'Other.' }))).ok).toBe(true);
    expect(await fetchNode(admin, '/kit/a', 'version')).toEqual({ version: 3 });
  },
);

test('a reinstall continues the history and retains disabled states, but reactivates no token', async () => {
  const admin = await server.createTenant();
  const agentFile = 'node_type: raisin:AIAgent\n';
  const agents = {
    'content/functions/agents/on/.node.yaml': agentFile,
    'content/functions/agents/off/.node.yaml': agentFile,
  };
  await importOverHttp(admin, writePackage('1.0.0', { a: 'First.', b: 'Same.' }, agents));
  const agent = await admin.issueToken({ agent: '/agents/on' });
  await admin.executeQuery(`mutation {
    setSkillEnabled(path: "/kit/a", enabled: false) { id }
    setAgentEnabled(path: "/agents/off", enabled: false) { id }
  }`);
  await uninstallPackage(admin);
  await expect(undeleteNode(admin, '/kit', 'packages')).rejects.toThrow('is the manifest');

  const source = writePackage('2.0.0', { a: 'Second.', b: 'Same.' }, agents);
  expect(getNonZeroCounts(await importOverHttp(admin, source, { dryRun: true }))).toEqual({
    created: 5,
  });
  expect(getNonZeroCounts(await importOverHttp(admin, source))).toEqual({ created: 5 });
  expect(await fetchNode(admin, '/kit/a', 'package enabled version')).toEqual({
    package: 'kit',
    enabled: false,
    version: 2,
  });
  expect(await fetchNode(admin, '/agents/off', 'enabled')).toEqual({ enabled: false });
  expect((await agent.postGraphql('{ viewer { actor } }')).status).toBe(401);
  await uninstallPackage(admin);
  expect(await fetchNode(admin, '/kit/b')).toBeNull();
});

test('a reinstall adds an undeleted node to the package unless it was edited', async () => {
  const admin = await server.createTenant();
  const source = writePackage('1.0.0', { a: 'First.' });
  await importOverHttp(admin, source);
  await uninstallPackage(admin);
  await undeleteNode(admin, '/kit');
  expect((await importOverHttp(admin, source)).ok).toBe(true);
  expect(await fetchNode(admin, '/kit/a', 'package')).toEqual({ package: 'kit' });

  await uninstallPackage(admin);
  await undeleteNode(admin, '/kit');
  await updateNodeBody(admin, '/kit/a', 2, 'Edited.');
  expect(formatReportDiagnostics(await importOverHttp(admin, source))).toEqual([
    expect.stringContaining('use --force'),
  ]);
  expect(await fetchNode(admin, '/kit/a', 'package')).toEqual({ package: null });
});
