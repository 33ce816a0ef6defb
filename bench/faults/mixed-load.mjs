import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../harness/index.mjs';

const SKILL_COUNT = 1000;
const AGENT_COUNT = 50;
const GRANT_SIZE = 20;
const READER_COUNT = 8;
const SAMPLE_COUNT = 100;
const MAX_MEMORY_GROWTH = 1.15;

/** Sends `rate` mixed reads per second during the writes. Throws on an error or memory growth. */
export async function runMixedLoad({ server, writeLog }, { seconds, rate }) {
  const reads = await prepareReads(server);
  const scenario = async () => {
    const deadline = performance.now() + seconds * 1000;
    const readLoops = bench
      .createRange(READER_COUNT)
      .map((seed) => runReadLoop(reads, seed, rate / READER_COUNT, deadline));
    const [rssSamples, ...counts] = await Promise.all([
      sampleRss(server.pid, seconds),
      ...readLoops,
    ]);
    return { rssSamples, readCount: counts.reduce((sum, count) => sum + count) };
  };
  const outcome = await writeLog.writeDuring(scenario, { writeIntervalMs: 1000 });
  assert.deepEqual(outcome.failures, []);
  assert.doesNotMatch(server.getOutput(), /a request failed/);

  const { rssSamples, readCount } = outcome.result;
  const windowSize = SAMPLE_COUNT / 5;
  const medians = bench.createRange(5).map((index) => {
    return bench.computeMedian(rssSamples.slice(index * windowSize, (index + 1) * windowSize));
  });
  const summary = medians.map(bench.formatValue).join(', ');
  // The first window is excluded, because the caches fill during it.
  assert(medians[4] <= medians[1] * MAX_MEMORY_GROWTH, `RSS grew, in MB: ${summary}`);
  return { ...outcome, result: { reads: readCount, 'MB in each fifth': summary } };
}

async function sampleRss(pid, seconds) {
  const samples = [];
  while (samples.length < SAMPLE_COUNT) {
    await sleep((seconds * 1000) / SAMPLE_COUNT);
    samples.push(bench.readRssMb(pid));
  }
  return samples;
}

async function runReadLoop(reads, seed, rate, deadline) {
  const random = bench.createSeededRandom(seed);
  const startTime = performance.now();
  let readCount = 0;
  while (performance.now() < deadline) {
    await bench.pickItem(reads, random)(random);
    await sleep(Math.max(0, startTime + (++readCount * 1000) / rate - performance.now()));
  }
  return readCount;
}

/** Seeds the library, and returns the read functions, each repeated by its relative frequency. */
async function prepareReads(server) {
  const skills = [...bench.generateSkills(SKILL_COUNT)];
  await server.runCli(['import', bench.writeSkills(skills), '--to', '/library']);
  const agents = await bench.mapConcurrently(bench.createRange(AGENT_COUNT), async (index) => {
    const grantedSkills = skills.slice(index * GRANT_SIZE, (index + 1) * GRANT_SIZE);
    const paths = grantedSkills.map(({ directory }) => `/library/${directory}`);
    const token = await bench.createAgent(server, `/agents/mixed-${index}`, { skills: paths });
    return { grantedSkills, token };
  });
  await bench.waitForEmbeddings(server);

  const withRandomAgent = (read) => (random) => {
    const { grantedSkills, token } = bench.pickItem(agents, random);
    return read(bench.pickItem(grantedSkills, random), { token }, random);
  };
  const loadSkill = withRandomAgent(async ({ name, body }, caller) => {
    const LOAD = 'mutation ($name: String!) { loadSkill(name: $name) { body } }';
    assert.equal((await server.executeQuery(LOAD, { name }, caller)).loadSkill.body.trim(), body);
  });
  const readIndex = withRandomAgent(async ({ name }, caller) => {
    const { grant } = await server.executeQuery('{ grant { index } }', {}, caller);
    assert(grant.index.includes(name));
  });
  const callMcpTool = withRandomAgent(async ({ name }, caller) => {
    const params = { name: 'load-skill', arguments: { name } };
    const request = bench.buildMcpRequest(server.url, 'tools/call', params, caller);
    assert((await bench.sendRequest(request)).includes(`# ${name}`));
  });
  const searchSkills = withRandomAgent(async ({ description }, _, random) => {
    const SEARCH = 'query ($query: String!) { searchSkills(query: $query) { snippet } }';
    const query = `${description.slice(0, 80)} ${bench.generateWords(random, 2)}`;
    assert.notEqual((await server.executeQuery(SEARCH, { query })).searchSkills.length, 0);
  });
  const listSkills = async () => {
    const LIST = '{ skills(under: "/library") { totalCount nodes { path description } } }';
    assert((await server.executeQuery(LIST)).skills.totalCount >= SKILL_COUNT);
  };
  return [
    ...Array(20).fill(loadSkill),
    ...Array(6).fill(readIndex),
    ...Array(2).fill(callMcpTool),
    searchSkills,
    listSkills,
  ];
}
