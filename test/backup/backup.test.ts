import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { BACKUP_LABELS } from '../../src/formats/backup-format.ts';
import { deleteTenantRecords } from '../../src/storage/repositories/backup-repository.ts';
import {
  exportToDirectory,
  fetchAgentSkillNames,
  fetchNode,
  updateNodeBody,
} from '../packages/support.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  createZipArchive,
  readFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

const STATE_QUERY = `{
  nodes(first: 100) { nodes {
    id path enabled package origin createdAt content references { target version }
    versions { number author createdAt source body files { path sha256 executable } }
  } }
  agents { nodes { grant { prompt skills { name source version } excluded { name reason } } } }
  deletedNodes { path version deletedAt }
  packages { name version nodeCount }
  proposals { nodes { id status } }
  runs { nodes { id status } }
  searchSkills(query: "zebra", mode: FULLTEXT) { skill { path } }
}`;

let admin;
let agent;
let expectedState;

beforeAll(async () => {
  admin = await server.createTenant();
  await seedTenant();
});

async function importArchive(name, tree) {
  const init = { method: 'POST', headers: admin.headers, body: await createZipArchive(tree) };
  const response = await fetch(`${admin.url}/import/archive?name=${name}&to=/library`, init);
  expect(await response.json()).toMatchObject({ ok: true });
}

async function seedTenant() {
  await importArchive('kit.rap', {
    'manifest.yaml': 'name: kit\nversion: 1.0.0\n',
    'content/functions/skills/global/SKILL.md': buildSkillText('global'),
    'content/functions/bundles/set.yaml': 'skills: [a]\n',
  });
  await importArchive('unpackaged.zip', {
    'a/SKILL.md': buildSkillText('a', 'A zebra.'),
    'a/run': { executable: randomBytes(30_000) },
  });
  for (const name of ['pinned', 'off', 'deleted']) await admin.createSkill(`/mine/${name}`);
  await updateNodeBody(admin, '/mine/pinned', 1, 'Second.');
  agent = await admin.createAgent('/agents/a', {
    skills: ['@set', '/mine/off', '/mine/later'],
    manage_skills: true,
  });
  await admin.executeQuery(`mutation {
    grantSkill(agent: "/agents/a", skill: "/mine/pinned", version: 1) { path }
    setSkillEnabled(path: "/mine/off", enabled: false) { path }
    deleteNode(path: "/mine/deleted") { count }
  }`);
  const { startRun } = await agent.executeQuery(
    'mutation { startRun(input: { agent: "/agents/a" }) { token } }',
  );
  await admin.withToken(startRun.token).loadSkill('a');
  await agent.executeQuery(
    `mutation ($content: String) { proposeChange(input: { action: CREATE, name: "new", content: $content }) { id } }`,
    { content: buildSkillText('new') },
  );
  expectedState = await admin.executeQuery(STATE_QUERY);
}

async function fetchBackupText() {
  return (
    await fetch(`${admin.url}/backup?only=${admin.tenant}`, { headers: admin.headers })
  ).text();
}

async function postRestore(body, query, { headers } = admin) {
  const url = `${admin.url}/restore?${new URLSearchParams(query)}`;
  return (await fetch(url, { method: 'POST', headers, body })).json();
}

test('a restored backup has the same grants, versions and files, and accepts writes', async () => {
  const file = join(createTemporaryDirectory(), 'backup.gz');
  expect(await admin.runCli(['backup', file, '--only', admin.tenant])).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o077).toBe(0);
  const restoredAdmin = await server.createTenant();
  const restoreResult = await admin.runCli(['restore', file, '--as', restoredAdmin.tenant]);
  expect(restoreResult.stdout).toMatch(/^Restored \S+: \d+ nodes, \d+ versions, 0 tokens/);

  expect(await restoredAdmin.executeQuery(STATE_QUERY)).toEqual(expectedState);
  expect(expectedState.searchSkills).toEqual([{ skill: { path: '/library/a' } }]);
  const exportFiles = async (client) =>
    readFileTree(await exportToDirectory(client, { path: '/' }));
  expect(await exportFiles(restoredAdmin)).toEqual(await exportFiles(admin));

  expect([expectedState.runs.nodes.length, expectedState.proposals.nodes.length]).toEqual([1, 1]);

  await restoredAdmin.createSkill('/mine/later');
  await updateNodeBody(restoredAdmin, '/mine/pinned', 2, 'Third.');
  await restoredAdmin.executeQuery(`mutation {
    undeleteNode(path: "/mine/deleted") { count }
    uninstallPackage(name: "kit") { name }
  }`);
  expect(await fetchAgentSkillNames(restoredAdmin, '/agents/a')).toEqual(['later', 'pinned']);
  expect(await fetchNode(restoredAdmin, '/skills/global')).toBeNull();
  expect(await admin.executeQuery(STATE_QUERY)).toEqual(expectedState);

  writeFileSync(file, readFileSync(file).subarray(0, -9));
  const truncatedResult = await admin.runCli(['restore', file, '--as', 'unused']);
  expect(truncatedResult).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot be restored'),
  });
});

test('a non-empty tenant is rejected, and an interrupted restore can be run again', async () => {
  const text = await fetchBackupText();
  expect((await postRestore(text, {})).errors[0].message).toMatch(`"${admin.tenant}" is not empty`);
  const restoredAdmin = await server.createTenant();
  const as = restoredAdmin.tenant;
  const truncatedText = text.slice(0, text.lastIndexOf('{"kind":"end"}'));
  expect((await postRestore(truncatedText, { as })).errors[0].message).toMatch('ended early');
  expect((await postRestore(text, { as })).tenants).toMatchObject([{ name: as }]);
  expect(await restoredAdmin.executeQuery(STATE_QUERY)).toEqual(expectedState);
  expect((await postRestore(text, { as })).errors[0].message).toMatch('is not empty');
});

test("only the installation's admin backs up or restores", async () => {
  const tenantAdmin = await admin.createUser('tenant-admin', { roles: ['admin'] });
  expect((await fetch(`${admin.url}/backup`, { headers: tenantAdmin.headers })).status).toBe(403);
  expect((await postRestore('', {}, tenantAdmin)).errors[0].extensions.code).toBe('FORBIDDEN');
});

test('withTokens restores working tokens and feeds under the same name, on a server that had cached the empty tenant', async () => {
  const { publishFeed } = await admin.executeQuery(
    'mutation { publishFeed(input: { agent: "/agents/a" }) { feed { id } } }',
  );
  const text = await fetchBackupText();
  const caller = await admin.authenticateCaller();
  for (const label of ['Node', ...BACKUP_LABELS]) {
    await deleteTenantRecords(caller, label);
  }
  await caller.runStatement({
    name: 'reset',
    text: 'MATCH (r:Revision {tenant: $tenant}) SET r.epoch = "lost"',
  });
  await expect.poll(() => fetchNode(admin, '/agents/a')).toBeNull();

  expect((await postRestore(text, { withTokens: 'true' })).tenants).toMatchObject([{ tokens: 2 }]);
  expect(await admin.executeQuery('{ feeds { id } }')).toEqual({ feeds: [publishFeed.feed] });
  expect(await agent.loadSkill('pinned')).toMatchObject({ success: true, version: 1 });
});

test('every label of the store is either in a backup or listed as derived', () => {
  const directory = new URL('../../cypher/migrations/', import.meta.url);
  const migrations = readdirSync(directory).map((name) =>
    readFileSync(new URL(name, directory), 'utf8'),
  );
  const labels = new Set(
    [...migrations.join('').matchAll(/FOR \(\w+:(\w+)\)/g)].map(([, label]) => label),
  );
  const backedUpLabels = ['Tenant', 'Node', ...BACKUP_LABELS];
  const derivedLabels = ['Revision', 'Change', 'Embedding', 'Lease', 'Promotion'];
  expect(
    [...labels].filter((label) => ![...backedUpLabels, ...derivedLabels].includes(label)),
  ).toEqual([]);
});
