import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();
const PATH = '/library/plan';
const PIN = [{ 'raisin:ref': PATH, version: 1 }];
const READ_AGENTS = { path: '/agents/**', operations: ['read', 'create', 'update'] };
const READ_PUBLIC = {
  path: '/library/**',
  operations: ['read', 'update'],
  condition: 'node.level == "public"',
};
const AGENT_GRANT = `query ($path: String!) { agent(path: $path) { grant {
  index excluded { reason } skills { version description skill { body content properties } }
} } }`;

/** Version 1 of the skill is secret and version 2 is public. */
async function createDeclassifiedSkill(permissions) {
  const admin = await server.createTenant();
  await admin.createSkill(PATH, {
    level: 'secret',
    description: 'SECRET text',
    body: 'SECRET body',
  });
  await admin.executeQuery(
    `mutation ($path: String!) { updateNode(path: $path, baseVersion: 1, input: {
      properties: { level: "public", description: "Public text" }, body: "Public body"
    }) { version } }`,
    { path: PATH },
  );
  await admin.createRole('limited', [READ_AGENTS, ...permissions]);
  return { admin, user: await admin.createUser('ada', { roles: ['limited'] }) };
}

test('a user cannot read a hidden version by pinning it on an agent', async () => {
  const { user } = await createDeclassifiedSkill([READ_PUBLIC]);
  await user.createNode('raisin:AIAgent', '/agents/reader', { skills: PIN, roles: ['limited'] });
  const { agent } = await user.executeQuery(AGENT_GRANT, { path: '/agents/reader' });
  expect(agent.grant).toEqual({ index: '', excluded: [{ reason: 'UNREADABLE' }], skills: [] });

  const { startRun } = await user.executeQuery(
    'mutation { startRun(input: { agent: "/agents/reader", message: "/plan" }) { token prompt } }',
  );
  expect(startRun.prompt).toBe('');
  expect(await user.withToken(startRun.token).loadSkill('plan')).toMatchObject({
    reason: 'not_found',
  });
  await expect(
    user.executeQuery(
      'mutation { grantSkill(agent: "/agents/reader", skill: "plan", version: 1) { path } }',
    ),
  ).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test("an agent's roles apply to the version that it pins, also in an admin's preview", async () => {
  const { admin } = await createDeclassifiedSkill([READ_PUBLIC]);
  const agent = await admin.createAgent('/agents/reader', { skills: PIN, roles: ['limited'] });
  expect(await agent.loadSkill('plan')).toMatchObject({ success: false, reason: 'not_found' });
  const { skillFolders } = await agent.executeQuery('{ skillFolders { nodes { name } } }');
  expect(skillFolders.nodes).toEqual([]);
  const preview = await admin.executeQuery(AGENT_GRANT, { path: '/agents/reader' });
  expect(preview.agent.grant.excluded).toEqual([{ reason: 'UNREADABLE' }]);

  const trustedAgent = await admin.createAgent('/agents/trusted', { skills: PIN });
  expect(await trustedAgent.loadSkill('plan')).toMatchObject({ version: 1, body: 'SECRET body' });
});

test('fields that are hidden only in an earlier version stay hidden', async () => {
  const readNames = { path: '/library/**', operations: ['read'], fields: ['name', 'level'] };
  const { user } = await createDeclassifiedSkill([READ_PUBLIC, readNames]);
  await user.createNode('raisin:AIAgent', '/agents/reader', { skills: PIN, roles: ['limited'] });
  const { agent } = await user.executeQuery(AGENT_GRANT, { path: '/agents/reader' });
  expect(agent.grant.skills).toEqual([
    {
      version: 1,
      description: '',
      skill: { body: null, content: null, properties: { name: 'plan', level: 'secret' } },
    },
  ]);
  const { skill } = await user.executeQuery(
    'query ($path: String!) { skill(path: $path) { versions { body } diff(from: 1) { status patch } } }',
    { path: PATH },
  );
  expect(skill.versions).toEqual([{ body: 'Public body' }, { body: null }]);
  expect(skill.diff).toEqual([{ status: 'CHANGED', patch: expect.not.stringContaining('SECRET') }]);
  await expect(
    user.executeQuery(
      'mutation ($path: String!) { restoreVersion(path: $path, version: 1) { id } }',
      {
        path: PATH,
      },
    ),
  ).rejects.toMatchObject({ code: 'FORBIDDEN' });
});
