// How long a proposal takes in a large library, and how promotion grows with the number of runs.
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from './harness/index.mjs';
import { generateSyntheticRuns, scoreProposals } from './proposals/synthetic-runs.mjs';
import { seedRuns } from './runs/seed.mjs';

// `--runs 10000,100000` measures both of the targets, which takes about seven minutes.
const options = bench.parseOptions({ skills: 4000, proposals: 60, runs: '10000', seed: 7 });

const PROPOSE = `mutation ($input: ProposeChangeInput!) {
  proposeChange(input: $input) { id findings { message } diff { patch } reach { path } }
}`;
const PROPOSE_AND_COMPARE = PROPOSE.replace('reach', 'duplicates { score skill { path } } reach');
const LOAD = 'mutation { loadSkill(name: "greeting") { success } }';

const database = await bench.startDatabase();
const server = await bench.startServer({ env: database.env });
await bench.waitForEmbeddingModel(server);

const promotions = [];
for (const count of options.runs.split(',').map(Number))
  promotions.push(await benchmarkPromotion(count));
const proposals = options.proposals > 0 ? await benchmarkProposals() : [];

bench.printMachine();
bench.printTable(`A proposal in a library of ${options.skills} (target: under 100 ms)`, proposals);
bench.printTable(
  'Promotion of synthetic runs (targets: 10,000 in 60 s; 100,000 in 12 times that and 700 MB)',
  promotions,
);

/** Creates an agent with one skill in `tenant`, and returns its id and its caller. */
async function createTenantAgent(tenant) {
  const { createAgent, createToken } = await server.executeQuery(
    `mutation ($skill: JSON, $agent: JSON) {
      createSkill(path: "/skills/greeting", input: { properties: $skill, body: "Say hello." }) { id }
      createAgent(path: "/agents/bench", input: { properties: $agent }) { id }
      createToken(input: { agent: "/agents/bench" }) { secret }
    }`,
    { skill: { description: 'Greet a visitor' }, agent: { manage_skills: true } },
    { tenant },
  );
  return { agentId: createAgent.id, agentCaller: { tenant, token: createToken.secret } };
}

async function benchmarkProposals() {
  bench.logProgress(`importing and embedding ${options.skills} skills`);
  const skills = options.corpus
    ? bench.readCorpusSkills(options.corpus).slice(0, options.skills)
    : [...bench.generateSkills(options.skills)];
  await server.runCli(['import', bench.writeSkills(skills), '--to', '/library']);
  await bench.waitForEmbeddings(server);
  const { agentCaller } = await createTenantAgent('default');

  let proposalCount = 0;
  const rows = [];
  for (const [operation, query, caller] of [
    ['an agent proposes: findings, diff, reach', PROPOSE, agentCaller],
    ['an admin proposes: those, and duplicates', PROPOSE_AND_COMPARE, {}],
  ]) {
    const durations = [];
    for (let index = -10; index < options.proposals; index++) {
      const name = `proposed-${++proposalCount}`;
      const { text } = skills[(proposalCount * 37) % skills.length];
      const body = text.slice(text.indexOf('\n---', 3) + 4);
      const content = `---\nname: ${name}\ndescription: A copy, number ${proposalCount}\n---${body}`;
      const input = { action: 'CREATE', name, content };
      const { ms, result } = await bench.timeOnce(() =>
        server.executeQuery(query, { input }, caller),
      );
      if (index >= 0) durations.push(ms);
      const { id } = result.proposeChange;
      await server.executeQuery(
        `mutation { rejectProposal(id: "${id}", reason: "measured") { id } }`,
      );
    }
    rows.push({
      operation,
      'median ms': bench.computeMedian(durations),
      'p95 ms': bench.computeQuantile(durations, 0.95),
    });
  }
  return rows;
}

async function benchmarkPromotion(count) {
  bench.logProgress(`promoting ${count} runs`);
  const tenant = `runs-${count}`;
  await server.runCli(['tenant', 'create', tenant]);
  const { agentId, agentCaller } = await createTenantAgent(tenant);
  const { runs, patterns } = generateSyntheticRuns({ count, seed: options.seed });
  const successfulRuns = runs.filter(({ outcome }) => outcome === 'SUCCESS');
  const agentPath = '/agents/bench';
  await seedRuns(
    database.env,
    tenant,
    successfulRuns.map((run) => ({ ...run, agentId, agentPath })),
  );

  const loadDurations = [];
  let [peakMb, isFinished] = [0, false];
  const loadLoop = (async () => {
    while (!isFinished) {
      const { ms, result } = await bench.timeOnce(() => server.executeQuery(LOAD, {}, agentCaller));
      if (!result.loadSkill.success) throw new Error('a load failed during promotion');
      loadDurations.push(ms);
      peakMb = Math.max(peakMb, bench.readRssMb(server.pid));
      await sleep(20);
    }
  })();
  const initialCpuMs = bench.readCpuMs(server.pid);
  const { ms } = await bench.timeOnce(() => server.runCli(['--tenant', tenant, 'promote']));
  const cpuMs = bench.readCpuMs(server.pid) - initialCpuMs;
  isFinished = true;
  await loadLoop;

  const { proposals } = await server.executeQuery(
    '{ proposals(first: 500) { nodes { evidence { message tools } } } }',
    {},
    { tenant },
  );
  const runsByText = new Map(
    successfulRuns.map((run) => [`${run.message}${run.toolSequence}`, run]),
  );
  const evidenceRuns = proposals.nodes.map(({ evidence }) =>
    evidence.map(({ message, tools }) => runsByText.get(`${message}${tools}`)),
  );
  const { recall, precision } = scoreProposals(evidenceRuns, patterns);
  return {
    runs: count,
    seconds: ms / 1000,
    'server CPU s': cpuMs / 1000,
    'server MB': peakMb,
    'load median ms': bench.computeMedian(loadDurations),
    'load p99 ms': bench.computeQuantile(loadDurations, 0.99),
    'recall %': 100 * recall,
    'precision %': 100 * precision,
  };
}
