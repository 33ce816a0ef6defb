import { getIntrospectionQuery } from 'graphql';
import { beforeAll, expect, test } from 'vitest';
import { createRateLimiter } from '../../src/server/limits/rate-limiter.ts';
import { seedScenario } from '../scenarios/fixture.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const repeatText = (count, buildPart) =>
  Array.from({ length: count }, (_, index) => buildPart(index)).join(' ');
const buildNestedQuery = (count) =>
  `{ skill(path: "/s") { ${'references { node { '.repeat(count)} id ${'} } '.repeat(count)} } }`;
const doublingFragments = repeatText(
  30,
  (index) => `fragment F${index} on Query { ...F${index + 1} ...F${index + 1} }`,
);
const HISTORY_QUERY =
  'query ($n: Int!) { skills(first: $n) { nodes { versions(first: $n) { body } } } }';
let admin;

beforeAll(async () => {
  admin = await server.createTenant();
  const skills = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`/many/s${index}`, {}]),
  );
  const agents = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`/agents/a${index}`, { skills: ['/many'] }]),
  );
  await seedScenario(admin, { skills, agents });
});

test.each([
  ['token limit', `{ ${'__typename '.repeat(5_000)} }`],
  ['depth limit', buildNestedQuery(6)],
  ['depth limit', buildNestedQuery(400)],
  [
    'depth limit',
    `{ ...A } fragment A on Query { ...B } fragment B on Query ${buildNestedQuery(6)}`,
  ],
  ['alias limit', `{ ${repeatText(51, (index) => `a${index}: __typename`)} }`],
  ['repeated field limit', `{ ${'viewer { actor } '.repeat(101)} }`],
  [
    'repeated field limit',
    `{ __typename } fragment Unused on Query { ${'__typename '.repeat(900)} }`,
  ],
  ['field limit', `{ ...F0 } ${doublingFragments} fragment F30 on Query { __typename }`],
  ['fragment limit', `{ ${repeatText(70, (index) => `...F${index}`)} }`],
  ['page size limit', '{ skills(first: 1001) { totalCount } }'],
  ['page size limit', HISTORY_QUERY, { n: 1001 }],
  ['cost limit', '{ skills(first: 1000) { nodes { versions(first: 1000) { body } } } }'],
  ['cost limit', HISTORY_QUERY, { n: 1000 }],
  [
    'cost limit',
    `{ ${repeatText(40, (index) => `a${index}: skills(first: 1000) { nodes { body } }`)} }`,
  ],
  ['body size limit', '{ __typename }', { padding: 'x'.repeat(5 * 2 ** 20) }],
])(
  'a request over the %s is rejected with the name of the limit (%#)',
  async (limit, query, variables) => {
    const { data, errors } = await admin.postGraphql(query, variables);
    expect(data ?? null).toBeNull();
    expect(errors).toMatchObject([
      { message: expect.stringContaining(limit), extensions: { code: 'LIMIT_EXCEEDED' } },
    ]);
  },
);

test.each([
  ['token limit', 400, `{ ${'__typename '.repeat(5_000)} }`],
  ['depth limit', 400, buildNestedQuery(6)],
  ['depth limit', 400, `{ skill(path: ${'['.repeat(2_900)} }`],
  ['cost limit', 400, '{ skills(first: 1000) { nodes { versions(first: 1000) { body } } } }'],
  ['cost limit', 200, HISTORY_QUERY, { n: 1000 }],
  ['length limit', 413, `{ __typename } #${'x'.repeat(131_072)}`],
  ['line limit', 413, `{ __typename }${'\n'.repeat(2_000)}`],
])('the %s is reported with status %i (%#)', async (limit, expectedStatus, query, variables) => {
  expect(await admin.postGraphql(query, variables)).toMatchObject({
    status: expectedStatus,
    errors: [{ message: expect.stringContaining(limit), extensions: { code: 'LIMIT_EXCEEDED' } }],
  });
});

test.each([
  ['the schema', '{ skills(first: 1000) { nodes { versions { body } } } }'],
  [
    'the schema, for an omitted variable',
    'query ($n: Int) { skills(first: 1000) { nodes { versions(first: $n) { body } } } }',
  ],
  [
    'a variable',
    'query ($n: Int! = 20) { skills(first: 1000) { nodes { versions(first: $n) { body } } } }',
  ],
])('the cost includes a default page size from %s', async (_, query) => {
  expect((await admin.postGraphql(query)).errors[0].message).toContain('cost limit');
});

test('executions of one cached document without variables do not share their cost', async () => {
  await admin.createNode('raisin:Document', '/shared', {}, { body: 'x'.repeat(1_000_000) });
  // Each execution costs more than half of the limit.
  const query = `{ node(path: "/shared") { ${repeatText(40, (index) => `a${index}: body`)} } }`;
  for (let attempt = 0; attempt < 2; attempt++) {
    expect((await admin.postGraphql(query)).errors).toBeUndefined();
  }
});

test.each([
  ['@defer', '{ ... @defer { __typename } }'],
  ['@stream', '{ skills { nodes @stream { id } } }'],
  ['a directive definition', 'directive @defer on INLINE_FRAGMENT { ... @defer { __typename } }'],
  [
    'a fragment argument',
    '{ ...A(n: 1000) } fragment A($n: Int!) on Query { skills(first: $n) { totalCount } }',
  ],
])('%s is rejected, because the cost estimate does not support it', async (_, query) => {
  const { status, data, errors } = await admin.postGraphql(query);
  expect([status, data, errors[0].extensions.code]).toEqual([400, undefined, 'BAD_INPUT']);
});

test.each([
  ['a field', '{ skil }'],
  ['an argument', '{ skills(firs: 1) { totalCount } }'],
  ['an enum literal', '{ runs(status: SUCCES) { nodes { id } } }'],
  [
    'an enum variable',
    'query ($status: RunStatus) { runs(status: $status) { nodes { id } } }',
    { status: 'SUCCES' },
  ],
  [
    'an input field',
    'query ($input: StartRunInput!) { previewRun(input: $input) { prompt } }',
    { input: { mesage: 'a' } },
  ],
])('a misspelling of %s gets status 400 and no suggestion', async (_, query, variables) => {
  const { status, errors } = await admin.postGraphql(query, variables);
  expect([status, errors[0].extensions.code]).toEqual([400, 'BAD_INPUT']);
  expect(JSON.stringify(errors)).not.toContain('Did you mean');
});

test.each([
  ['an ambiguous operation', 'query A { __typename } query B { __typename }'],
  ['a missing variable', HISTORY_QUERY],
  ['a subscription', 'subscription { __typename }'],
])('%s is BAD_INPUT', async (_, query) => {
  const { status, errors } = await admin.postGraphql(query);
  expect([status, errors[0].extensions.code]).toEqual([400, 'BAD_INPUT']);
});

test('lists that exceed their estimate are charged by their actual length', async () => {
  const { data, errors } = await admin.postGraphql(
    '{ skills(first: 30) { nodes { usedBy { agents { grant { skills { skill { body } } } } } } } }',
  );
  expect(errors[0].message).toContain('cost limit');
  expect(JSON.stringify(data ?? null).split('"body"').length).toBeLessThan(30 ** 3 / 3);
});

test('long texts are charged by their actual length', async () => {
  await admin.createNode('raisin:Document', '/long', {}, { body: 'x'.repeat(1_000_000) });
  const fileField = 'file(path: "long") { text base64 }';
  const { errors } = await admin.postGraphql(
    `{ node(path: "/long") { ${repeatText(50, (index) => `a${index}: ${fileField}`)} } }`,
  );
  expect(errors[0].message).toContain('cost limit');
});

test('introspection and a full page of 1,000 stay possible', async () => {
  const introspection = getIntrospectionQuery({
    specifiedByUrl: true,
    inputValueDeprecation: true,
  });
  expect((await admin.executeQuery(introspection)).__schema.types.length).toBeGreaterThan(50);
  const { skills } = await admin.executeQuery(`{ skills(first: 1000) { totalCount nodes {
    id path name description properties enabled version body content files { path size sha256 }
    usedBy { agents { path } steps { id } bundles { path } }
  } } }`);
  expect(skills.nodes).toHaveLength(30);
});

test('an invalid query is reported by the standard rules', async () => {
  for (const query of [
    '{ ...A } fragment A on Query { ...A }',
    '{ ...constructor }',
    '{ toString { x } }',
  ]) {
    expect((await admin.postGraphql(query)).errors[0].extensions.code).toBe('BAD_INPUT');
  }
});

test('the rate is limited for each credential separately, and recovers', () => {
  let nowMs = 0;
  const enforceRateLimit = createRateLimiter(2, () => nowMs);
  const createRequest = (tenant, credentialId) => () => enforceRateLimit({ tenant, credentialId });
  createRequest('t', 'a')();
  createRequest('t', 'a')();
  expect(createRequest('t', 'a')).toThrow('rate limit of 2 requests a second');
  expect(createRequest('t', 'b')).not.toThrow();
  expect(createRequest('u', 'a')).not.toThrow();
  nowMs = 500;
  expect(createRequest('t', 'a')).not.toThrow();
  expect(createRequest('t', 'a')).toThrow();
});

test("metrics are for the installation's admin, and contain no tenant name", async () => {
  const tenantAdmin = await admin.createUser('deputy', { roles: ['admin'] });
  const fetchMetrics = (headers) => fetch(`${server.url}/metrics`, { headers });
  const fetchMetricsText = async () => (await fetchMetrics(admin.headers)).text();
  const before = await fetchMetricsText();
  expect([
    (await fetchMetrics({})).status,
    (await fetchMetrics(tenantAdmin.headers)).status,
  ]).toEqual([401, 403]);
  const after = await fetchMetricsText();
  const parseSample = (text, series) => Number.parseFloat(text.split(`\n${series} `)[1] ?? 0);
  const computeIncrease = (series) => parseSample(after, series) - parseSample(before, series);
  expect(computeIncrease('skillgraph_requests_total{route="metrics",status="403"}')).toBe(1);
  expect(
    computeIncrease('skillgraph_request_duration_seconds_bucket{le="+Inf",route="metrics"}'),
  ).toBe(3);
  expect(computeIncrease('skillgraph_errors_total{code="FORBIDDEN"}')).toBe(1);
  expect(after).not.toContain(admin.tenant);
});
