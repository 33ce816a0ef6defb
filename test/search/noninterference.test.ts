import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { DocumentFrequencyEstimator } from '../../src/search/fulltext/document-frequency.ts';
import { retrieveFulltextHits } from '../../src/search/fulltext/fulltext-retrieval.ts';
import { parseQuery } from '../../src/search/parse-query.ts';
import { TermSequenceCache } from '../../src/search/ranking/term-sequence-cache.ts';
import { SearchScope } from '../../src/search/search-scope.ts';
import { startTestRun } from '../runs/support.ts';
import { useServer } from '../support/server.ts';
import {
  createReadOnlyUser,
  fetchSearchHits,
  fetchSearchStatus,
  fetchSkillMatches,
  seedNodes,
} from './support.ts';

const server = useServer();
/** Exceeds every candidate limit, so that retrieval determines which skills are scored. */
const VISIBLE_COUNT = 130;
const HIDDEN_COUNT = 200;
const VOCABULARY = Array.from({ length: 60 }, (_, index) => `term${index}x`);

const createText = (vocabulary, minLength, maxLength) =>
  fc
    .array(fc.constantFrom(...vocabulary), { minLength, maxLength, size: 'max' })
    .map((words) => words.join(' '));

async function sampleSkills(parentPath, count, vocabulary, seed) {
  const texts = fc.tuple(createText(vocabulary, 2, 6), createText(vocabulary, 5, 40));
  const samples = await fc.sample(texts, { numRuns: count, seed, unbiased: true });
  return samples.map(([description, body], index) => [
    `${parentPath}/s${index}`,
    { description },
    body,
  ]);
}

const VISIBLE_SKILLS = await sampleSkills('/open', VISIBLE_COUNT, VOCABULARY, 1);
// A third of the vocabulary becomes frequent, which changes every statistic of the index.
const HIDDEN_SKILLS = await sampleSkills('/secret', HIDDEN_COUNT, VOCABULARY.slice(0, 20), 2);

async function createTenant(skills, permission) {
  const admin = await server.createTenant();
  await seedNodes(admin, skills);
  await admin.createRole('agent', [{ operations: ['read'], ...permission }]);
  const properties = { skills: ['/open'], roles: ['agent'], match_threshold: 0.2 };
  return {
    admin,
    user: await createReadOnlyUser(admin, 'user', permission),
    agent: await admin.createAgent('/agents/a', { ...properties, skill_selection: 'both' }),
  };
}

async function collectResults({ user, agent }, query, skillIndex) {
  const among = VISIBLE_SKILLS.map(([path]) => path);
  const { skill } = await user.executeQuery(
    'query ($path: String!) { skill(path: $path) { similar { score skill { path } } } }',
    { path: among[skillIndex] },
  );
  const run = await startTestRun(agent, { message: query });
  return {
    userHits: await fetchSearchHits(user, query, { first: 20 }),
    prefixHits: await fetchSearchHits(user, query.slice(0, -1), { prefix: true, under: '/open' }),
    agentHits: await fetchSearchHits(agent, query),
    toolHits: await run.callTool('search-skills', { query }),
    userMatches: await fetchSkillMatches(user, query, { among, threshold: 0 }),
    agentMatches: await fetchSkillMatches(agent, query, { threshold: 0 }),
    prompt: run.prompt,
    similar: skill.similar,
    status: await fetchSearchStatus(user),
  };
}

async function expectEqualResults(baseline, variant) {
  const inputs = [createText(VOCABULARY, 1, 8), fc.nat(VISIBLE_COUNT - 1)];
  await fc.assert(
    fc.property(...inputs, async (query, skillIndex) => {
      const [expected, actual] = await Promise.all(
        [baseline, variant].map((tenant) => collectResults(tenant, query, skillIndex)),
      );
      expect(expected.userHits).not.toEqual([]);
      expect(expected.agentMatches).not.toEqual([]);
      expect(actual).toEqual(expected);
    }),
    { seed: 14, numRuns: 12, endOnFailure: true },
  );
}

describe('with hidden skills', () => {
  let baseline;
  let variant;
  beforeAll(async () => {
    const permission = { path: '/open/**' };
    baseline = await createTenant(VISIBLE_SKILLS, permission);
    variant = await createTenant([...VISIBLE_SKILLS, ...HIDDEN_SKILLS], permission);
  });

  test('no result of a caller changes', () => expectEqualResults(baseline, variant));

  test('an admin gets the same matches for an agent as the agent does', async () => {
    const message = 'term1x term25x term40x';
    const expected = await fetchSkillMatches(variant.agent, message, { threshold: 0 });
    expect(
      await fetchSkillMatches(variant.admin, message, { agent: '/agents/a', threshold: 0 }),
    ).toEqual(expected);
  });

  test('above maxScannedSkills, the hits of the index are scored from readable skills', async () => {
    const retrieveScores = async ({ user }, maxScannedSkills) => {
      const caller = await user.authenticateCaller();
      const termSequenceCache = new TermSequenceCache();
      const scores = await retrieveFulltextHits(
        {
          caller,
          termSequenceCache,
          frequencyEstimator: new DocumentFrequencyEstimator(termSequenceCache),
        },
        await SearchScope.loadReadableSkills(caller),
        parseQuery('term1x term25x term40x'),
        { count: 30, maxScannedSkills },
      );
      return Array.from(scores, ([skill, score]) => [skill.path, score]);
    };
    const expected = await retrieveScores(baseline, VISIBLE_COUNT);
    expect(expected).toHaveLength(30);
    expect(await retrieveScores(variant, VISIBLE_COUNT - 1)).toEqual(expected);
  });
});

test('hidden fields change no result of a caller', async () => {
  const permission = { path: '/**', except_fields: ['body', 'trigger'] };
  const withOtherHiddenFields = VISIBLE_SKILLS.map(([path, properties], index) => {
    const [, { description: trigger }, body] = HIDDEN_SKILLS[index];
    return [path, { ...properties, trigger }, body];
  });
  await expectEqualResults(
    await createTenant(VISIBLE_SKILLS, permission),
    await createTenant(withOtherHiddenFields, permission),
  );
});
