// Times every operation through every endpoint on a small and on a large library.
import { join } from 'node:path';
import { findDatabasePid } from '../dist/managed-neo4j/database-process.js';
import * as bench from './harness/index.mjs';
import { createFixtures } from './scale/fixtures.mjs';
import { listGraphqlOperations } from './scale/graphql.mjs';
import {
  listClientOperations,
  listCommandOperations,
  listMcpOperations,
} from './scale/other-endpoints.mjs';
import { seedLibrary } from './scale/seed.mjs';

const OPERATION_LISTS = [
  listGraphqlOperations,
  listMcpOperations,
  listClientOperations,
  listCommandOperations,
];

const options = bench.parseOptions({
  sizes: '4000,100000',
  agents: 1000,
  tenants: 100,
  'body-bytes': 2000,
  embeddings: false,
  only: '',
  // Each operation is repeated until `times` or `seconds` is reached.
  times: 15,
  seconds: 3,
  data: '',
});
const sizes = options.sizes.split(',').map(Number);
const namePattern = new RegExp(options.only);

/** Times the first call separately, since it may fill a shared cache, and the median of the rest. */
async function measureOperation(prepare, call, pids) {
  const durations = [];
  let [elapsedMs, cpu] = [0, [0, 0]];
  while (
    durations.length <= options.times &&
    (elapsedMs < options.seconds * 1000 || durations.length < 3)
  ) {
    const fixture = await prepare();
    const initialCpuMs = pids.map(bench.readCpuMs);
    durations.push((await bench.timeOnce(() => call(fixture))).ms);
    if (durations.length === 1) continue;
    elapsedMs += durations.at(-1);
    cpu = pids.map((pid, index) => cpu[index] + bench.readCpuMs(pid) - initialCpuMs[index]);
  }
  const [first, ...laterDurations] = durations;
  return {
    first,
    median: bench.computeMedian(laterDurations),
    cpu: cpu.map((ms) => ms / laterDurations.length),
  };
}

async function measureLibrary(skills) {
  const shape = { ...options, skills, bodyBytes: options['body-bytes'] };
  const dataDirectory = options.data
    ? join(options.data, String(skills))
    : bench.createTemporaryDirectory();
  const env = { NEO4J_URI: '', ...(!options.embeddings && { SKILLGRAPH_EMBEDDING_MODEL: 'off' }) };
  let server = await bench.startServer({ dataDirectory, env });
  const seedRates = await seedLibrary(server, shape);
  await bench.waitForEmbeddings(server);
  if (Object.keys(seedRates).length > 0) {
    // So that a new library and a reused one are both measured with empty caches.
    await server.stop();
    server = await bench.startServer({ dataDirectory, env });
  }

  const fixtures = await createFixtures(server, shape);
  const pids = [server.pid, findDatabasePid(join(dataDirectory, 'neo4j'))];
  const measurements = new Map();
  for (const [name, prepare, call] of OPERATION_LISTS.flatMap((listOperations) =>
    listOperations(server, fixtures),
  )) {
    if (!namePattern.test(name)) continue;
    const measurement = await measureOperation(prepare, call, pids).catch((error) => {
      process.exitCode = 1;
      bench.logProgress(`${name} FAILED: ${error.message.slice(0, 400)}`);
    });
    if (!measurement) continue;
    measurements.set(name, measurement);
    const [first, median, serverCpu, databaseCpu] = Object.values(measurement)
      .flat()
      .map(bench.formatValue);
    bench.logProgress(
      `${name}: ${first} ms, then ${median} ms; CPU ${serverCpu} ms, and ${databaseCpu} in Neo4j`,
    );
  }
  const { count, scans } = await bench.planEveryStatement(
    bench.createDriver(bench.readDatabaseEnv(dataDirectory)),
  );
  const summary = {
    skills,
    ...seedRates,
    'start, s': server.readyMs / 1000,
    'server, MB': bench.readRssMb(server.pid),
    'Neo4j, MB': bench.readRssMb(pids[1]),
    'statements that scan': Object.keys(scans).join(', ') || `none of ${count}`,
  };
  await server.stop();
  return { summary, measurements };
}

bench.printMachine();
const results = await bench.mapConcurrently(sizes, measureLibrary, 1);
const names = new Set(results.flatMap(({ measurements }) => [...measurements.keys()]));
const rows = [...names].map((operation) => {
  const measurementsBySize = results.map(({ measurements }) => measurements.get(operation));
  const columns = sizes.flatMap((size, index) => [
    [`first at ${bench.formatValue(size)}`, measurementsBySize[index]?.first ?? 'failed'],
    [`median at ${bench.formatValue(size)}`, measurementsBySize[index]?.median ?? 'failed'],
  ]);
  return {
    operation,
    ...Object.fromEntries(columns),
    growth: measurementsBySize.at(-1)?.median / measurementsBySize[0]?.median,
  };
});
bench.printTable(
  `With ${options.agents} agents and ${options.tenants} tenants`,
  results.map((result) => result.summary),
);
bench.printTable('Milliseconds for each operation', rows);
