import { beforeAll, expect, test, vi } from 'vitest';
import { REQUESTS } from '../../bench/proposals/requests.mjs';
import {
  generateSyntheticRuns,
  PERSONAL_DATA_PATTERN,
  scoreProposals,
} from '../../bench/proposals/synthetic-runs.mjs';
import { parseServerConfig } from '../../src/platform/config.ts';
import { CooperativeScheduler } from '../../src/platform/cooperative-scheduler.ts';
import { clusterRuns } from '../../src/proposals/promotion/cluster-runs.ts';
import { ProposalService } from '../../src/proposals/proposal-service.ts';
import { purgeRuns } from '../../src/runs/retention.ts';
import { BackgroundJobs } from '../../src/server/background-jobs.ts';
import { UsageCounter } from '../../src/usage/usage-counter.ts';
import { useServer } from '../support/server.ts';
import {
  approveTestProposal,
  fetchProposalQueue,
  fetchTestProposal,
  rejectTestProposal,
  startRunWithClient,
} from './support.ts';

vi.stubEnv('SKILLGRAPH_EMBEDDING_MODEL', '');
const server = useServer();
const REFUND_REQUEST = REQUESTS[0];
const buildRefundRun = (index) => ({
  message: REFUND_REQUEST.phrasings[index]
    .replace('{n}', `${4_000 + index}`)
    .replace('{p}', 'Alice Novak'),
  toolSequence: ['load-skill', ...REFUND_REQUEST.tools],
});

beforeAll(
  () => vi.waitUntil(() => server.app.search.embedTexts(['ready']), { timeout: 120_000 }),
  120_000,
);

async function recordRuns(admin, runs, agent = '/agents/support') {
  const recordRun = async ({ message, toolSequence, outcome = 'SUCCESS' }) => {
    const run = await startRunWithClient(admin, { agent, message });
    await run.executeQuery(
      'mutation ($outcome: RunOutcome!, $toolSequence: [String!]) { finishRun(outcome: $outcome, toolSequence: $toolSequence) { id } }',
      { outcome, toolSequence },
    );
    return run.id;
  };
  const ids = [];
  for (let start = 0; start < runs.length; start += 50) {
    ids.push(...(await Promise.all(runs.slice(start, start + 50).map(recordRun))));
  }
  return ids;
}

async function runPromotion(admin) {
  const { promoteRuns } = await admin.executeQuery(
    'mutation { promoteRuns { groups covered alreadyProposed semantic proposals { id content evidence { runId } } } }',
  );
  return promoteRuns;
}

async function seedRefundRuns(count = 5) {
  const admin = await server.createTenant();
  const agent = await admin.createAgent('/agents/support');
  await recordRuns(
    admin,
    Array.from({ length: count }, (_, index) => buildRefundRun(index)),
  );
  return { admin, agent };
}

test('proposes each pattern of a synthetic history once, and nothing else', async () => {
  const admin = await server.createTenant();
  await admin.createAgent('/agents/support');
  const { runs, patterns } = generateSyntheticRuns({ count: 250, seed: 1 });
  const ids = await recordRuns(admin, runs);
  const { proposals, semantic } = await runPromotion(admin);
  const evidenceRuns = proposals.map(({ evidence }) =>
    evidence.map(({ runId }) => runs[ids.indexOf(runId)]),
  );

  expect(runs.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['failed', 'four']));
  expect(semantic).toBe(true);
  const { recall, precision } = scoreProposals(evidenceRuns, patterns);
  expect(recall).toBeGreaterThanOrEqual(0.9);
  expect(precision).toBeGreaterThanOrEqual(0.9);
  expect(evidenceRuns.flat().filter(({ kind }) => kind === 'failed')).toEqual([]);
  // Two related requests of four runs each can form one cluster, but neither forms one alone.
  const fourRunRequests = runs.filter(({ kind }) => kind === 'four').map(({ request }) => request);
  expect(scoreProposals(evidenceRuns, [...new Set(fourRunRequests)]).recall).toBe(0);
  for (const { content } of proposals) expect(content).not.toMatch(PERSONAL_DATA_PATTERN);

  expect(await runPromotion(admin)).toMatchObject({
    proposals: [],
    alreadyProposed: proposals.length,
  });
  expect(
    (await admin.executeQuery('{ skills(under: "/library") { totalCount } }')).skills.totalCount,
  ).toBe(0);
});

test('mean recall and precision over several synthetic histories are at least 0.9', async () => {
  const embedTexts = (texts) => server.app.search.embedTexts(texts);
  const scores = [];
  for (const seed of [101, 102, 103, 104]) {
    const { runs, patterns } = generateSyntheticRuns({ count: 300, seed });
    const successfulRuns = runs
      .filter(({ outcome }) => outcome === 'SUCCESS')
      .map((run) => ({ ...run, tools: run.toolSequence }));
    const { clusters } = await clusterRuns(successfulRuns, {
      minClusterSize: 5,
      embedTexts,
      scheduler: new CooperativeScheduler(),
    });
    scores.push(scoreProposals(clusters, patterns));
  }
  for (const measure of ['recall', 'precision']) {
    const mean = scores.reduce((sum, result) => sum + result[measure], 0) / scores.length;
    expect(mean, measure).toBeGreaterThanOrEqual(0.9);
  }
});

test('four runs and failed runs propose nothing; a fifth does, for the agents that ran them', async () => {
  const { admin, agent } = await seedRefundRuns(4);
  await recordRuns(
    admin,
    [4, 5, 0, 1, 2].map((index) => ({ ...buildRefundRun(index), outcome: 'FAILURE' })),
  );
  expect((await runPromotion(admin)).proposals).toEqual([]);

  const [billingAgent, otherAgent] = [
    await admin.createAgent('/agents/billing'),
    await admin.createAgent('/agents/other'),
  ];
  await recordRuns(admin, [buildRefundRun(4)], '/agents/billing');
  const [{ id }] = (await runPromotion(admin)).proposals;
  const { name, content, origin, author, evidence } = await fetchTestProposal(admin, id);
  expect({ origin, author, runs: evidence.length }).toEqual({
    origin: 'PROMOTED',
    author: 'promotion',
    runs: 5,
  });
  expect(content).toMatch(/trigger: .*refund/);
  expect(content).toContain('tools_preferred:\n  - find_order\n  - get_payment\n');
  expect(content).toContain('1. Call `find_order`.\n2. Call `get_payment`.\n');

  const reviewer = await admin.createUser('rae', { roles: ['reviewer'] });
  expect((await fetchTestProposal(reviewer, id)).evidence).toEqual([]);
  await admin.createRole('library', [{ path: '/library/**', operations: ['read', 'approve'] }]);
  expect(
    await fetchTestProposal(await admin.createUser('lee', { roles: ['library'] }), id),
  ).toBeNull();
  expect(await fetchTestProposal(agent, id)).toBeNull();

  await approveTestProposal(reviewer, id);
  const loads = await Promise.all(
    [agent, billingAgent, otherAgent].map((client) => client.loadSkill(name)),
  );
  expect(loads.map(({ success }) => success)).toEqual([true, true, false]);
});

test('a rejected cluster is not proposed again, even from new runs once the old ones are purged', async () => {
  const { admin } = await seedRefundRuns();
  await rejectTestProposal(admin, (await runPromotion(admin)).proposals[0].id);
  await purgeRuns(server.app.database, admin.tenant, Date.now() + 1_000);
  await recordRuns(admin, [1, 2, 3, 4, 5].map(buildRefundRun));
  expect(await runPromotion(admin)).toMatchObject({ groups: 1, alreadyProposed: 1, proposals: [] });
});

test('a cluster is skipped when a skill covers it, and not for a skill on a related topic', async () => {
  const [coveredFixture, relatedFixture] = [await seedRefundRuns(), await seedRefundRuns()];
  await coveredFixture.admin.createSkill('/skills/refunds', {
    description: 'Refund an order when a customer asks for their money back',
  });
  await relatedFixture.admin.createSkill('/skills/late', {
    description: 'Track an order when a customer says that their parcel is late',
  });
  expect(await runPromotion(coveredFixture.admin)).toMatchObject({ covered: 1, proposals: [] });
  expect((await runPromotion(relatedFixture.admin)).proposals).toHaveLength(1);
});

test('one of several servers acquires the lease, and concurrent jobs propose once', async () => {
  const services = [1, 2, 3].map(() => new ProposalService(server.app));
  const [scheduledAdmin, manualAdmin] = [
    (await seedRefundRuns()).admin,
    (await seedRefundRuns()).admin,
  ];
  const reports = await Promise.all(
    services.map((service) => service.runPromotionWithLease(scheduledAdmin.tenant, 60_000)),
  );
  expect(reports.filter(Boolean)).toHaveLength(1);
  await Promise.all(
    services.map(async (service) => service.runPromotion(await manualAdmin.authenticateCaller())),
  );
  for (const admin of [scheduledAdmin, manualAdmin]) {
    expect((await fetchProposalQueue(admin)).totalCount).toBe(1);
  }
});

test('after a timeout, the next call returns the report of the same job', async () => {
  const { admin } = await seedRefundRuns();
  const promoteWithin = async (seconds) =>
    (
      await admin.executeQuery(
        `mutation { report: promoteRunsWithin(seconds: ${seconds}) { proposals { name } } }`,
      )
    ).report;
  expect(await promoteWithin(0)).toBeNull();
  expect((await promoteWithin(60)).proposals).toHaveLength(1);
  expect((await promoteWithin(60)).proposals).toHaveLength(0);
});

test('the schedule starts the job, and an invalid schedule is rejected', async () => {
  expect(() => parseServerConfig({ SKILLGRAPH_PROMOTION_SCHEDULE: 'nightly' })).toThrow(
    /SKILLGRAPH_PROMOTION_SCHEDULE/,
  );
  const proposals = new ProposalService(server.app);
  const config = parseServerConfig({ SKILLGRAPH_PROMOTION_SCHEDULE: '* * * * * *' });
  const usageCounter = new UsageCounter(async () => {});
  const jobs = new BackgroundJobs({ ...server.app, config, usageCounter, proposals });
  // The real job would visit the tenants of every other test.
  const job = vi.spyOn(proposals, 'promoteEveryTenant').mockResolvedValue();
  jobs.start();
  await vi.waitUntil(() => job.mock.calls.length > 0, { timeout: 20_000 });
  await jobs.stop();
  expect(job.mock.calls[0][0]).toBeGreaterThan(0);
});

test('without a model, runs are clustered by their terms, and only with the same tools', async () => {
  const runs = Array.from({ length: 600 }, (_, index) => ({
    message: `${['resend the invoice', 'please resend invoice again', 'cancel the plan'][index % 3]} ${index}`,
    tools: index < 300 ? ['a', 'b'] : ['c', 'd'],
  }));
  const { clusters, usesEmbeddings } = await clusterRuns(runs, {
    minClusterSize: 5,
    scheduler: new CooperativeScheduler(),
  });
  expect([usesEmbeddings, clusters.map(({ length }) => length)]).toEqual([
    false,
    [200, 200, 100, 100],
  ]);
});
