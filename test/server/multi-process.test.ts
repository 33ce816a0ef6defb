import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { runRace } from '../../bench/access/race.mjs';
import { useServer } from '../support/server.ts';
import { getTestDatabaseConfig } from '../support/tenants.ts';
import { ADMIN_TOKEN, CLI_PATH, createTestClient } from '../support/test-client.ts';

const DISABLE_REVISION_CHECK_URL = new URL(
  '../../bench/access/disable-revision-check.mjs',
  import.meta.url,
).href;
const METRICS_TOKEN = 'metrics-token-of-the-tests';
const WAIT_OPTIONS = { timeout: 60_000, interval: 25 };

const localServer = useServer();
const cleanups = [];
afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

/** Runs `skillgraph serve` in a child process on the test database. */
async function spawnServer(env, nodeOptions = []) {
  const port = await getPort({ host: '127.0.0.1' });
  const dataDirectory = await mkdtemp(join(tmpdir(), 'skillgraph-access-'));
  const child = spawn(
    process.execPath,
    [...nodeOptions, CLI_PATH, 'serve', '--port', `${port}`, '--data', dataDirectory],
    {
      env: {
        ...process.env,
        SKILLGRAPH_ADMIN_TOKEN: ADMIN_TOKEN,
        SKILLGRAPH_EMBEDDING_MODEL: 'off',
        XDG_DATA_HOME: dataDirectory,
        ...env,
      },
    },
  );
  const server = {
    url: `http://127.0.0.1:${port}`,
    child,
    exited: once(child, 'exit'),
    output: '',
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      server.output += chunk;
    });
  }
  cleanups.push(async () => {
    child.kill('SIGKILL');
    await server.exited;
    await rm(dataDirectory, { recursive: true, force: true });
  });
  await vi.waitUntil(
    () =>
      fetch(`${server.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    WAIT_OPTIONS,
  );
  return server;
}

/** Starts a TCP proxy to the test database that can be disconnected. */
async function startDatabaseProxy() {
  const target = new URL(getTestDatabaseConfig().uri);
  const sockets = new Set();
  const databaseProxy = { isDisconnected: false };
  const listener = createServer((clientSocket) => {
    if (databaseProxy.isDisconnected) return clientSocket.destroy();
    const databaseSocket = connect(Number(target.port), target.hostname);
    for (const [from, to] of [
      [clientSocket, databaseSocket],
      [databaseSocket, clientSocket],
    ]) {
      sockets.add(from);
      from
        .setNoDelay()
        .on('error', () => to.destroy())
        .pipe(to);
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => void listener.close());
  databaseProxy.uri = `bolt://127.0.0.1:${listener.address().port}`;
  databaseProxy.disconnect = () => {
    databaseProxy.isDisconnected = true;
    for (const socket of sockets) socket.destroy();
  };
  return databaseProxy;
}

let databaseProxy;
let childServer;
let uncheckedServer;

beforeAll(async () => {
  databaseProxy = await startDatabaseProxy();
  [childServer, uncheckedServer] = await Promise.all([
    spawnServer({
      NEO4J_URI: databaseProxy.uri,
      SKILLGRAPH_LOG_LEVEL: 'trace',
      SKILLGRAPH_METRICS_TOKEN: METRICS_TOKEN,
    }),
    spawnServer({}, ['--import', DISABLE_REVISION_CHECK_URL]),
  ]);
});

const connectTo = ({ url }, { tenant, token }) => createTestClient({ url, tenant, token });

function createRaceClient(server, admin) {
  return {
    executeQuery: (query, variables, { token } = admin) =>
      connectTo(server, admin).withToken(token).executeQuery(query, variables),
  };
}

test('no server returns a response that predates an acknowledged write', async () => {
  const admin = await localServer.createTenant();
  const servers = [createRaceClient(localServer, admin), createRaceClient(childServer, admin)];
  const countsByKind = await runRace({ writers: servers, readers: servers, changeCount: 100 });
  for (const [kind, { changeCount, verifiedCount, staleCount }] of Object.entries(countsByKind)) {
    expect(staleCount, kind).toBe(0);
    expect(changeCount, kind).toBeGreaterThan(4);
    expect(verifiedCount, kind).toBeGreaterThanOrEqual(2 * changeCount);
  }
});

test('the same race finds stale responses if the revision check is disabled', async () => {
  const admin = await localServer.createTenant();
  const countsByKind = await runRace({
    writers: [createRaceClient(localServer, admin)],
    readers: [createRaceClient(uncheckedServer, admin)],
    changeCount: 4,
  });
  for (const [kind, { staleCount }] of Object.entries(countsByKind))
    expect(staleCount, kind).toBeGreaterThan(0);
});

test('without its database a server serves nothing from its caches, and logs no secret', async () => {
  const admin = await localServer.createTenant();
  await admin.createSkill('/skills/s', { body: 'A confidential body' });
  const agent = connectTo(childServer, await admin.createAgent('/agents/a'));
  expect((await agent.loadSkill('s')).success).toBe(true);
  await agent.withToken(`${agent.token}x`).postGraphql('{ __typename }');
  await connectTo(childServer, admin).postGraphql(
    'mutation { createSkill(path: "/x", input: { body: "A confidential body" }',
  );

  databaseProxy.disconnect();
  // A request may use a read of the revision that started up to 10 ms earlier.
  await admin.createSkill('/later');
  for (const client of [agent, connectTo(childServer, admin)]) {
    expect(await client.postGraphql('{ skill(path: "/skills/s") { body } }')).toEqual({
      status: 503,
      errors: [
        {
          message: expect.stringContaining('Neo4j is unavailable'),
          extensions: { code: 'UNAVAILABLE' },
        },
      ],
    });
  }
  expect((await fetch(`${childServer.url}/readyz`)).status).toBe(503);
  const metricsClient = agent.withToken(METRICS_TOKEN);
  const metrics = await fetch(`${childServer.url}/metrics`, { headers: metricsClient.headers });
  expect(await metrics.text()).toContain(
    'skillgraph_requests_total{route="graphql",status="503"} 2\n',
  );

  databaseProxy.isDisconnected = false;
  expect((await agent.loadSkill('s')).success).toBe(true);
  expect((await metricsClient.postGraphql('{ __typename }')).status).toBe(401);
  for (const secret of [
    agent.token,
    ADMIN_TOKEN,
    METRICS_TOKEN,
    'confidential',
    getTestDatabaseConfig().password,
  ]) {
    expect(childServer.output).not.toContain(secret);
  }
});

test('on SIGTERM a server finishes a write that is in flight', async () => {
  const admin = await localServer.createTenant();
  const childServerAdmin = connectTo(childServer, admin);
  await childServerAdmin.executeQuery('{ __typename }');
  const socket = connect(Number(new URL(childServer.url).port), '127.0.0.1');
  const body = JSON.stringify({
    query: 'mutation { createAgent(path: "/last", input: {}) { path } }',
  });
  const headers = Object.entries({
    ...admin.headers,
    host: 'localhost',
    expect: '100-continue',
    'content-length': body.length,
  });
  socket.write(
    `POST /graphql HTTP/1.1\r\n${headers.map((header) => `${header.join(': ')}\r\n`).join('')}\r\n`,
  );
  await once(socket, 'data');

  childServer.child.kill('SIGTERM');
  await vi.waitUntil(
    () =>
      fetch(`${childServer.url}/healthz`).then(
        () => false,
        () => true,
      ),
    WAIT_OPTIONS,
  );
  socket.write(body);
  expect(String(await once(socket, 'data'))).toContain('200 OK');
  expect(await childServer.exited).toEqual([0, null]);
  expect((await admin.executeQuery('{ agent(path: "/last") { path } }')).agent).toEqual({
    path: '/last',
  });
});
