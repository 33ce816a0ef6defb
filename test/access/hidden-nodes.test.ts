import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { schema } from '../../src/server/graphql/schema.ts';
import {
  buildSkillFixture,
  createCallerClient,
  SHARED_WORD,
  seedScenario,
} from '../scenarios/fixture.ts';
import { useServer } from '../support/server.ts';
import { generateSchemaOperations } from './schema-operations.ts';

const { common, hidden } = parse(readFileSync(new URL('hidden.yaml', import.meta.url), 'utf8'));
const server = useServer();

const UNWRITABLE_PATHS = ['/closed', '/closed/secret'];
const HIDDEN_SKILL_PATHS = [
  '/open/secret',
  '/open/vault',
  '/open/secret-deleted',
  ...UNWRITABLE_PATHS,
];
const HIDDEN_PATHS = [
  ...HIDDEN_SKILL_PATHS,
  '/open/secret-agent',
  '/open/secret-bundle',
  '/open/secret-flow',
];
const HIDDEN_NAMES = ['secret', 'secret-global', '@kit'];
const TEXT = `${SHARED_WORD} secret ${buildSkillFixture('/open/secret').words.description}`;
const SKILL_MD = `---\nname: secret\ndescription: ${TEXT}\n---\nText`;

/** Arguments that cannot name a node. Other string arguments get every hidden path and name. */
const VALUES_BY_ARGUMENT = {
  ...Object.fromEntries(
    `after label reason note email description surface toolName toolSequence expiresAt expiresIn
     oldString newString filePath text base64 actor action origin tools servers`
      .split(/\s+/)
      .map((name) => [name, { defaults: ['text'] }]),
  ),
  workspace: { defaults: ['functions'] },
  nodeType: { defaults: ['raisin:Skill'] },
  body: { defaults: ['Text'], probes: ['Text'] },
  content: { defaults: [SKILL_MD], probes: [SKILL_MD] },
  query: { defaults: [TEXT] },
  message: { defaults: [TEXT], probes: [TEXT] },
  agent: { defaults: ['/open/agent'], probes: ['/open/agent', '/open/secret-agent'] },
  flow: { defaults: ['/open/flow'], probes: ['/open/flow', '/open/secret-flow'] },
  user: { defaults: ['limited'], probes: ['secret'] },
};

/** Creating a node at an occupied path fails by design, so these probe only unwritable paths. */
const CREATION_ARGUMENTS = [
  'createSkill.path',
  'createAgent.path',
  'createNode.path',
  'moveNode.to',
];
const VISIBLE_PATHS = ['/open/plain', '/open/agent', '/open/bundle', '/open/flow', '/open'];

const hiddenIds = [];

function createValueProvider(operation) {
  return (field, arg, scalar) => {
    if (scalar === 'Int' || scalar === 'Float') return { defaults: [1] };
    if (scalar === 'Boolean') return { defaults: [true] };
    if (scalar === 'ID') return { defaults: [hiddenIds[0]], probes: hiddenIds };
    if (scalar === 'JSON' && arg === 'skills') return { defaults: ['/open/secret'] };
    if (scalar === 'JSON')
      return { defaults: [{}], probes: [{ name: 'secret', description: TEXT }] };
    if (CREATION_ARGUMENTS.includes(`${field}.${arg}`))
      return { defaults: [UNWRITABLE_PATHS[1]], probes: UNWRITABLE_PATHS };
    if (VALUES_BY_ARGUMENT[arg]) return VALUES_BY_ARGUMENT[arg];
    if (['roles', 'inherits', 'groups'].includes(arg)) return { defaults: [], probes: ['secret'] };
    if (arg === 'id') return { defaults: ['step'], probes: ['other'] };
    if (/name$|Id$/i.test(arg)) return { defaults: ['plain'], probes: HIDDEN_NAMES };
    const visiblePaths = operation === 'query' ? VISIBLE_PATHS : [];
    const names = ['path', 'under'].includes(arg) ? [] : HIDDEN_NAMES;
    return { defaults: ['/open/spare'], probes: [...HIDDEN_PATHS, ...names, ...visiblePaths] };
  };
}

/** Replaces the random values and timestamps in `response`. */
function normalizeResponse(response, tenant) {
  const text = JSON.stringify(response, (key, value) =>
    ['secret', 'token'].includes(key) && typeof value === 'string' ? 'SECRET' : value,
  );
  return JSON.parse(
    text
      .replaceAll(tenant, 'TENANT')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
      .replace(/"(id|runId|endCursor)":"[^"]{16,}"/g, '"$1":"ID"')
      .replace(/\b[0-9a-f]{20,24}\b/g, 'ID'),
  );
}

/** Creates records that refer to hidden nodes: a token, a run, usage, a proposal and a feed. */
async function seedHiddenActivity(admin) {
  const agent = await admin.issueToken({ agent: '/open/secret-agent' });
  const { startRun } = await agent.executeQuery(
    `mutation { startRun(input: { message: "${TEXT}" }) { id token } }`,
  );
  await admin.withToken(startRun.token).loadSkill('secret');
  const { proposeChange } = await agent.executeQuery(
    'mutation ($content: String) { proposeChange(input: { action: EDIT, name: "secret", content: $content }) { id } }',
    { content: `${SKILL_MD.replace('\n---\n', '\nsecret: true\n---\n')} more` },
  );
  const { publishFeed } = await admin.executeQuery(`mutation {
    deleteNode(path: "/open/secret-deleted") { count }
    publishFeed(input: { agent: "/open/secret-agent" }) { feed { id } }
  }`);
  hiddenIds.push(agent.tokenId, startRun.id, proposeChange.id, publishFeed.feed.id);
}

const tenants = [];
const CALLERS = [
  { user: 'limited' },
  { agent: '/open/agent' },
  { agent: '/open/agent', user: 'limited' },
];

beforeAll(async () => {
  tenants.push(await server.createTenant(), await server.createTenant());
  await Promise.all(tenants.map((admin) => seedScenario(admin, common)));
  await seedScenario(tenants[0], hidden);
  await seedHiddenActivity(tenants[0]);
  for (const admin of tenants) {
    await vi.waitUntil(
      async () =>
        !(await admin.executeQuery('{ searchStatus { pendingEmbeddings } }')).searchStatus
          .pendingEmbeddings,
      { timeout: 60_000 },
    );
  }
});

function postToEach(clients, query, variables) {
  return Promise.all(
    clients.map(async (client) =>
      normalizeResponse(await client.postGraphql(query, variables), client.tenant),
    ),
  );
}

test('the generated queries reach the hidden nodes, so an admin can distinguish the tenants', async () => {
  const differingFields = [];
  for (const { name, query, variables } of generateSchemaOperations(
    schema,
    'query',
    createValueProvider('query'),
  )) {
    for (const variableValues of variables) {
      const [withHidden, withoutHidden] = await postToEach(tenants, query, variableValues);
      if (JSON.stringify(withHidden) === JSON.stringify(withoutHidden)) continue;
      differingFields.push(name);
      break;
    }
  }
  expect(differingFields).toEqual(
    expect.arrayContaining(
      'node nodes skill skills agent agents flow bundle step deletedNodes searchSkills run runs proposal proposals feeds tokens users roles auditEvents'.split(
        ' ',
      ),
    ),
  );
});

describe.each(['query', 'mutation'])(
  'a hidden node and an absent one give the same response to each %s',
  (operation) => {
    // A user's mutations change the most, so they come last.
    test.each(CALLERS.toReversed())('for %j', async (caller) => {
      const clients = await Promise.all(tenants.map((admin) => createCallerClient(admin, caller)));
      const calls = generateSchemaOperations(schema, operation, createValueProvider(operation));
      const getSortRank = ({ name }) => Number(/^(finishRun|deleteNode)$/.test(name));
      for (const { name, query, variables } of calls.toSorted(
        (a, b) => getSortRank(a) - getSortRank(b),
      )) {
        const compareResponses = async (variableValues) => {
          const [withHidden, withoutHidden] = await postToEach(clients, query, variableValues);
          const call = `${name} ${JSON.stringify(variableValues)}`;
          expect.soft(withHidden, call).toEqual(withoutHidden);
          // The call must reach its resolver, and must not cause an internal error.
          const codes = withHidden.errors?.map(({ extensions }) => extensions.code) ?? [];
          expect.soft(withHidden.status, `${call} ${withHidden.errors?.[0].message}`).toBe(200);
          for (const code of ['INTERNAL', 'LIMIT_EXCEEDED'])
            expect.soft(codes, call).not.toContain(code);
        };
        if (operation === 'query') await Promise.all(variables.map(compareResponses));
        else for (const variableValues of variables) await compareResponses(variableValues);
      }
    });
  },
);
