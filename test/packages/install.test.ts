import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writePackageArchive } from '../../src/cli/packages/write-package-archive.ts';
import { installDirectory } from '../../src/packages/import/local-import.ts';
import { readDirectory } from '../../src/sources/directory.ts';
import { loadStatement } from '../../src/storage/statement.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  exportToDirectory,
  fetchAgentSkillNames,
  fetchNode,
  formatReportDiagnostics,
  getNonZeroCounts,
  importOverHttp,
  updateNodeBody,
} from './support.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
});

/** Builds a package whose content is under `/<name>`, so that the tests can share a tenant. */
function buildPackageTree(name, content, manifest = 'version: 1.0.0') {
  const files = Object.entries(content).map(([path, text]) => [
    `content/functions/${name}/${path}`,
    text,
  ]);
  return { 'manifest.yaml': `name: ${name}\n${manifest}\n`, ...Object.fromEntries(files) };
}

const installPackage = (tree, client = admin, options = {}) =>
  importOverHttp(client, writeFileTree(tree), options);
const buildAgentFile = (skillPaths) =>
  `node_type: raisin:AIAgent\nproperties:\n  skills: [${skillPaths}]\n`;

async function uninstallPackage(name, dryRun = false, client = admin) {
  const query = `mutation ($name: String!, $dryRun: Boolean!) {
    uninstallPackage(name: $name, dryRun: $dryRun) { removed losses { holder step skills tools } }
  }`;
  return (await client.executeQuery(query, { name, dryRun })).uninstallPackage;
}

test('a package is packed, installed and exported unchanged', async () => {
  const directory = writeFileTree({
    ...buildPackageTree('complete', {
      'a/SKILL.md': buildSkillText('a'),
      'a/config.yaml': 'node_type: not-a-node\n',
      'b/.node.yml': 'node_type: raisin:Skill\nproperties: {name: b, description: B., body: Hi}\n',
      'thing.yaml': 'node_type: acme:Thing\nproperties: {size: 3}\n',
    }),
    'content/_raisin__access_control/roles/r/.node.yaml':
      'node_type: raisin:Role\nproperties: {role_id: r, permissions: []}\n',
    'README.md': '# Complete\n',
  });
  const { file } = await writePackageArchive(
    readDirectory(directory),
    join(createTemporaryDirectory(), 'complete.rap'),
  );
  const report = await importOverHttp(admin, file);
  expect(report).toMatchObject({
    ok: true,
    created: 5,
    package: { name: 'complete', version: '1.0.0' },
  });
  expect(report.changes).toContainEqual({
    action: 'created',
    path: 'raisin:access_control:/roles/r',
  });
  expect(await fetchNode(admin, '/complete/thing', 'nodeType properties package')).toEqual({
    nodeType: 'acme:Thing',
    properties: { size: 3 },
    package: 'complete',
  });
  expect(readFileTree(await exportToDirectory(admin, { package: 'complete' }))).toEqual(
    readFileTree(directory),
  );
  await expect(updateNodeBody(admin, '/complete/a', 1, 'Mine')).rejects.toThrow(
    'make a local override',
  );

  const secondArchive = await writePackageArchive(
    readDirectory(directory),
    join(createTemporaryDirectory(), 'again.rap'),
  );
  expect(readFileSync(secondArchive.file)).toEqual(readFileSync(file));
});

test('an invalid package reports all its errors and installs nothing', async () => {
  await admin.createSkill('/broken/taken');
  const report = await installPackage({
    ...buildPackageTree(
      'broken',
      {
        'good/SKILL.md': buildSkillText('good'),
        'misnamed/SKILL.md': buildSkillText('other'),
        'both/SKILL.md': buildSkillText('both'),
        'both/.node.yaml': 'node_type: raisin:Skill\n',
        'bare/SKILL.md': 'text',
        'taken/SKILL.md': buildSkillText('taken'),
      },
      'version: 1.0.0\ndependencies: [{name: absent, version: ^2}]',
    ),
    'content/functions/local/skills/x/SKILL.md': buildSkillText('x'),
  });
  expect(report).toMatchObject({ ok: false, created: 0, changes: [] });
  expect(report.diagnostics.map(({ message }) => message)).toEqual(
    [
      'there is no frontmatter',
      'has both SKILL.md and .node.yaml',
      'differs from its directory',
      'was made by an edit',
      'may not write under /local',
      'broken needs absent ^2, but it is not installed',
    ].map((cause) => expect.stringContaining(cause)),
  );
  expect(await fetchNode(admin, '/broken/good')).toBeNull();
  const { packages } = await admin.executeQuery('{ packages { name } }');
  expect(packages).not.toContainEqual({ name: 'broken' });
});

test('an upgrade writes only the changed nodes, and retains the installation state', async () => {
  const firstContent = {
    'agent/.node.yaml': buildAgentFile('/up/same'),
    'same/SKILL.md': buildSkillText('same'),
    'changed/SKILL.md': buildSkillText('changed'),
    'dropped/SKILL.md': buildSkillText('dropped'),
    'retyped/SKILL.md': buildSkillText('retyped'),
  };
  await installPackage(buildPackageTree('up', firstContent));
  await admin.createSkill('/mine/extra');
  await admin.executeQuery(`mutation {
    grantSkill(agent: "/up/agent", skill: "/mine/extra") { path }
    setSkillEnabled(path: "/up/changed", enabled: false) { path }
  }`);

  const upgradedPackage = buildPackageTree(
    'up',
    {
      'agent/.node.yaml': buildAgentFile('/up/same, /up/added'),
      'same/SKILL.md': buildSkillText('same'),
      'changed/SKILL.md': buildSkillText('changed', 'Better.'),
      'added/SKILL.md': buildSkillText('added'),
      'retyped/.node.yaml': 'node_type: acme:Thing\n',
    },
    'version: 1.1.0',
  );
  const expectedCounts = { created: 2, updated: 3, unchanged: 1, removed: 2 };
  expect(getNonZeroCounts(await installPackage(upgradedPackage, admin, { dryRun: true }))).toEqual(
    expectedCounts,
  );
  expect(await fetchNode(admin, '/up/dropped')).not.toBeNull();
  expect(getNonZeroCounts(await installPackage(upgradedPackage))).toEqual(expectedCounts);
  expect(await fetchAgentSkillNames(admin, '/up/agent')).toEqual(['same', 'added', 'extra']);
  expect(await fetchNode(admin, '/up/changed', 'version enabled')).toEqual({
    version: 2,
    enabled: false,
  });
  expect(await fetchNode(admin, '/up/dropped')).toBeNull();
  expect((await uninstallPackage('up')).removed).toHaveLength(5);
  expect(await fetchNode(admin, '/up')).toBeNull();
});

test("a package cannot replace another package's node, even with --force or the same bytes", async () => {
  const tree = buildPackageTree('owner', { 'a/SKILL.md': buildSkillText('a') });
  await installPackage(tree);
  const identicalPackage = { ...tree, 'manifest.yaml': 'name: conflicting\nversion: 1\n' };
  const changedPackage = {
    ...identicalPackage,
    'content/functions/owner/a/SKILL.md': buildSkillText('a', 'Mine.'),
  };
  for (const conflictingPackage of [identicalPackage, changedPackage]) {
    const report = await installPackage(conflictingPackage, admin, { force: true });
    expect(formatReportDiagnostics(report)).toEqual([
      expect.stringContaining('belongs to the package "owner"'),
    ]);
  }
});

test('dependencies are enforced on install, upgrade and uninstall', async () => {
  const buildBasePackage = (version) =>
    buildPackageTree('base', { 'a/SKILL.md': buildSkillText('a') }, `version: ${version}`);
  const dependentPackage = buildPackageTree(
    'top',
    {},
    'version: 1\ndependencies: [{name: base, version: ^1.10}]',
  );
  await installPackage(buildBasePackage('1.9.0'));
  expect(formatReportDiagnostics(await installPackage(dependentPackage))[0]).toMatch(
    'top needs base ^1.10, but 1.9.0 is installed',
  );
  await installPackage(buildBasePackage('1.10'));
  expect((await installPackage(dependentPackage)).ok).toBe(true);
  expect(formatReportDiagnostics(await installPackage(buildBasePackage('2.0.0')))[0]).toMatch(
    'top needs base ^1.10, not 2.0.0',
  );
  await expect(uninstallPackage('base')).rejects.toThrow('"base" is needed by top');
});

test('a dry run of uninstall reports the losses, and uninstall removes every node', async () => {
  const otherAdmin = await server.createTenant();
  const countStoredNodes = async () => {
    const text = `MATCH (n:Node) WHERE n.key STARTS WITH $tenant + '|' RETURN count(n) AS n`;
    return (await (await otherAdmin.authenticateCaller()).runStatement({ name: 'count', text }))[0]
      .n;
  };
  await otherAdmin.createSkill('/mine/own');
  await otherAdmin.createNode('raisin:AIAgent', '/agents/a', {
    skills: ['/kit/a', '/kit/set'],
    tools: ['/kit/f'],
  });
  await otherAdmin.createNode('raisin:AIAgent', '/agents/b');
  const properties = { step_type: 'ai_agent', agent_ref: '/agents/b', skills: ['/kit/a'] };
  const nodes = [{ id: 'draft', node_type: 'raisin:FlowStep', properties }];
  await otherAdmin.createNode('raisin:Flow', '/flows/f', { workflow_data: { nodes } });
  await installPackage(buildPackageTree('other', {}), otherAdmin);
  const initialNodeCount = await countStoredNodes();
  const content = {
    'a/SKILL.md': buildSkillText('a'),
    'a/data.txt': 'data',
    'set.yaml': 'node_type: raisin:Bundle\nproperties: {name: set, skills: [/mine/own]}\n',
    'f/.node.yaml': 'node_type: raisin:Function\n',
  };
  await installPackage(buildPackageTree('kit', content), otherAdmin);

  expect((await uninstallPackage('kit', true, otherAdmin)).losses).toEqual([
    { holder: '/agents/a', step: null, skills: ['a', 'own'], tools: ['f'] },
    { holder: '/flows/f', step: 'draft', skills: ['a'], tools: [] },
  ]);
  expect(await fetchAgentSkillNames(otherAdmin, '/agents/a')).toEqual(['a', 'own']);
  await uninstallPackage('kit', false, otherAdmin);
  expect(await fetchAgentSkillNames(otherAdmin, '/agents/a')).toEqual([]);
  expect(await countStoredNodes()).toBe(initialNodeCount);
});

test('installing and uninstalling require permission to write every node', async () => {
  const editor = await admin.createUser('eve', { roles: ['editor'] });
  const skillPackage = buildPackageTree('plain', { 'a/SKILL.md': buildSkillText('a') });
  const userPackage = {
    ...buildPackageTree('privileged', { 'a/SKILL.md': buildSkillText('a') }),
    'content/_raisin__access_control/users/m.yaml':
      'node_type: raisin:User\nproperties: {user_id: m, roles: [admin]}\n',
  };
  expect((await installPackage(skillPackage, editor)).ok).toBe(true);
  expect(formatReportDiagnostics(await installPackage(userPackage, editor))).toEqual([
    expect.stringContaining('only an admin may'),
  ]);
  expect(await fetchNode(admin, '/privileged/a')).toBeNull();

  await installPackage(userPackage);
  await expect(uninstallPackage('privileged', false, editor)).rejects.toThrow(
    'you may not remove some of the nodes',
  );
  expect((await installPackage(buildPackageTree('privileged', {}), editor)).ok).toBe(false);
  expect(await fetchNode(admin, '/privileged/a')).not.toBeNull();
});

test('a built-in package writes nothing when unchanged, and is neither replaced nor removed', async () => {
  const tree = buildPackageTree('core', {
    'a/SKILL.md': buildSkillText('a'),
    'b/SKILL.md': buildSkillText('b'),
  });
  const directory = writeFileTree(tree);
  const caller = await admin.authenticateCaller();
  const installBuiltIn = () => installDirectory(caller, directory, { origin: 'PLATFORM' });
  const readRevision = () => caller.runStatement(loadStatement('revision/read-revision'));
  await installBuiltIn();
  const initialRevision = await readRevision();
  expect(getNonZeroCounts(await installBuiltIn())).toEqual({ unchanged: 3 });
  expect(await readRevision()).toEqual(initialRevision);

  rmSync(join(directory, 'content/functions/core/b'), { recursive: true });
  expect(getNonZeroCounts(await installBuiltIn())).toEqual({ unchanged: 2, removed: 1 });
  expect(formatReportDiagnostics(await installPackage(tree))).toEqual([
    expect.stringContaining('"core" is built in'),
  ]);
  await expect(uninstallPackage('core')).rejects.toThrow('is built in');
});

test('a step that references a global skill gets a warning', async () => {
  const flow = `node_type: raisin:Flow
properties:
  workflow_data:
    nodes:
      - {id: draft, node_type: "raisin:FlowStep", properties: {step_type: ai_agent, skills: [/skills/tone]}}
`;
  const report = await installPackage(buildPackageTree('flows', { 'f/.node.yaml': flow }));
  expect(report.ok).toBe(true);
  expect(formatReportDiagnostics(report)).toEqual([
    expect.stringContaining('"draft" lists /skills/tone, which is directly in /skills'),
  ]);
});
