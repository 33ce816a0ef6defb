// Starting runs, loading inside them, the cost of automatic selection, and reading their records.
import * as bench from './harness/index.mjs';
import { seedRuns } from './runs/seed.mjs';

const options = bench.parseOptions({ skills: 40, stored: 100_000, seconds: 5, warmup: 10 });
const { seconds } = options;

const START_RUN = `mutation ($message: String) {
  startRun(input: { message: $message }) { id token prompt tools { name } }
}`;
const LOAD = 'mutation ($name: String!) { loadSkill(name: $name) { success body } }';
const GET_NAME = 'query ($path: String!) { skill(path: $path) { name } }';
const GET_RUN_CONTEXT = `query ($id: ID) { run(id: $id) {
  status message
  turns { candidates { name score } listed { name version } excluded { name reason } }
  events { kind skill { name version } }
} }`;
const GET_USAGE = `query ($path: String!) {
  skill(path: $path) { usage { loads lastUsedAt agents { agent { path } loads } } }
  usageOverTime(skill: $path) { day loads }
}`;

function generateSkillsWithMessages() {
  const skills = bench.generateSkills(options.skills, { descriptionWords: 10 });
  return Array.from(skills, (skill) => ({ ...skill, message: skill.description }));
}

/** Returns corpus skills that a model may load, each with a relevant query as its `message`. */
function readSkillsWithMessages() {
  const queries = new Map(
    bench.readCorpusQueries(options.corpus).map((entry) => [entry.relevant[0], entry.query]),
  );
  return bench
    .readCorpusSkills(options.corpus)
    .filter(({ id, text }) => queries.has(id) && !text.includes('disable-model-invocation'))
    .slice(0, options.skills)
    .map((skill) => ({ ...skill, message: queries.get(skill.id) }));
}

const database = process.env.NEO4J_URI ? { env: process.env } : await bench.startDatabase();
const server = await bench.startServer({ env: database.env });
const skills = options.corpus ? readSkillsWithMessages() : generateSkillsWithMessages();
for (const skill of skills) {
  const path = `/library/${skill.directory}`;
  await bench.createSkill(server, path, skill.text);
  skill.name = (await server.executeQuery(GET_NAME, { path })).skill.name;
}
const createAgentToken = (name, properties) =>
  bench.createAgent(server, `/agents/${name}`, { skills: ['/library'], ...properties });
const indexToken = await createAgentToken('index', { max_index_chars: 12_000 });
const truncatedIndexToken = await createAgentToken('truncated', { max_index_skills: 20 });
const autoToken = await createAgentToken('auto', { skill_selection: 'auto' });
const isSemantic = await bench.waitForEmbeddings(server);

// No message is sent twice, so that no embedding is served from the cache.
let messageCount = 0;
const buildMessage = (index) => `${skills[index % skills.length].message} (${++messageCount})`;
const buildStartTarget = (token, count) => ({
  requests: bench
    .createRange(count)
    .map((index) => server.buildRequest(START_RUN, { message: buildMessage(index) }, { token })),
  expectedText: '"token":"sgr_',
});
const buildLoadTarget = (tokens) => ({
  requests: bench
    .createRange(1_000)
    .map((index) => [skills[index % skills.length].name, tokens[index % tokens.length]])
    .map(([name, token]) => server.buildRequest(LOAD, { name }, { token })),
  expectedText: '"success":true',
});
const measureLoad = (target, overrides) =>
  bench.runLoad({ ...target, seconds, pid: server.pid, ...overrides });
async function warmUpTarget(target, minSeconds = options.warmup) {
  await bench.warmUp(target, { minSeconds, maxSeconds: minSeconds + 4 });
}
const buildRow = (operation, { rate, median, p99, cpuMicros }, target) => ({
  operation,
  'requests/s': rate,
  'median ms': median,
  'p99 ms': p99,
  'server CPU µs': cpuMicros,
  target,
});

bench.logProgress('loads outside runs, then starts');
const outsideRunTarget = buildLoadTarget([indexToken]);
await warmUpTarget(outsideRunTarget, 4);
const beforeStarts = await measureLoad(outsideRunTarget, { seconds: 2 });
await warmUpTarget(buildStartTarget(indexToken, 1_000));
const indexStarts = await measureLoad(buildStartTarget(indexToken, 1_000));
const afterStarts = await measureLoad(outsideRunTarget, { seconds: 2 });

bench.logProgress('starts whose index is chosen by the message');
await bench.mapConcurrently(buildStartTarget(truncatedIndexToken, 100).requests, bench.sendRequest);
const truncatedIndexStarts = await measureLoad(buildStartTarget(truncatedIndexToken, 10_000));

bench.logProgress('loads inside runs');
const runs = await bench.mapConcurrently(bench.createRange(201), async (index) => {
  const { startRun } = await server.executeQuery(
    START_RUN,
    { message: buildMessage(index) },
    { token: indexToken },
  );
  return startRun;
});
const sampleRun = runs.pop();
const insideRunTarget = buildLoadTarget(runs.map(({ token }) => token));
await warmUpTarget(insideRunTarget);
const insideRunLoads = await measureLoad(insideRunTarget);

bench.logProgress('selection');
await bench.sendRequest(buildStartTarget(autoToken, 1).requests[0]);
await measureLoad(buildStartTarget(autoToken, 2_000), { connections: 1, seconds: 3 });
const withIndex = await measureLoad(buildStartTarget(indexToken, 5_000), { connections: 1 });
const withAuto = await measureLoad(buildStartTarget(autoToken, 5_000), { connections: 1 });
const responses = await bench.mapConcurrently(
  buildStartTarget(autoToken, skills.length).requests,
  bench.sendRequest,
);
const matchedCount = responses.filter((response) => response.includes('## Skill: ')).length;

bench.logProgress(`storing ${options.stored} more runs`);
const { agent } = await server.executeQuery('{ agent(path: "/agents/index") { id } }');
const finishedRuns = bench.createRange(options.stored).map((index) => ({
  agentId: agent.id,
  agentPath: '/agents/index',
  message: buildMessage(index),
  toolSequence: ['load-skill'],
  events: [{ kind: 'LOAD', skillName: skills[index % skills.length].name }],
}));
await seedRuns(database.env, 'default', finishedRuns);
for (const { name } of skills.slice(0, 10)) await server.executeQuery(LOAD, { name }, sampleRun);

async function timeQuery(operation, query, variables, isExpected, target = 'under 50 ms') {
  const { median, p99 } = await bench.timeRepeatedly(async () => {
    if (!isExpected(await server.executeQuery(query, variables)))
      throw new Error(`${operation} returned an unexpected result`);
  });
  return { operation, 'median ms': median, 'p99 ms': p99, target };
}
const reads = [
  await timeQuery(
    "one run's context",
    GET_RUN_CONTEXT,
    { id: sampleRun.id },
    ({ run }) => run.events.length > 0,
  ),
  await timeQuery(
    "one skill's usage",
    GET_USAGE,
    { path: `/library/${skills[0].directory}` },
    ({ skill }) => skill.usage.loads > 0,
  ),
  await timeQuery(
    "an agent's newest 50 runs",
    '{ runs(agent: "/agents/index") { nodes { id status message } } }',
    {},
    ({ runs }) => runs.nodes.length === 50,
    '',
  ),
];

bench.printMachine();
bench.printTable(
  `32 connections, ${skills.length} ${options.corpus ? 'real skills' : 'synthetic skills of 7.7 KB'}`,
  [
    buildRow('startRun with an index', indexStarts, '1,000 per second'),
    buildRow('startRun with a truncated index, ranked', truncatedIndexStarts),
    buildRow('loadSkill inside runs, durable', insideRunLoads, '2,000 per second'),
    buildRow('loadSkill outside runs, before the starts', beforeStarts),
    buildRow('loadSkill outside runs, immediately after', afterStarts, 'as before'),
  ],
);
bench.printTable(`One connection, ${isSemantic ? 'hybrid' : 'full-text'} matching`, [
  buildRow('startRun, index', withIndex),
  buildRow(`startRun, auto (${matchedCount} of ${skills.length} messages match)`, withAuto),
  {
    operation: 'auto adds',
    'median ms': withAuto.median - withIndex.median,
    target: 'under 15 ms',
  },
]);
bench.printTable(`With over ${bench.formatValue(options.stored)} stored runs`, reads);
