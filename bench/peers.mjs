// Compares Skillgraph with its competitors, a bare HTTP server and optionally another Skillgraph
// version, in one run. bench/README.md describes the rows.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startNeo4jGraphql } from './comparison/competitors.mjs';
import { benchmarkManyAgents } from './comparison/many-agents.mjs';
import { evaluateTarget } from './comparison/rounds.mjs';
import { benchmarkSearch } from './comparison/search.mjs';
import {
  benchmarkSingleAgent,
  prepareSkillgraph,
  startFileCompetitors,
} from './comparison/single-agent.mjs';
import * as bench from './harness/index.mjs';

const ROW_NAMES = ['get', 'list', 'start', 'search', 'spread', 'edits'];
const options = bench.parseOptions({
  rows: ROW_NAMES.join(),
  alone: false,
  baseline: '',
  rounds: 3,
  seconds: 2,
  queries: 50,
  agents: 1000,
});
const { corpus, alone } = options;
const rows = bench.parseChoices(options, 'rows', ROW_NAMES);
const isAnySelected = (...names) => names.some((name) => rows.has(name));
if (!corpus && rows.delete('search')) bench.logProgress('Skipping search, which needs --corpus');

if (!alone && !existsSync(join(import.meta.dirname, 'node_modules'))) {
  throw new Error('Install the competitors with "npm ci --prefix bench", or pass --alone');
}
const baselineCliPath = options.baseline && bench.getCliPath(options.baseline);
if (baselineCliPath && !existsSync(baselineCliPath)) {
  throw new Error(`--baseline has no ${baselineCliPath}; run "npm ci" in ${options.baseline}`);
}
if (baselineCliPath && !isAnySelected('get', 'list')) {
  throw new Error(`--baseline applies to the rows get and list, but --rows is "${options.rows}"`);
}

/** Every request to `@neo4j/graphql` reaches Neo4j, so its JVM always uses the optimizing compiler. */
async function startCompetitorDatabase() {
  const originalOptions = process.env._JAVA_OPTIONS ?? '';
  process.env._JAVA_OPTIONS = '-XX:TieredStopAtLevel=4';
  const { env } = await bench.startDatabase();
  process.env._JAVA_OPTIONS = originalOptions;
  return env;
}

/** The baseline may have another storage format, so it never shares the database at NEO4J_URI. */
async function startBaseline() {
  const env = { NEO4J_URI: '', NEO4J_DATABASE: '' };
  const baselineServer = await bench.startServer({ cliPath: baselineCliPath, env });
  return prepareSkillgraph('Skillgraph, baseline', baselineServer, skills);
}

bench.printMachine();
let server = await bench.startServer();
// The descriptions are short enough for the index to list all 40 untruncated, as the competitors do.
const skills = [...bench.generateSkills(40, { descriptionWords: 18 })];
const skillgraph = await prepareSkillgraph('Skillgraph', server, skills);
const results = [];

let neo4jGraphql;
if (!alone && isAnySelected('get', 'list', 'edits')) {
  neo4jGraphql = await startNeo4jGraphql(skills, await startCompetitorDatabase());
  neo4jGraphql.warmupSeconds = 40;
}

if (isAnySelected('get', 'list')) {
  const baseline = baselineCliPath ? await startBaseline() : undefined;
  const fileCompetitors = alone ? [] : await startFileCompetitors(skills);
  const competitors = alone ? [] : [neo4jGraphql, ...fileCompetitors];
  results.push(
    ...(await benchmarkSingleAgent({
      ...options,
      rows,
      skillgraph,
      baseline,
      competitors,
      skills,
    })),
    evaluateTarget('memory after that', bench.readRssMb(server.pid), { max: 200, unit: ' MB' }),
  );
  await baseline?.stop();
  for (const competitor of fileCompetitors) await competitor.stop();
  if (neo4jGraphql) neo4jGraphql.warmupSeconds = 10;
}

if (rows.has('start')) {
  bench.logProgress('Restarting');
  const startupSeconds = [];
  for (let round = 0; round < options.rounds; round++) {
    await server.stop();
    server = await bench.startServer({ dataDirectory: server.dataDirectory, port: server.port });
    startupSeconds.push(server.readyMs / 1000);
  }
  results.push(
    evaluateTarget('restart', bench.computeMedian(startupSeconds), { max: 6, unit: ' s' }),
  );
}

if (isAnySelected('search', 'spread', 'edits')) {
  bench.logProgress(`Importing ${corpus || '4,000 synthetic skills'}`);
  const directory = bench.writeSkills(
    corpus ? bench.readCorpusSkills(corpus) : bench.generateSkills(4000),
  );
  const { created: skillCount } = JSON.parse(
    await server.runCli(['import', directory, '--to', '/library', '--json']),
  );
  bench.logProgress('Waiting for embeddings');
  if (!(await bench.waitForEmbeddings(server))) console.log('\nSemantic search is disabled.');
  const context = { ...options, rows, server };
  if (rows.has('search')) {
    results.push(...(await benchmarkSearch({ ...context, directory, skillCount })));
  }
  if (isAnySelected('spread', 'edits')) {
    results.push(
      ...(await benchmarkManyAgents({ ...context, skillgraph, competitor: neo4jGraphql })),
    );
  }
  const rssMb = bench.formatValue(bench.readRssMb(server.pid));
  console.log(`\nWith that library the server's RSS is ${rssMb} MB.`);
}

bench.printTable('Targets', results);
