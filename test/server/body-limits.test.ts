import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { IMPORT_PROTOCOL_VERSION } from '../../src/formats/import/protocol.ts';
import { createRoutes } from '../../src/server/create-routes.ts';
import { HttpServer } from '../../src/server/http-server.ts';
import { DEFAULT_BODY_LIMITS } from '../../src/server/limits/body-limits.ts';
import { useServer } from '../support/server.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
const EMPTY_IMPORT_REQUEST = JSON.stringify({
  protocolVersion: IMPORT_PROTOCOL_VERSION,
  sources: [],
  options: {},
});
const WAIT_OPTIONS = { timeout: 30_000, interval: 10 };
const server = useServer();
let routes;

/** Serves the same application on another port, and records each request that reaches a route. */
async function startHttpServer(overrides = {}) {
  routes ??= await createRoutes(server.app);
  const httpServer = await HttpServer.listen('127.0.0.1', 0, {
    ...DEFAULT_BODY_LIMITS,
    ...overrides,
  });
  const requests = [];
  const activeRequests = new Set();
  httpServer.setRoutes(
    routes.map((route) => ({
      ...route,
      async handle(incoming, response) {
        requests.push(incoming);
        activeRequests.add(incoming);
        try {
          await route.handle(incoming, response);
        } finally {
          activeRequests.delete(incoming);
        }
      },
    })),
  );
  onTestFinished(() => httpServer.close());
  return { url: httpServer.url, requests, activeRequests };
}

/** Each scope fits one more body of `bodyBytes` than the scope inside it. */
function buildBudgetLimits(bodyBytes, overrides = {}) {
  return {
    maxRequestBytes: bodyBytes,
    maxBytes: {
      credential: bodyBytes,
      actor: 2 * bodyBytes,
      tenant: 3 * bodyBytes,
      server: 4 * bodyBytes,
    },
    maxQueuedRequests: { credential: 100, actor: 100, tenant: 100, server: 100 },
    queueTimeoutMs: 60_000,
    ...overrides,
  };
}

const buildQueryBody = (byteCount) => '{"query": "{ __typename }"}'.padStart(byteCount);

/** Sends all of `body` but its last byte. `finish` sends that byte and returns the response. */
function startRequest(url, { headers }, body, { isChunked = false } = {}) {
  const lengthHeader = isChunked ? {} : { 'content-length': body.length };
  const outgoing = request(url, {
    method: 'POST',
    headers: { ...headers, ...lengthHeader, connection: 'keep-alive' },
    agent: false,
  });
  outgoing.on('error', () => {});
  onTestFinished(() => void outgoing.destroy());
  const response = once(outgoing, 'response').then(async ([incoming]) => {
    const { errors } = await json(incoming);
    return { status: incoming.statusCode, code: errors?.[0].extensions.code };
  });
  response.catch(() => {});
  outgoing.write(body.slice(0, -1));
  const finish = () => {
    outgoing.end(body.slice(-1));
    return response;
  };
  return { outgoing, response, finish };
}

const SUCCESS = { status: 200, code: undefined };
const RATE_LIMITED = { status: 429, code: 'RATE_LIMITED' };
const TIMED_OUT = { status: 408, code: 'LIMIT_EXCEEDED' };

describe('the memory budget', () => {
  test('by default, one credential has 16 MiB of bodies in memory, and none is rejected', async () => {
    const { url, requests } = await startHttpServer();
    const admin = await server.createTenant();
    const [agent, otherAgent] = [
      await admin.createAgent('/agents/a'),
      await admin.createAgent('/agents/b'),
    ];
    const body = buildQueryBody(3_900_000);
    const pending = Array.from({ length: 20 }, () => startRequest(`${url}/graphql`, agent, body));
    const countBuffered = () => requests.filter(({ socket }) => socket.bytesRead > MIB).length;
    await vi.waitUntil(() => requests.length === 20 && countBuffered() >= 4, WAIT_OPTIONS);

    expect(await startRequest(`${url}/graphql`, agent, buildQueryBody(99)).finish()).toEqual(
      SUCCESS,
    );
    const unaffected = startRequest(`${url}/graphql`, otherAgent, body);
    expect(await unaffected.finish()).toEqual(SUCCESS);
    requests.length = 20;
    expect(countBuffered()).toBe(4);
    const responses = await Promise.all(pending.map(({ finish }) => finish()));
    expect(responses).toEqual(Array(20).fill(SUCCESS));
  });

  test('limits an actor, a tenant and the server, without affecting the others', async () => {
    const standardBudget = buildBudgetLimits(MIB, { queueTimeoutMs: 50 });
    const { url, requests } = await startHttpServer({ standardBudget });
    const sendRequest = (sender) => startRequest(`${url}/graphql`, sender, buildQueryBody(MIB));
    async function occupyBudget(sender) {
      const index = requests.length;
      sendRequest(sender);
      await vi.waitUntil(() => requests[index]?.hasReservation, WAIT_OPTIONS);
    }
    const [admin, secondAdmin, thirdAdmin] = [
      await server.createTenant(),
      await server.createTenant(),
      await server.createTenant(),
    ];
    const agent = await admin.createAgent('/agents/a');

    await occupyBudget(agent);
    expect(await sendRequest(agent).finish()).toEqual(RATE_LIMITED);
    await occupyBudget(await admin.issueToken({ agent: '/agents/a' }));
    const { startRun } = await agent.executeQuery(
      'mutation { startRun(input: {message: "a"}) { token } }',
    );
    expect(await sendRequest(agent.withToken(startRun.token)).finish()).toEqual(RATE_LIMITED);
    await occupyBudget(await admin.createAgent('/agents/b'));
    expect(await sendRequest(admin).finish()).toEqual(RATE_LIMITED);
    await occupyBudget(secondAdmin);
    expect(await sendRequest(thirdAdmin).finish()).toEqual(RATE_LIMITED);
  });

  test.for(['/graphql', '/mcp', '/import/plan', '/import', '/import/archive', '/restore'])(
    'applies to %s, and is released by a disconnect and by an error',
    async (path) => {
      const maxQueuedRequests = { credential: 1, actor: 9, tenant: 9, server: 9 };
      const standardBudget = buildBudgetLimits(MIB, { maxQueuedRequests });
      const { url, requests, activeRequests } = await startHttpServer({ standardBudget });
      const admin = await server.createTenant();
      const sendRequest = () =>
        startRequest(url + path, admin, 'x'.repeat(MIB), { isChunked: true });

      const first = sendRequest();
      await vi.waitUntil(() => requests[0]?.hasReservation, WAIT_OPTIONS);
      const competing = [sendRequest(), sendRequest()];
      expect(await Promise.race(competing.map(({ response }) => response))).toEqual(RATE_LIMITED);
      for (const { outgoing } of [...competing, first]) outgoing.destroy();
      await vi.waitUntil(() => activeRequests.size === 0, WAIT_OPTIONS);
      for (let attempt = 0; attempt < 2; attempt++) {
        expect(await sendRequest().finish()).toEqual({ status: 400, code: 'BAD_INPUT' });
      }
    },
  );

  test('large uploads wait for each other, and delay no other request', async () => {
    const { url, requests } = await startHttpServer({
      standardBudget: buildBudgetLimits(256 * KIB),
      bulkBudget: buildBudgetLimits(MIB),
    });
    const admin = await server.createTenant();
    const plan = EMPTY_IMPORT_REQUEST.padStart(3 * MIB);
    const first = startRequest(`${url}/import/plan`, admin, plan, { isChunked: true });
    await vi.waitUntil(() => requests[0]?.socket.bytesRead > 2 * MIB, WAIT_OPTIONS);
    const second = startRequest(`${url}/import/plan`, admin, plan);
    const query = startRequest(`${url}/graphql`, admin, buildQueryBody(256 * KIB));
    expect(await query.finish()).toEqual(SUCCESS);
    expect(requests.filter(({ socket }) => socket.bytesRead > MIB)).toHaveLength(1);
    expect(await Promise.all([first.finish(), second.finish()])).toEqual([SUCCESS, SUCCESS]);
  });

  test('a complete request that waited for memory does not outlive its token', async () => {
    const { url, requests } = await startHttpServer({
      standardBudget: buildBudgetLimits(20 * KIB),
    });
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a');
    const first = startRequest(`${url}/graphql`, agent, buildQueryBody(20 * KIB));
    await vi.waitUntil(() => requests[0]?.hasReservation, WAIT_OPTIONS);
    const queued = startRequest(`${url}/graphql`, agent, buildQueryBody(20 * KIB)).finish();
    await vi.waitUntil(() => requests[1]?.caller, WAIT_OPTIONS);
    await admin.executeQuery(`mutation { revokeToken(id: "${agent.tokenId}") { id } }`);
    first.outgoing.destroy();
    expect(await queued).toEqual({ status: 401, code: 'UNAUTHENTICATED' });
  });
});

describe('the body timeout', () => {
  test('ends a stalled body on every route, and releases its budget', async () => {
    const standardBudget = buildBudgetLimits(20 * KIB);
    const { url } = await startHttpServer({ idleTimeoutMs: 100, standardBudget });
    const admin = await server.createTenant();
    for (const path of [
      '/graphql',
      '/mcp',
      '/import/plan',
      '/import',
      '/import/archive',
      '/restore',
    ]) {
      const { response } = startRequest(url + path, admin, buildQueryBody(20 * KIB));
      expect(await response, path).toEqual(TIMED_OUT);
    }
    expect(await startRequest(`${url}/console/sign-in`, {}, '{}').response).toEqual(TIMED_OUT);
  });

  test('ends a body that arrives below the minimum rate', async () => {
    const { url } = await startHttpServer({ idleTimeoutMs: 300 });
    const admin = await server.createTenant();
    const { outgoing, response } = startRequest(`${url}/graphql`, admin, '  ', { isChunked: true });
    const timer = setInterval(() => outgoing.write(' '), 20);
    expect(await response.finally(() => clearInterval(timer))).toEqual(TIMED_OUT);
  });

  test('closes the connection of a rejected request whose body never ends', async () => {
    const { url, requests } = await startHttpServer({ idleTimeoutMs: 100 });
    const outgoing = request(`${url}/graphql`, { method: 'POST' }).on('error', () => {});
    const timer = setInterval(() => outgoing.write(' '), 20);
    onTestFinished(() => clearInterval(timer));
    const [response] = await once(outgoing, 'response');
    expect(response.statusCode).toBe(401);
    await vi.waitUntil(() => requests[0].socket.destroyed, WAIT_OPTIONS);
  });

  test('does not end a slow upload that progresses, and one that waits for the server', async () => {
    const standardBudget = buildBudgetLimits(MIB);
    const { url, requests } = await startHttpServer({ idleTimeoutMs: 1_000, standardBudget });
    const admin = await server.createTenant();
    const plan = EMPTY_IMPORT_REQUEST;
    const slowRequest = request(`${url}/import/plan`, { method: 'POST', headers: admin.headers });
    const slowResponse = once(slowRequest, 'response');
    slowRequest.write(' '.repeat(20 * KIB));
    const timer = setInterval(() => slowRequest.write(' '.repeat(KIB)), 50);
    await vi.waitUntil(() => requests[0]?.hasReservation, WAIT_OPTIONS);
    const queued = startRequest(`${url}/import/plan`, admin, plan.padStart(MIB)).finish();
    await sleep(2_000);
    clearInterval(timer);
    slowRequest.end(plan);
    expect((await slowResponse)[0].resume().statusCode).toBe(200);
    expect(await queued).toEqual(SUCCESS);
  });
});
