import { once } from 'node:events';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { HttpServer } from '../../src/server/http-server.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function fetchError(path, init) {
  const response = await fetch(server.url + path, init);
  const { errors } = await response.json();
  return [response.status, errors[0].extensions.code, errors[0].message];
}

test('every error response is JSON with a code', async () => {
  const { headers } = await server.createTenant();
  const postGraphql = (body, requestHeaders = headers) =>
    fetchError('/graphql', { method: 'POST', headers: requestHeaders, body });
  const buildBody = (text) => JSON.stringify({ query: text });

  expect(await postGraphql(buildBody('{ grant { index } }'), {})).toEqual([
    401,
    'UNAUTHENTICATED',
    expect.stringContaining('no token was sent'),
  ]);
  expect(await postGraphql('{', { authorization: 'Bearer wrong' })).toEqual([
    401,
    'UNAUTHENTICATED',
    expect.stringContaining('unknown'),
  ]);
  expect(await postGraphql('{')).toEqual([
    400,
    'BAD_INPUT',
    'the body is not valid JSON; send one JSON object',
  ]);
  for (const body of ['null', '[]', '{}', '{"query": 1}', buildBody('{'), buildBody('{ skil }')]) {
    expect(await postGraphql(body)).toEqual([
      400,
      'BAD_INPUT',
      expect.not.stringContaining('Did you mean'),
    ]);
  }
  expect(await postGraphql(buildBody('x'.repeat(5 * 2 ** 20)))).toEqual([
    413,
    'LIMIT_EXCEEDED',
    expect.stringContaining('body size limit'),
  ]);
  expect(await fetchError('/graphql', { headers })).toEqual([
    405,
    'BAD_INPUT',
    'the method GET is not allowed here; use POST',
  ]);
});

test('the probes need no credential', async () => {
  for (const path of ['/readyz', '/healthz'])
    expect((await fetch(server.url + path)).status).toBe(200);
});

test('a server responds with 503 until it has routes, and finishes its requests when closed', async () => {
  const httpServer = await HttpServer.listen('127.0.0.1', 0);
  const { url } = httpServer;
  expect((await fetch(`${url}/slow`)).status).toBe(503);

  let closed;
  const handle = async (_, response) => {
    closed = httpServer.close();
    await sleep(50);
    response.end('finished');
  };
  httpServer.setRoutes([{ name: 'slow', path: '/slow', methods: ['GET'], handle }]);
  expect(await (await fetch(`${url}/slow`)).text()).toBe('finished');
  await closed;
  await expect(fetch(`${url}/slow`)).rejects.toThrow();
});

test('an internal error does not disclose its cause', async () => {
  const httpServer = await HttpServer.listen('127.0.0.1', 0);
  const handle = () => Promise.reject(new Error('MATCH (secret)'));
  httpServer.setRoutes([{ name: 'broken', path: '/', methods: ['GET'], handle }]);
  const response = await fetch(httpServer.url);
  expect([response.status, await response.json()]).toEqual([
    500,
    {
      errors: [
        {
          message: 'the server failed to handle the request; its log has the cause',
          extensions: { code: 'INTERNAL' },
        },
      ],
    },
  ]);
  await httpServer.close();
});

test('a request is rejected if its token is revoked before its body is complete', async () => {
  const admin = await server.createTenant();
  const agent = await admin.createAgent('/agents/a');
  const pendingRequest = request(`${server.url}/graphql`, {
    method: 'POST',
    headers: agent.headers,
  });
  pendingRequest.write('{"query": "{ grant ');
  await sleep(150);
  await admin.executeQuery(`mutation { revokeToken(id: "${agent.tokenId}") { id } }`);
  const [response] = await once(pendingRequest.end('{ index } }"}'), 'response');
  expect(response.statusCode).toBe(401);
  response.resume();
});

test.each([
  ['a result', 'query ($path: String!) { node(path: $path) { path } }', { path: '/lib' }],
  ['a field error', 'query ($path: String!) { skill(path: $path) { id } }', { path: 'relative' }],
  [
    'a non-null field error',
    'query ($first: Int!) { skills(first: $first) { totalCount } }',
    { first: -1 },
  ],
  ['an invalid variable', 'query ($path: String!) { agent(path: $path) { id } }', { path: 5 }],
  ['an invalid query', '{ noSuchField }', {}],
])('a repeated query gets the same response as the first time: %s', async (_, query, variables) => {
  const admin = await server.createTenant();
  const firstResponse = await admin.postGraphql(query, variables);
  expect(await admin.postGraphql(query, variables)).toEqual(firstResponse);
});
