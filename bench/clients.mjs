// Compares MCP with the SDK's catalog and the client with a bare fetch; times pull and CLI startup.
// With --corpus, the official MCP client also lists and verifies all of it, over HTTP and stdio.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Skillgraph } from '../dist/client/index.js';
import { startMcpCatalog } from './comparison/competitors.mjs';
import * as bench from './harness/index.mjs';

const { corpus, seconds, rounds } = bench.parseOptions({ seconds: 3, rounds: 3 });
const server = await bench.startServer({ env: { SKILLGRAPH_EMBEDDING_MODEL: 'off' } });
const { url } = server;
const buildCliEnv = (token) => ({ SKILLGRAPH_URL: url, SKILLGRAPH_TOKEN: token });

const createAgentToken = (name, skills) =>
  bench.createAgent(server, `/agents/${name}`, { skills, global_skills: false });

async function compareMcp(skills, directory, token) {
  const competitor = await startMcpCatalog(skills, join(directory, 'group-0'));
  const rows = [];
  for (const [key, method] of Object.entries({ get: 'resources/read', list: 'skills/list' })) {
    bench.logProgress(method);
    const competitorTarget = { ...competitor[key], pid: competitor.pid, seconds };
    const [request] = competitorTarget.requests;
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const skillgraphTarget = {
      ...competitorTarget,
      requests: [{ ...request, url: `${url}/mcp`, headers }],
      pid: server.pid,
    };
    for (const target of [skillgraphTarget, competitorTarget])
      await bench.warmUp(target, { maxSeconds: 6 });
    const pairs = [];
    for (let round = 0; round < rounds; round++) {
      pairs.push([await bench.runLoad(skillgraphTarget), await bench.runLoad(competitorTarget)]);
    }
    const getMedian = (serverIndex, metric) =>
      bench.computeMedian(pairs.map((pair) => pair[serverIndex][metric]));
    rows.push({
      method,
      'Skillgraph, per second': getMedian(0, 'rate'),
      'SDK catalog, per second': getMedian(1, 'rate'),
      'ratio (target: 0.8)': bench.computeMedian(pairs.map(([a, b]) => a.rate / b.rate)),
      'CPU µs, Skillgraph': getMedian(0, 'cpuMicros'),
      'CPU µs, SDK catalog': getMedian(1, 'cpuMicros'),
    });
  }
  await competitor.stop();
  bench.printTable('MCP, 40 skills, 32 connections', rows);
}

/** Returns the arguments of each `fetch` call that `operation` makes. */
async function recordFetchCalls(operation) {
  const originalFetch = globalThis.fetch;
  const calls = [];
  globalThis.fetch = (...call) => {
    calls.push(call);
    return originalFetch(...call);
  };
  await operation().finally(() => {
    globalThis.fetch = originalFetch;
  });
  return calls;
}

async function compareClient({ name }, token) {
  const client = new Skillgraph({ url, token });
  const loadWithClient = async () => assert((await client.load(name)).success);
  const [call] = await recordFetchCalls(loadWithClient);
  const loadWithFetch = async () =>
    assert((await (await fetch(...call)).json()).data.loadSkill.success);
  const durationsByVariant = [[], []];
  for (let index = 0; index < 6000; index++) {
    durationsByVariant[index % 2].push(
      (await bench.timeOnce(index % 2 ? loadWithClient : loadWithFetch)).ms,
    );
  }
  const [fetchMs, clientMs] = durationsByVariant.map((durations) =>
    bench.computeMedian(durations.slice(1000)),
  );
  bench.printTable('One load, median ms', [
    { 'bare fetch': fetchMs, client: clientMs, 'added (target: under 0.2)': clientMs - fetchMs },
  ]);
}

async function timePull(token) {
  const client = new Skillgraph({ url, token });
  const directory = bench.createTemporaryDirectory();
  const rows = [];
  for (const pull of ['first', 'nothing to change (target: 1 request)']) {
    let timing;
    const { length: requests } = await recordFetchCalls(async () => {
      timing = await bench.timeOnce(() => client.pull(directory));
    });
    const { added, unchanged } = timing.result;
    rows.push({ pull, skills: added.length + unchanged.length, requests, ms: timing.ms });
  }
  bench.printTable('Pull', rows);
}

async function timeCommands(token) {
  const ping = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })}\n`;
  const commands = {
    'node alone': [['-e', '']],
    '--help': [[bench.CLI_PATH, '--help']],
    'mcp, until it reads its input': [[bench.CLI_PATH, 'mcp'], ''],
    'mcp, responding to one request': [[bench.CLI_PATH, 'mcp'], ping],
    'pull, 40 skills, nothing to change': [
      [bench.CLI_PATH, 'pull', bench.createTemporaryDirectory()],
    ],
  };
  const rows = [];
  for (const [command, [args, input]] of Object.entries(commands)) {
    const options = { input, env: { ...process.env, ...buildCliEnv(token) } };
    const runCommand = () => execFileSync(process.execPath, args, options);
    rows.push({
      command,
      ms: (await bench.timeRepeatedly(runCommand, { maxCount: 9, warmupCount: 1 })).median,
    });
  }
  bench.printTable('Commands, from start to exit (target: a start in under 200 ms)', rows);
}

/** Lists a grant and reads every file of it. The client checks size, digest and frontmatter. */
async function verifyGrant(token, transport) {
  const client = new Client(
    { name: 'bench', version: '1' },
    { versionNegotiation: { mode: 'auto' } },
  );
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    transport === 'HTTP'
      ? new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit })
      : new StdioClientTransport({
          command: process.execPath,
          args: [bench.CLI_PATH, 'mcp'],
          env: buildCliEnv(token),
        }),
  );
  const skills = new SkillsClient(client);
  const listTiming = await bench.timeOnce(async () => (await skills.list()).skills);
  const files = listTiming.result.flatMap((skill) =>
    skill.resources.map(({ uri }) => [skill, uri]),
  );
  const readTiming = await bench.timeOnce(() =>
    bench.mapConcurrently(files, (file) => skills.read(...file)),
  );
  await client.close();
  return {
    transport,
    listed: listTiming.result.length,
    verified: readTiming.result.filter(({ verified }) => verified).length,
    'list, ms': listTiming.ms,
    'read, ms': readTiming.ms,
  };
}

/** A grant has one skill per name, so skills with duplicate names go to additional agents. */
async function verifyCorpus() {
  bench.logProgress('importing the corpus');
  await server.runCli([
    'import',
    bench.writeSkills(bench.readCorpusSkills(corpus)),
    '--to',
    '/corpus',
  ]);
  const allSkills = await new Skillgraph({ url, token: server.adminToken }).list({
    under: '/corpus',
  });
  const grants = [];
  const countsByName = new Map();
  for (const { name, path } of allSkills.filter(({ enabled }) => enabled)) {
    const grantIndex = countsByName.get(name) ?? 0;
    countsByName.set(name, grantIndex + 1);
    grants[grantIndex] = [...(grants[grantIndex] ?? []), path];
  }
  const token = await createAgentToken('corpus', ['/corpus']);
  const rows = [await verifyGrant(token, 'HTTP'), await verifyGrant(token, 'stdio')];
  for (const { listed } of rows) assert.equal(listed, countsByName.size);
  const duplicatesRow = {
    transport: `HTTP, duplicate names in ${grants.length - 1} more grants`,
    listed: 0,
    verified: 0,
  };
  for (const [index, paths] of grants.slice(1).entries()) {
    const { listed, verified } = await verifyGrant(
      await createAgentToken(`duplicates-${index}`, paths),
      'HTTP',
    );
    assert.equal(listed, paths.length);
    duplicatesRow.listed += listed;
    duplicatesRow.verified += verified;
  }
  bench.printTable(`The corpus: ${allSkills.length} skills with ${countsByName.size} names`, [
    ...rows,
    duplicatesRow,
  ]);
  return token;
}

const skills = [...bench.generateSkills(40)];
const directory = bench.writeSkills(skills);
await server.runCli(['import', directory, '--to', '/library']);
const token = await createAgentToken('reader', ['/library']);

bench.printMachine();
await compareMcp(skills, directory, token);
await compareClient(skills[0], token);
await timeCommands(token);
await timePull(corpus ? await verifyCorpus() : token);
