import { beforeAll, describe, expect, it, vi } from 'vitest';
import { useServer } from '../support/server.ts';
import {
  createReadOnlyUser,
  EDGE_CASE_TEXTS,
  fetchMatchedSkillNames,
  fetchSearchHitNames,
  fetchSearchStatus,
  fetchSkillMatches,
  SUPPORT_SKILLS,
  seedFillerSkills,
  seedNodes,
  seedSupportSkills,
  updateLatestSkillVersion,
} from './support.ts';

// The default model, which is downloaded if it is not in the cache.
vi.stubEnv('SKILLGRAPH_EMBEDDING_MODEL', '');
const server = useServer();
const EMBEDDING_WAIT_OPTIONS = { timeout: 100_000 };
let admin;
let agent;

function waitForEmbeddings(client) {
  const expectedStatus = { semantic: true, reason: null, pendingEmbeddings: 0 };
  return vi.waitFor(
    async () => expect(await fetchSearchStatus(client)).toMatchObject(expectedStatus),
    EMBEDDING_WAIT_OPTIONS,
  );
}

beforeAll(async () => {
  admin = await server.createTenant();
  await seedSupportSkills(admin);
  await seedFillerSkills(admin);
  agent = await admin.createAgent('/agents/desk', { skills: ['/desk'] });
  await waitForEmbeddings(admin);
});

const PARAPHRASES = [
  ['my parcel is late', 'shipping-delay'],
  ['I want my money back', 'refund-reply'],
  ['I cannot log in anymore', 'password-reset'],
];

describe('semantic search', () => {
  it.each(PARAPHRASES)('finds %j, which shares no word with %s', async (query, name) => {
    expect(await fetchSearchHitNames(admin, query, { mode: 'FULLTEXT' })).not.toContain(name);
    expect((await fetchSearchHitNames(admin, query, { mode: 'SEMANTIC' }))[0]).toBe(name);
    expect((await fetchSearchHitNames(admin, query))[0]).toBe(name);
  });

  it('accepts edge-case and long queries', async () => {
    for (const text of EDGE_CASE_TEXTS) {
      expect(await fetchSearchHitNames(admin, text, { mode: 'SEMANTIC' })).toEqual([]);
      expect(await fetchMatchedSkillNames(agent, text)).toEqual([]);
    }
    const longQuery = 'Please speed up this slow database query. '.repeat(2_500);
    expect((await fetchSearchHitNames(admin, longQuery))[0]).toBe('sql-tuning');
    expect(await fetchMatchedSkillNames(agent, longQuery)).toEqual(['sql-tuning']);
  });

  it('reflects an edit immediately', async () => {
    await admin.createSkill('/more/one', { description: 'Bake sourdough bread' });
    expect(
      await fetchSearchHitNames(admin, 'making a loaf', { mode: 'SEMANTIC', first: 1 }),
    ).toEqual(['one']);
    await updateLatestSkillVersion(admin, '/more/one', {
      properties: { description: 'Tune a violin' },
    });
    expect(await fetchSearchHitNames(admin, 'making a loaf', { mode: 'SEMANTIC' })).not.toContain(
      'one',
    );
    expect(
      await fetchSearchHitNames(admin, 'fiddle strings', { mode: 'SEMANTIC', first: 1 }),
    ).toEqual(['one']);
  });

  it('matches no hidden skill or hidden field', async () => {
    await admin.createSkill('/more/two', { description: 'Treat a dog that has fleas' });
    const query = ['my puppy keeps scratching', { mode: 'SEMANTIC' }];
    expect(await fetchSearchHitNames(admin, ...query)).toContain('two');
    const restrictedUser = await createReadOnlyUser(admin, 'masked', {
      path: '/more/**',
      except_fields: ['description'],
    });
    expect(await fetchSearchHitNames(restrictedUser, ...query)).not.toContain('two');
    expect(
      await fetchSearchHitNames(
        await createReadOnlyUser(admin, 'desk', { path: '/desk/**' }),
        ...query,
      ),
    ).not.toContain('two');
  });
});

describe('matching', () => {
  it.each(PARAPHRASES)('%j selects %s', async (message, name) => {
    expect((await fetchMatchedSkillNames(agent, message))[0]).toBe(name);
  });

  it.each([
    'what is the capital of Peru',
    'tell me a joke',
    'hello',
    'how tall do sunflowers grow',
  ])('selects no skill for %j', async (message) =>
    expect(await fetchMatchedSkillNames(agent, message)).toEqual([]),
  );

  it('scores a grant identically in a small library and a larger one', async () => {
    const smallTenantAdmin = await server.createTenant();
    await seedSupportSkills(smallTenantAdmin);
    const smallTenantAgent = await smallTenantAdmin.createAgent('/agents/desk', {
      skills: ['/desk'],
    });
    const request = ['the delivery of my order is delayed', { threshold: 0 }];
    const scores = await fetchSkillMatches(smallTenantAgent, ...request);
    expect(scores.length).toBeGreaterThan(1);
    expect(await fetchSkillMatches(agent, ...request)).toEqual(scores);
  });

  it('finds the skill in a grant that exceeds the candidate limits', async () => {
    const largeGrantAgent = await admin.createAgent('/agents/wide', {
      skills: ['/filler', '/desk'],
    });
    expect(await fetchMatchedSkillNames(largeGrantAgent, 'my parcel is late')).toEqual([
      'shipping-delay',
    ]);
    expect(await fetchMatchedSkillNames(largeGrantAgent, 'tell me a joke')).toEqual([]);
  });

  it('applies the match_threshold of an agent', async () => {
    const strictAgent = await admin.createAgent('/agents/strict', {
      skills: ['/desk'],
      match_threshold: 0.99,
    });
    expect(await fetchMatchedSkillNames(strictAgent, 'my parcel is late')).toEqual([]);
  });

  it('takes the surface into account, and omits skills that a model may not invoke', async () => {
    await seedNodes(admin, [
      [
        '/own/pipeline',
        { description: 'Summarise', trigger: 'The user is on the deal pipeline board' },
      ],
      ['/own/manual', { description: 'The deal pipeline board', 'disable-model-invocation': true }],
    ]);
    const seller = await admin.createAgent('/agents/seller', { skills: ['/own'] });
    expect(await fetchMatchedSkillNames(seller, 'what should I look at?')).toEqual([]);
    expect(
      await fetchMatchedSkillNames(seller, 'what should I look at?', { surface: 'deal-pipeline' }),
    ).toEqual(['pipeline']);
  });
});

it('similar skills are near-duplicates of a skill or of a draft', async () => {
  const [, description, body] = SUPPORT_SKILLS[1];
  await admin.createSkill('/more/money-back', {
    description: 'Reply to customers requesting a refund.',
  });
  await admin.createSkill('/more/clone', { description: 'Ask about a refund', body });
  const { skill } = await admin.executeQuery(
    '{ skill(path: "/desk/refund-reply") { similar { skill { name } } } }',
  );
  expect(skill.similar.map((hit) => hit.skill.name).sort()).toEqual(['clone', 'money-back']);

  const draft = { name: 'refund-reply', properties: { description }, body };
  const [duplicate] = await server.app.search.findSimilarSkills(
    await admin.authenticateCaller(),
    draft,
  );
  expect(duplicate).toMatchObject({ score: 1, skill: { path: '/desk/refund-reply' } });
});

it('passages are ranked by terms and by embeddings', async () => {
  const handbook =
    '# Leave\n\nStaff get 25 days of paid vacation.\n\n# Hardware\n\nLaptops are replaced after three years.';
  await seedNodes(
    admin,
    [
      ['/buckets/hr/handbook', {}, handbook],
      ['/buckets/hr/empty', {}],
    ],
    'raisin:Document',
  );
  const caller = await admin.authenticateCaller();
  const documents = (await caller.listVisibleNodes()).filter(
    ({ nodeType }) => nodeType === 'raisin:Document',
  );
  const findTopPassage = async (query) =>
    (await server.app.search.searchPassages(caller, documents, query))[0];
  expect(await findTopPassage('laptop')).toMatchObject({
    score: 1,
    document: { path: '/buckets/hr/handbook' },
  });
  expect((await findTopPassage('when do I receive a new computer')).text).toContain('Laptops');
  expect((await findTopPassage('holiday allowance')).text).toContain('vacation');
});

it('any texts can be embedded and compared', async () => {
  const texts = ['my parcel is late', 'the package has not arrived', 'a recipe for soup'];
  const { vectors, computeSimilarity } = await server.app.search.embedTexts(texts);
  expect(computeSimilarity(vectors[0], vectors[1])).toBeGreaterThan(0.5);
  expect(computeSimilarity(vectors[0], vectors[2])).toBeLessThan(0.2);
});
