import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../src/common/time.ts';
import { parseNodeFile } from '../../src/formats/node-file.ts';
import { LOAD_SKILL_TOOL } from '../../src/grants/tool-definition.ts';
import { purgeRuns } from '../../src/runs/retention.ts';
import { tryAcquireLease } from '../../src/storage/job-lease.ts';
import { createUsedSkillFilter } from '../../src/usage/usage-queries.ts';
import { buildAttachedSkillFile, fetchRunRecord, startTestRun } from '../runs/support.ts';
import { startServer, useServer } from '../support/server.ts';
import { createTestClient } from '../support/test-client.ts';

const server = useServer();
const LOAD_SKILL_SEED_URL = new URL(
  '../../seeds/ai-tools/content/functions/lib/raisin/ai/load-skill/.node.yaml',
  import.meta.url,
);

const USAGE_QUERY = `{
  skills { nodes { name usage { loads agents { agent { path } loads } } } }
  usageOverTime(days: 2) { loads }
  one: usageOverTime(skill: "/library/busy", days: 2) { loads }
}`;
const sumLoads = (days) => days.reduce((sum, { loads }) => sum + loads, 0);

test('loads in and outside runs are counted by skill and agent, and shown to readers of both', async () => {
  const admin = await server.createTenant();
  await Promise.all(
    ['busy', 'idle', 'secretly'].map((name) => admin.createSkill(`/library/${name}`)),
  );
  const visibleAgent = await admin.createAgent('/agents/open', { skills: ['/library'] });
  const hiddenAgent = await admin.createAgent('/hidden/agent', { skills: ['/library'] });
  await admin.createRole(
    'some',
    ['/library/**', '/agents/**'].map((path) => ({ path, operations: ['read'] })),
  );
  const ada = await admin.createUser('ada', { roles: ['some'] });

  // A server that stops saves what it has counted.
  const temporaryServer = await startServer();
  const agentClient = createTestClient({
    url: temporaryServer.url,
    tenant: admin.tenant,
    token: visibleAgent.token,
  });
  await Promise.all([
    agentClient.loadSkill('busy'),
    agentClient.loadSkill('busy'),
    agentClient.loadSkill('busy', 3),
    agentClient.loadSkill('nothing'),
  ]);
  await temporaryServer.stop();
  await startTestRun(visibleAgent, { message: '/busy' });
  const run = await startTestRun(hiddenAgent);
  await run.loadSkill('busy');
  await run.loadSkill('busy', 3);
  await run.loadSkill('secretly');

  const adminUsage = await admin.executeQuery(USAGE_QUERY);
  expect(adminUsage.skills.nodes.map(({ usage }) => usage.loads)).toEqual([4, 0, 1]);
  expect(adminUsage.skills.nodes[0].usage.agents).toEqual([
    { agent: { path: '/agents/open' }, loads: 3 },
    { agent: { path: '/hidden/agent' }, loads: 1 },
  ]);
  expect([sumLoads(adminUsage.usageOverTime), sumLoads(adminUsage.one)]).toEqual([5, 4]);
  for (const reader of [ada, visibleAgent]) {
    const visibleUsage = await reader.executeQuery(USAGE_QUERY);
    expect(visibleUsage.skills.nodes.map(({ usage }) => usage.loads)).toEqual([3, 0, 0]);
    expect([sumLoads(visibleUsage.usageOverTime), sumLoads(visibleUsage.one)]).toEqual([3, 3]);
  }
  const { agent } = await admin.executeQuery(
    '{ agent(path: "/agents/open") { usage { skill { name } loads } } }',
  );
  expect(agent.usage).toEqual([{ skill: { name: 'busy' }, loads: 3 }]);

  const listUnusedSkills = async (reader) => {
    const caller = await reader.authenticateCaller();
    const skills = (await caller.listVisibleNodes()).filter(
      ({ nodeType }) => nodeType === 'raisin:Skill',
    );
    return skills.filter(await createUsedSkillFilter(caller, false)).map(({ name }) => name);
  };
  expect(await listUnusedSkills(admin)).toEqual(['idle']);
  expect(await listUnusedSkills(ada)).toEqual(['idle', 'secretly']);
});

test('a purge deletes old runs with their data, and retains the library, usage and newer runs', async () => {
  const { database } = server.app;
  const admin = await server.createTenant();
  const sharedFile = buildAttachedSkillFile('kept');
  await admin.executeQuery(
    'mutation ($content: String) { createSkill(path: "/skills/kept", input: { content: $content }) { id } }',
    { content: sharedFile.text },
  );
  const agent = await admin.createAgent('/agents/a');
  const listStoredKeys = async () => {
    const text =
      'MATCH (n:Run|RunEntry|Listing|RunUpload|Version|Blob) WHERE n.key STARTS WITH $prefix RETURN n.key AS key ORDER BY key';
    return database.runStatement({ text }, { prefix: `${admin.tenant}|` });
  };
  const initialKeys = await listStoredKeys();

  const oldRun = await startTestRun(agent, {
    skills: [buildAttachedSkillFile('own'), { path: 'own/copy.md', text: sharedFile.text }],
  });
  await oldRun.loadSkill('kept');
  await oldRun.loadSkill('own');
  const cutoffMs = Date.now();
  const newRun = await startTestRun(agent, { skills: [buildAttachedSkillFile('own')] });

  await purgeRuns(database, admin.tenant, cutoffMs);
  expect(await fetchRunRecord(admin, oldRun.id)).toBeNull();
  await expect(oldRun.loadSkill('own')).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
  expect((await fetchRunRecord(admin, newRun.id)).turns[0].listed).toHaveLength(2);
  expect(await newRun.callTool('read-skill-file', { name: 'own', path: 'SKILL.md' })).toMatchObject(
    {
      success: true,
    },
  );

  await purgeRuns(database, admin.tenant, Date.now() + DAY_MS);
  expect(await listStoredKeys()).toEqual(initialKeys);
  expect(
    (await admin.executeQuery('{ skill(path: "/skills/kept") { usage { loads } } }')).skill.usage
      .loads,
  ).toBe(1);
});

test('exactly one of several concurrent requests acquires a lease', async () => {
  const name = randomUUID();
  const attempts = Array.from({ length: 8 }, () =>
    tryAcquireLease(server.app.database, name, 60_000),
  );
  expect((await Promise.all(attempts)).filter(Boolean)).toHaveLength(1);
});

test('the built-in package defines load-skill as the server does', async () => {
  const { node } = parseNodeFile(readFileSync(LOAD_SKILL_SEED_URL), '.node.yaml');
  const { name, description, input_schema: inputSchema } = node.properties;
  expect({ name, description, inputSchema }).toEqual(LOAD_SKILL_TOOL);
});

test("an archived skill's version persists after the run that used it is purged", async () => {
  const { database } = server.app;
  const admin = await server.createTenant();
  const { id } = await admin.createSkill('/skills/gone');
  const run = await startTestRun(await admin.createAgent('/agents/a'));
  await run.loadSkill('gone');
  await admin.executeQuery('mutation { deleteNode(path: "/skills/gone") { count } }');
  const text = 'MATCH (version:Version {key: $key}) RETURN version.key';
  const findStoredVersions = () =>
    database.runStatement({ text }, { key: `${admin.tenant}|${id}.1` });
  expect(await findStoredVersions()).toHaveLength(1);
  await purgeRuns(database, admin.tenant, Date.now() + DAY_MS);
  expect(await findStoredVersions()).toHaveLength(1);
});

test('a load in a run does not wait for a write that is replacing its skill', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/skills/busy');
  const run = await startTestRun(await admin.createAgent('/agents/a'));
  const caller = await admin.authenticateCaller();
  const loadResult = await caller.runWrite(async (writer) => {
    const before = await writer.requireNode('functions:/skills/busy');
    const version = { ...(await caller.loadVersion(before)), number: 2 };
    await writer.applyChanges([
      { action: 'update', before, after: { ...before, version: 2 }, version },
    ]);
    return run.loadSkill('busy');
  });
  expect(loadResult).toMatchObject({ success: true, version: 1 });
});
