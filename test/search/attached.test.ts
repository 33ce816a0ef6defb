import { beforeAll, expect, test, vi } from 'vitest';
import { computeTextDigest } from '../../src/search/embedding/vector-store.ts';
import { buildEmbeddingText } from '../../src/search/skill-text.ts';
import { buildAttachedSkillFile, getNames, startTestRun } from '../runs/support.ts';
import { useServer } from '../support/server.ts';
import { fetchSearchStatus, seedFillerSkills } from './support.ts';

// The default model, which is downloaded if it is not in the cache.
vi.stubEnv('SKILLGRAPH_EMBEDDING_MODEL', '');
const server = useServer();
let admin;

beforeAll(async () => {
  admin = await server.createTenant();
  await seedFillerSkills(admin, 70);
  await vi.waitFor(
    async () =>
      expect(await fetchSearchStatus(admin)).toMatchObject({
        semantic: true,
        pendingEmbeddings: 0,
      }),
    { timeout: 100_000 },
  );
});

async function countEmbeddings(name, description) {
  const [{ count }] = await server.app.database.runStatement(
    {
      text: `MATCH (embedding:Embedding)
        WHERE embedding.key STARTS WITH $tenant AND embedding.key ENDS WITH $digest
        RETURN count(embedding) AS count`,
    },
    {
      tenant: admin.tenant,
      digest: computeTextDigest(buildEmbeddingText({ name, properties: { description } })),
    },
  );
  return count;
}

test('the embedding of an attached skill is not stored', async () => {
  const agent = await admin.createAgent('/agents/embedding');
  const run = await startTestRun(agent, { skills: [buildAttachedSkillFile('payroll')] });
  expect(getNames(await run.callTool('search-skills', { query: 'payroll' }))).toEqual(['payroll']);
  expect(await countEmbeddings('f0', 'Lot 0')).toBe(1);
  expect(await countEmbeddings('payroll', 'About payroll')).toBe(0);
});

test('an attached skill is selected by the words of its body in a grant of over 64', async () => {
  const agent = await admin.createAgent('/agents/large', {
    skills: ['/filler'],
    skill_selection: 'auto',
    max_auto_skills: 100,
  });
  const body = 'Zorblax quintor flimber. '.repeat(5);
  // The message's embedding is more similar to every stored skill than to the attached one.
  const message = 'f1 lot 12: zorblax quintor flimber';
  const run = await startTestRun(agent, {
    skills: [buildAttachedSkillFile('payroll', '', body)],
    message,
  });
  expect(getNames(run.skills)).toContain('payroll');
});

test('skill_manage treats an attached skill as absent from the library', async () => {
  const agent = await admin.createAgent('/agents/author', { manage_skills: true });
  const file = buildAttachedSkillFile('payroll');
  const run = await startTestRun(agent, { skills: [file] });
  const patch = { action: 'patch', name: 'payroll', old_string: 'Body', new_string: 'Text' };
  expect(await run.callTool('skill_manage', patch)).toMatchObject({
    success: false,
    reason: 'not_found',
  });

  const { id } = await run.callTool('skill_manage', {
    action: 'create',
    name: 'payroll',
    content: file.text,
  });
  const { approveProposal } = await admin.executeQuery(
    'mutation ($id: ID!) { approveProposal(id: $id) { status } }',
    { id },
  );
  expect(approveProposal.status).toBe('APPROVED');
});
