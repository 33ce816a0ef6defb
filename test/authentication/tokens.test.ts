import { afterEach, describe, expect, test, vi } from 'vitest';
import { findTokenById, insertToken } from '../../src/storage/repositories/token-repository.ts';
import { loadUnfilteredStatement } from '../../src/storage/statement.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
afterEach(() => vi.useRealTimers());

const issueToken = async (client, input) =>
  (
    await client.executeQuery(
      'mutation ($input: TokenInput!) { createToken(input: $input) { id secret expiresAt } }',
      { input },
    )
  ).createToken;
const revokeToken = (client, id) =>
  client.executeQuery('mutation ($id: ID!) { revokeToken(id: $id) { status } }', { id });
const getHttpStatus = async (client) => (await client.postGraphql('{ viewer { actor } }')).status;
const listTokens = async (client, args = 'first: 100') =>
  (
    await client.executeQuery(
      `{ tokens(${args}) { nodes { id status } pageInfo { hasNextPage endCursor } } }`,
    )
  ).tokens;

describe('a token', () => {
  test('is stored only as a hash, and is rejected after its revocation', async () => {
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a');
    const storedRows = await (await admin.authenticateCaller()).runStatement(
      loadUnfilteredStatement('tokens/get-by-id'),
      { id: agent.tokenId },
    );
    expect(storedRows).toHaveLength(1);
    expect(JSON.stringify(storedRows)).not.toContain(agent.token.slice(-20));

    expect(await getHttpStatus(agent)).toBe(200);
    expect(await revokeToken(admin, agent.tokenId)).toEqual({ revokeToken: { status: 'REVOKED' } });
    expect(await getHttpStatus(agent)).toBe(401);
    expect(await revokeToken(admin, agent.tokenId)).toEqual({ revokeToken: { status: 'REVOKED' } });
  });

  test('expires while its principal is cached', async () => {
    const admin = await server.createTenant();
    await admin.createAgent('/agents/a');
    const agent = admin.withToken(
      (await issueToken(admin, { agent: '/agents/a', expiresIn: '1h' })).secret,
    );
    expect(await getHttpStatus(agent)).toBe(200);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_001 });
    expect(await getHttpStatus(agent)).toBe(401);
    expect((await listTokens(admin)).nodes.map(({ status }) => status)).toEqual([
      'EXPIRED',
      'ACTIVE',
    ]);
  });

  test('follows its agent through a move, and is not inherited at the same path', async () => {
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a');
    await admin.executeQuery('mutation { moveNode(path: "/agents/a", to: "/agents/b") { id } }');
    expect(await agent.executeQuery('{ viewer { agentPath } }')).toEqual({
      viewer: { agentPath: '/agents/b' },
    });
    await admin.executeQuery('mutation { deleteNode(path: "/agents/b") { count } }');
    await admin.createAgent('/agents/b');
    expect(await getHttpStatus(agent)).toBe(401);
  });

  test('of a user is rejected when the user is disabled or deleted', async () => {
    const admin = await server.createTenant();
    const user = await admin.createUser('u');
    const setEnabled = (enabled) =>
      admin.executeQuery(
        `mutation { saveUser(input: { userId: "u", enabled: ${enabled} }) { enabled } }`,
      );
    await setEnabled(false);
    expect(await getHttpStatus(user)).toBe(401);
    await setEnabled(true);
    expect(await getHttpStatus(user)).toBe(200);
    await admin.executeQuery('mutation { deleteUser(userId: "u") }');
    expect(await getHttpStatus(user)).toBe(401);
  });

  test('that is unknown, or belongs to no tenant, gets the same response', async () => {
    const admin = await server.createTenant();
    const secrets = [`sg_${admin.tenant}_x`, 'sg_nowhere_x', 'x', 'eyJhbGciOiJub25lIn0.e30.'];
    const responses = await Promise.all(
      secrets.map((secret) => admin.withToken(secret).postGraphql('{ __typename }')),
    );
    expect(responses[0]).toMatchObject({
      status: 401,
      errors: [{ extensions: { code: 'UNAUTHENTICATED' } }],
    });
    for (const response of responses) expect(response).toEqual(responses[0]);
  });
});

describe('issuing a token', () => {
  test('for others, revoking theirs and listing them is for admins', async () => {
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a', { roles: ['admin'] });
    const editor = await admin.createUser('editor', { roles: ['editor'] });
    const tenantAdmin = await admin.createUser('deputy', { roles: ['admin'] });
    for (const client of [editor, agent]) {
      for (const input of [{ agent: '/agents/a' }, { user: 'deputy' }, { user: 'nobody' }]) {
        await expect(issueToken(client, input)).rejects.toMatchObject({ code: 'FORBIDDEN' });
      }
      await expect(revokeToken(client, tenantAdmin.tokenId)).rejects.toMatchObject({
        code: 'NOT_FOUND',
      });
      expect((await listTokens(client, 'user: "deputy"')).nodes).toEqual([]);
    }
    expect((await listTokens(editor)).nodes).toEqual([{ id: editor.tokenId, status: 'ACTIVE' }]);
    expect((await listTokens(agent)).nodes).toEqual([]);
    expect(
      await getHttpStatus(
        admin.withToken((await issueToken(tenantAdmin, { user: 'editor' })).secret),
      ),
    ).toBe(200);
  });

  test('for oneself gives a token that expires and is revoked with its parent', async () => {
    const admin = await server.createTenant();
    const unrelatedClient = await admin.createUser('u');
    const parent = await issueToken(admin, { user: 'u', expiresIn: '1d' });
    const child = await issueToken(admin.withToken(parent.secret), { user: 'u', expiresIn: '1y' });
    const grandchild = admin.withToken(
      (await issueToken(admin.withToken(child.secret), { user: 'u' })).secret,
    );
    expect(child.expiresAt).toBe(parent.expiresAt);
    expect(await getHttpStatus(grandchild)).toBe(200);
    await revokeToken(admin, parent.id);
    expect([await getHttpStatus(grandchild), await getHttpStatus(unrelatedClient)]).toEqual([
      401, 200,
    ]);
  });

  test('rejects invalid input with its cause', async () => {
    const admin = await server.createTenant();
    await admin.createUser('u');
    for (const [input, cause] of [
      [{}, 'name exactly one'],
      [{ user: 'u', agent: '/a' }, 'name exactly one'],
      [{ agent: '/agents/none' }, 'there is no agent at /agents/none'],
      [{ user: 'none' }, 'there is no user "none"'],
      [{ user: 'u', expiresAt: '2001-01-01T00:00:00Z' }, 'not a time in the future'],
      [{ user: 'u', expiresAt: 'next week 2999' }, 'ISO 8601'],
      [{ user: 'u', expiresIn: '30' }, 'such as 30d'],
      [{ user: 'u', expiresIn: '99999999y' }, 'such as 30d'],
      [{ user: 'u', label: 'x'.repeat(201) }, 'limit of 200'],
    ]) {
      await expect(issueToken(admin, input)).rejects.toThrow(cause);
    }
  });

  test('lists newest first, in pages', async () => {
    const admin = await server.createTenant();
    const ids = [
      (await admin.createUser('u')).tokenId,
      (await admin.createAgent('/agents/a')).tokenId,
    ];
    ids.push((await issueToken(admin, { user: 'u' })).id);
    const { nodes, pageInfo } = await listTokens(admin, 'first: 2');
    const secondPage = await listTokens(admin, `first: 2, after: "${pageInfo.endCursor}"`);
    expect([...nodes, ...secondPage.nodes].map(({ id }) => id)).toEqual(ids.toReversed());
    expect([pageInfo.hasNextPage, secondPage.pageInfo.hasNextPage]).toEqual([true, false]);
    expect((await listTokens(admin, 'agent: "/agents/a"')).nodes).toMatchObject([{ id: ids[1] }]);
  });

  test('lists a new token before one with an id of release 0.1.0', async () => {
    const admin = await server.createTenant();
    const { tokenId } = await admin.createUser('u');
    // That release used the time in milliseconds as 12 hexadecimal digits, then 12 random ones.
    const legacyId = Date.now().toString(16).padStart(12, '0') + 'f'.repeat(12);
    const caller = await admin.authenticateCaller();
    await insertToken(caller, {
      ...(await findTokenById(caller, tokenId)),
      id: legacyId,
      hash: 'x',
    });
    expect((await listTokens(admin)).nodes.map(({ id }) => id)).toEqual([tokenId, legacyId]);
  });
});
