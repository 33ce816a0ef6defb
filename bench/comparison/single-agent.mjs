// One agent with 40 skills: loading one of them, and listing all of them.
import * as bench from '../harness/index.mjs';
import { buildTargets, startBareServer, startMastra, startMcpCatalog } from './competitors.mjs';
import { evaluateTarget, printRounds, runRounds } from './rounds.mjs';

/** Mastra slows down 30 seconds after its start, when it begins to check for changes. */
const STEADY_STATE_DELAY_MS = 35_000;

/** `minRatio` is the target against the fastest competitor, `minPercent` against the bare server. */
const SCENARIOS = [
  {
    row: 'get',
    title: 'One skill, 32 connections',
    label: 'loadSkill',
    connections: 32,
    minRatio: 2,
    minPercent: 20,
  },
  {
    row: 'get',
    title: 'One skill, 1 connection',
    label: 'loadSkill, 1 connection',
    connections: 1,
    minRatio: 1,
  },
  {
    row: 'list',
    title: 'The list of 40, 32 connections',
    label: 'grant { index }',
    connections: 32,
    minRatio: 2,
    minPercent: 15,
  },
];

/** Grants `skills` to a new agent of `server`, and returns it as a server under test. */
export async function prepareSkillgraph(name, server, skills) {
  const paths = skills.map((skill) => `/single-agent/${skill.name}`);
  await bench.mapConcurrently(skills, ({ text }, index) =>
    bench.createSkill(server, paths[index], text),
  );
  const token = await bench.createAgent(server, '/agents/reader', { skills: paths });
  await bench.waitForEmbeddings(server);
  const getRequest = server.buildRequest(bench.LOAD_SKILL, { name: skills[0].name }, { token });
  const listRequest = server.buildRequest('{ grant { index } }', undefined, { token });
  const { pid, stop } = server;
  return { name, pid, stop, ...buildTargets(skills, getRequest, listRequest) };
}

/** Starts the competitors that serve skills from files. */
export async function startFileCompetitors(skills) {
  const directory = bench.writeSkills(skills.map(({ name, text }) => ({ directory: name, text })));
  const competitors = await Promise.all([
    startMastra(skills, directory, 'memory'),
    startMastra(skills, directory, 'directory'),
    startMcpCatalog(skills, directory),
  ]);
  const steadyStateTime = performance.now() + STEADY_STATE_DELAY_MS;
  return competitors.map((competitor) => ({ ...competitor, steadyStateTime }));
}

/**
 * Measures "get" and "list" if `rows` contains them, and returns the evaluated targets. An optional
 * `baseline` runs in the same rounds, and is compared with `skillgraph` in a table of its own.
 */
export async function benchmarkSingleAgent(context) {
  const { skillgraph, baseline, competitors, skills, rows, rounds, seconds } = context;
  const bareServer = await startBareServer(skillgraph, skills);
  const servers = [bareServer, skillgraph, baseline, ...competitors].filter(Boolean);
  const selectedRows = ['get', 'list'].filter((row) => rows.has(row));
  for (const server of servers) await warmUpServer(server, selectedRows, skills);

  const results = [];
  const baselineComparisons = [];
  for (const { row, title, label, connections, minRatio, minPercent } of SCENARIOS) {
    if (!rows.has(row)) continue;
    bench.logProgress(title);
    const loads = servers.map(({ name, pid, [row]: target }) => [
      name,
      () => bench.runLoad({ ...target, pid, connections, seconds }),
    ]);
    const measurements = await runRounds(Object.fromEntries(loads), rounds);
    printRounds(title, measurements);

    const computeRatio = (other, metric = 'rate') =>
      measurements[skillgraph.name][metric] / measurements[other.name][metric];
    if (competitors.length > 0) {
      const ratio = Math.min(...competitors.map((competitor) => computeRatio(competitor)));
      const target = { min: minRatio, unit: 'x' };
      results.push(evaluateTarget(`${label} / the fastest competitor`, ratio, target));
    }
    if (minPercent) {
      const percent = 100 * computeRatio(bareServer);
      const target = { min: minPercent, unit: '%' };
      results.push(evaluateTarget(`${label} / ${bareServer.name}`, percent, target));
    }
    if (baseline) {
      baselineComparisons.push({
        metric: label,
        'requests/s (above 1 is faster)': computeRatio(baseline),
        'CPU per request (below 1 is cheaper)': computeRatio(baseline, 'cpuMicros'),
      });
    }
  }
  if (baseline) bench.printTable('Ratio of this checkout to the baseline', baselineComparisons);
  return results;
}

async function warmUpServer(server, rows, skills) {
  bench.logProgress(`Warming up ${server.name}`);
  await assertCompleteResponses(server, skills);
  const secondsUntilSteady = ((server.steadyStateTime ?? 0) - performance.now()) / 1000;
  let minSeconds = Math.max(4, secondsUntilSteady, server.warmupSeconds ?? 0);
  for (const row of rows) {
    await bench.warmUp(server[row], { minSeconds });
    minSeconds = 4;
  }
}

/** A load validates only the end of each response, so the full content is validated once here. */
async function assertCompleteResponses({ name, get, list }, skills) {
  const getResponse = await bench.sendRequest(get.requests[0]);
  const listResponse = await bench.sendRequest(list.requests[0]);
  const isComplete =
    getResponse.includes(JSON.stringify(skills[0].body).slice(1, -1)) &&
    skills.every(({ description }) => listResponse.includes(description));
  if (!isComplete) {
    throw new Error(`${name} returned an incomplete response:\n${getResponse}\n${listResponse}`);
  }
}
