import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSignInLink } from '../../src/server/console/sign-in.ts';
import { TokenBucket } from '../../src/server/limits/token-bucket.ts';
import { ADMIN_TOKEN, startServer, useServer } from '../support/server.ts';
import { createTestClient } from '../support/test-client.ts';

// Credentials are created on this server, so the throttled one has never seen them.
const otherServer = useServer();
const ADDRESS_BURST = 100;
const createSecret = () => randomBytes(24).toString('hex');

/** Starts a server on which the loopback address is over its limit, and stays so. */
async function startThrottledServer() {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const send = async (path, init) => {
    const response = await fetch(server.url + path, init);
    const text = await response.text();
    return response.ok ? 'OK' : JSON.parse(text).errors[0].extensions.code;
  };
  const sendToken = (token, path = '/graphql') =>
    send(path, {
      headers: { authorization: `Bearer ${token}` },
      ...(path !== '/metrics' && { method: 'POST', body: '{"query": "{ __typename }"}' }),
    });
  const sendCode = (code) =>
    send('/console/sign-in', { method: 'POST', body: JSON.stringify({ code }) });
  const sendFeed = (path) => send(`${path}/.well-known/agent-skills/index.json`);

  // Stops the buckets from refilling, however slow the machine is.
  const { takeToken } = TokenBucket.prototype;
  const frozenTimes = new WeakMap();
  const spy = vi.spyOn(TokenBucket.prototype, 'takeToken').mockImplementation(function (nowMs) {
    if (!frozenTimes.has(this)) frozenTimes.set(this, nowMs);
    return takeToken.call(this, frozenTimes.get(this));
  });
  onTestFinished(() => spy.mockRestore());

  const codes = await sendConcurrently(ADDRESS_BURST + 20, () => sendToken(createSecret()));
  expect(codes.filter((code) => code === 'UNAUTHENTICATED')).toHaveLength(ADDRESS_BURST);
  expect(codes.filter((code) => code === 'RATE_LIMITED')).toHaveLength(20);
  return { ...server, send, sendToken, sendCode, sendFeed };
}

const sendConcurrently = (count, send) => Promise.all(Array.from({ length: count }, send));

/** Returns a function that lists the statements run since this call. */
function recordStatements({ app }) {
  const spy = vi.spyOn(app.database, 'runStatement');
  return () => spy.mock.calls.map(([{ name }]) => name);
}

async function createCredentials() {
  const admin = await otherServer.createTenant();
  const agent = await admin.createAgent('/agents/a');
  const { startRun } = await agent.executeQuery(
    'mutation { startRun(input: { message: "hello" }) { id token } }',
  );
  const { publishFeed } = await admin.executeQuery(
    'mutation { publishFeed(input: { agent: "/agents/a" }) { path } }',
  );
  return { admin, agent, run: startRun, feedPath: publishFeed.path };
}

test('a flood of unknown credentials is throttled, and shares its lookups', async () => {
  const { admin, run } = await createCredentials();
  const server = await startThrottledServer();
  const listStatements = recordStatements(server);
  const senders = [
    () => server.sendToken(`sg_${admin.tenant}_${createSecret()}`),
    () => server.sendToken(`sg_${admin.tenant}_${createSecret()}`, '/mcp'),
    () => server.sendToken(`sg_${admin.tenant}_${createSecret()}`, '/import'),
    () => server.sendToken(`sg_t${createSecret()}_a`),
    () => server.sendToken(`sgr_${admin.tenant}_${run.id}_${createSecret()}`),
    () => server.sendToken(createSecret(), '/metrics'),
    () => server.sendFeed(`/feeds/${createSecret()}`),
    () => server.sendCode(createSecret()),
  ];
  const codes = await Promise.all(senders.map((send) => sendConcurrently(25, send)));
  expect(codes.flat()).toEqual(Array(200).fill('RATE_LIMITED'));
  const names = listStatements();
  expect(
    names.filter((name) => /^(tokens|feeds)\/|^credentials\/read-active-runs/.test(name)),
  ).toEqual([]);
  expect(names.filter((name) => name === 'credentials/read-states').length).toBeLessThan(75);
});

test('every valid credential works from a throttled address, with one lookup at most', async () => {
  const server = await startThrottledServer();
  const { agent, run, feedPath } = await createCredentials();
  const sendAll = () =>
    Promise.all([
      server.sendToken(ADMIN_TOKEN),
      server.sendToken(ADMIN_TOKEN, '/metrics'),
      server.sendToken(agent.token),
      server.sendToken(run.token),
      server.sendFeed(feedPath),
    ]);
  expect(await sendAll()).toEqual(Array(5).fill('OK'));
  const listStatements = recordStatements(server);
  expect(await sendAll()).toEqual(Array(5).fill('OK'));
  expect(listStatements()).not.toContain('credentials/read-states');

  const [, code] = createSignInLink(server.app, server.url, ADMIN_TOKEN).split('#sign-in=');
  expect(await server.sendCode(code)).toBe('OK');
  expect(await server.send('/graphql', { method: 'POST' })).toBe('UNAUTHENTICATED');
});

test('a revoked token is still UNAUTHENTICATED, and is verified once', async () => {
  const { admin, agent } = await createCredentials();
  await admin.executeQuery(`mutation { revokeToken(id: "${agent.tokenId}") { id } }`);
  const server = await startThrottledServer();
  const listStatements = recordStatements(server);
  const codes = await sendConcurrently(50, () => server.sendToken(agent.token));
  expect(codes).toEqual(Array(50).fill('UNAUTHENTICATED'));
  expect(listStatements().filter((name) => name === 'tokens/get-by-hash')).toHaveLength(1);
});

test('a rejected token works as soon as its owner is enabled again', async () => {
  const admin = await otherServer.createTenant();
  const user = await admin.createUser('ada');
  const server = await startThrottledServer();
  const throttledUser = createTestClient({
    url: server.url,
    tenant: admin.tenant,
    token: user.token,
  });
  for (const [enabled, expectedStatus] of [
    [false, 401],
    [true, 200],
  ]) {
    const { saveUser } = await admin.executeQuery(
      `mutation { saveUser(input: { userId: "ada", enabled: ${enabled} }) { enabled } }`,
    );
    expect(saveUser.enabled).toBe(enabled);
    for (let attempt = 0; attempt < 2; attempt++) {
      expect((await throttledUser.postGraphql('{ __typename }')).status).toBe(expectedStatus);
    }
  }
});

test('a JWT is verified from a throttled address, and its repeated rejection is not', async () => {
  const server = await startThrottledServer();
  const admin = await otherServer.createTenant();
  const verifyJwt = vi.fn((secret) =>
    server.app.authenticator.createCaller(
      secret === 'eyJa.valid.a' ? admin.tenant : 'no-such-tenant',
      { kind: 'user', user: { userId: 'ada' } },
      'jwt:ada',
    ),
  );
  server.app.authenticator.registerVerifier(verifyJwt);
  expect(await server.sendToken('eyJa.valid.a')).toBe('OK');
  const codes = await sendConcurrently(50, () => server.sendToken('eyJa.rejected.a'));
  expect(new Set(codes)).toEqual(new Set(['UNAUTHENTICATED', 'RATE_LIMITED']));
  expect(verifyJwt).toHaveBeenCalledTimes(
    1 + codes.filter((code) => code !== 'RATE_LIMITED').length,
  );
});

test('each address has its own limit, and all addresses share a larger one', async () => {
  const { app } = await startThrottledServer();
  const authenticateFrom = (remoteAddress) => {
    const secret = createSecret();
    return app.authenticationLimiter
      .authenticate({ remoteAddress }, { kind: 'bearer', secret }, () =>
        app.authenticator.authenticate(secret),
      )
      .catch((error) => error.code);
  };
  const codes = await sendConcurrently(401, (_, index) => authenticateFrom(`address-${index}`));
  expect(codes).toEqual([...Array(400).fill('UNAUTHENTICATED'), 'RATE_LIMITED']);
});
