import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();

async function listEvents(client, args = '') {
  const events = [];
  for (let after = null, hasNextPage = true; hasNextPage;) {
    const { auditEvents } = await client.executeQuery(
      `query ($after: String) { auditEvents(first: 2, after: $after ${args}) {
        nodes { actor action path versionBefore versionAfter detail } pageInfo { hasNextPage endCursor }
      } }`,
      { after },
    );
    events.push(...auditEvents.nodes);
    ({ hasNextPage, endCursor: after } = auditEvents.pageInfo);
  }
  return events.toReversed();
}

const formatEvents = (events) => events.map(({ action, path }) => `${action} ${path}`);

test('each write leaves an event, and a rejected one leaves none', async () => {
  const admin = await server.createTenant();
  const editor = await admin.createUser('ed', { roles: ['editor'] });
  await editor.createSkill('/s');
  const updateMutation =
    'mutation { updateNode(path: "/s", baseVersion: 1, input: { body: "New" }) { id } }';
  await editor.executeQuery(updateMutation);
  await expect(editor.executeQuery(updateMutation)).rejects.toMatchObject({ code: 'CONFLICT' });
  await admin.executeQuery(`mutation { revokeToken(id: "${editor.tokenId}") { id } }`);

  expect(await listEvents(admin, 'actor: "ed"')).toMatchObject([
    { action: 'create', path: '/s', versionBefore: null, versionAfter: 1 },
    { action: 'update', path: '/s', versionBefore: 1, versionAfter: 2 },
  ]);
  const detail = `${editor.tokenId} for user ed`;
  expect(await listEvents(admin, 'action: "token"')).toMatchObject([
    { action: 'token.create', actor: 'admin-token', detail },
    { action: 'token.revoke', detail },
  ]);
  expect(
    formatEvents(await listEvents(admin, 'path: "/users/ed", workspace: "raisin:access_control"')),
  ).toEqual(['create /users/ed']);
});

test('a user sees the events of readable nodes, without the source of a move', async () => {
  const admin = await server.createTenant();
  await admin.createRole('r', [
    {
      path: '/open/**',
      operations: ['read'],
      except_fields: ['enabled'],
      condition: '!has(node.secret)',
    },
  ]);
  const user = await admin.createUser('u', { roles: ['r'] });
  await admin.createSkill('/open/reused', { secret: true });
  await admin.createSkill('/open/gone');
  await admin.createSkill('/closed/moved');
  const agent = await admin.createAgent('/open/agent', { skills: ['/open'] });
  await admin.executeQuery(`mutation {
    a: deleteNode(path: "/open/reused") { count }
    b: deleteNode(path: "/open/gone") { count }
    moveNode(path: "/closed/moved", to: "/open/moved") { id }
    setSkillEnabled(path: "/open/moved", enabled: false) { id }
  }`);
  await admin.createSkill('/open/reused');

  const visibleEvents = await listEvents(user);
  expect(formatEvents(visibleEvents)).toEqual([
    'create /open/gone',
    'create /open/agent',
    'delete /open/gone',
    'move /open/moved',
    'create /open/reused',
  ]);
  expect(JSON.stringify(visibleEvents)).not.toContain('/closed');
  expect(formatEvents(await listEvents(user, 'path: "/open/reused"'))).toEqual([
    'create /open/reused',
  ]);
  expect(await listEvents(agent)).toEqual([]);

  const { auditEvents } = await admin.executeQuery(
    '{ auditEvents(action: "disable") { nodes { id } } }',
  );
  const readPageAfter = (id) =>
    user.postGraphql(`{ auditEvents(after: "${id}") { nodes { id } } }`);
  expect(await readPageAfter(auditEvents.nodes[0].id)).toEqual(await readPageAfter('unknown'));
});
