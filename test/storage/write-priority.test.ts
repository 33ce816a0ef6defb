import { expect, test, vi } from 'vitest';
import { fetchGrantedSkillNames, setSkillEnabled } from '../grants/support.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const UNGRANT = 'mutation { ungrantSkill(agent: "/agents/a", skill: "/library/memo") { path } }';
const GRANT = 'mutation { grantSkill(agent: "/agents/a", skill: "/library/memo") { path } }';

/** Queues `requests` in order behind a blocked write, and returns the actions in commit order. */
async function runQueuedWrites(admin, requests) {
  const blocker = Promise.withResolvers();
  const blockedWrite = (await admin.authenticateCaller()).runWrite(() => blocker.promise);
  const runWriteSpy = vi.spyOn(server.app.graph, 'runWrite');
  const responses = [];
  for (const [index, sendRequest] of requests.entries()) {
    responses.push(sendRequest());
    await vi.waitFor(() => expect(runWriteSpy).toHaveBeenCalledTimes(index + 1), 30_000);
  }
  runWriteSpy.mockRestore();
  blocker.resolve();
  await Promise.all([blockedWrite, ...responses]);
  const { auditEvents } = await admin.executeQuery(
    'query ($first: Int!) { auditEvents(first: $first) { nodes { action } } }',
    { first: requests.length },
  );
  return auditEvents.nodes.map(({ action }) => action).reverse();
}

async function createFixture(skills) {
  const admin = await server.createTenant();
  await admin.createSkill('/library/memo');
  return { admin, agent: await admin.createAgent('/agents/a', { skills }) };
}

const REVOKE = 'mutation ($id: ID!) { revokeToken(id: $id) { id } }';

test.each([
  ['ungrant', (admin) => admin.executeQuery(UNGRANT)],
  ['disable', (admin) => setSkillEnabled(admin, '/library/memo', false)],
  ['token.revoke', (admin, agent) => admin.executeQuery(REVOKE, { id: agent.tokenId })],
  [
    'delete',
    (admin) => admin.executeQuery('mutation { deleteNode(path: "/library/memo") { count } }'),
  ],
])('%s runs before writes that were queued earlier', async (action, sendRevocation) => {
  const { admin, agent } = await createFixture(['/library/memo']);
  const actions = await runQueuedWrites(admin, [
    () => admin.createSkill('/library/one'),
    () => admin.createSkill('/library/two'),
    () => sendRevocation(admin, agent),
  ]);
  expect(actions).toEqual([action, 'create', 'create']);
});

test('a queued grant cannot undo an ungrant that was requested after it', async () => {
  const { admin, agent } = await createFixture([]);
  const actions = await runQueuedWrites(admin, [
    () => admin.createSkill('/library/one'),
    () => admin.executeQuery(GRANT),
    () => admin.executeQuery(UNGRANT),
  ]);
  expect(actions).toEqual(['grant', 'ungrant', 'create']);
  expect(await fetchGrantedSkillNames(agent)).toEqual([]);
});

test('a queued enable cannot undo a disable that was requested after it', async () => {
  const { admin, agent } = await createFixture(['/library/memo']);
  await setSkillEnabled(admin, '/library/memo', false);
  const actions = await runQueuedWrites(admin, [
    () => setSkillEnabled(admin, '/library/memo', true),
    () => setSkillEnabled(admin, '/library/memo', false),
  ]);
  expect(actions).toEqual(['enable', 'disable']);
  expect(await fetchGrantedSkillNames(agent)).toEqual([]);
});
