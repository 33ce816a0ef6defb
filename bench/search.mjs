// Search and matching: quality on a corpus compared with plain BM25, then speed and memory.
// --copies 25 times the searches over 25 copies of the library, which makes about 100,000 skills.
// The copies share their vectors, so they need no embedding. --quality 0 skips the scoring.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as bench from './harness/index.mjs';
import { createBm25Ranker } from './search/bm25.mjs';

const options = bench.parseOptions({ copies: 1, skills: 2000, times: 300, quality: 1, data: '' });
const { corpus, copies, times } = options;
const skills = corpus ? bench.readCorpusSkills(corpus) : [...bench.generateSkills(options.skills)];
const random = bench.createSeededRandom(1);
const labelledQueries = corpus ? bench.readCorpusQueries(corpus) : [];
const texts = corpus
  ? labelledQueries.filter(({ relevant }) => relevant.length > 0).map(({ query }) => query)
  : Array.from({ length: 2000 }, () => bench.generateWords(random, 8));
// Before the server starts: this blocks for long enough to let an idle connection be closed.
const baseline = corpus && options.quality ? await rankByBm25() : undefined;
const directory = bench.writeSkills(skills);
const server = await bench.startServer({ dataDirectory: options.data || undefined });
await bench.waitForEmbeddingModel(server);

const embedding = await measureEmbedding();
const quality = baseline && (await scoreQuality());
for (let copy = 1; copy < copies; copy++) {
  bench.logProgress(`Importing copy ${copy + 1} of ${copies}`);
  await importSkills(`/copies/${copy}`);
}
const speed = await timeRequests();

bench.printMachine();
if (quality) {
  bench.printTable('Ranking (targets: Hit@1 78, nDCG@10 87)', quality.ranking);
  bench.printTable('Matching in grants of 30, % (targets: 91, 86, 98)', [quality.match]);
}
bench.printTable('Embedding, from the start of the import (targets: 60 s, p99 20 ms)', [embedding]);
bench.printTable(
  `Milliseconds per request, among ${(await bench.fetchSearchStatus(server)).skills} skills`,
  speed,
);
bench.printTable('Memory in MB (target: 500 in total)', [measureMemory()]);

async function importSkills(path) {
  const { skills } = await server.executeQuery(
    `{ skills(under: "${path}", first: 1) { totalCount } }`,
  );
  if (skills.totalCount === 0)
    await server.runCli(['import', directory, '--to', path, '--json']).catch(ignorePartialImport);
}

/** Skills that cannot be imported count as misses. */
function ignorePartialImport(error) {
  if (!error.stdout?.includes('"created"')) throw error;
}

/** Creates a node, unless an earlier run on the same `--data` has. */
function ensureNode(nodeType, path, properties, workspace) {
  return server
    .executeQuery(
      `mutation ($path: String!, $workspace: String, $nodeType: String!, $input: NodeInput!) {
        createNode(path: $path, workspace: $workspace, nodeType: $nodeType, input: $input) { id }
      }`,
      { path, workspace, nodeType, input: { properties } },
    )
    .catch((error) => {
      if (error.code !== 'CONFLICT') throw error;
    });
}

async function createAgentToken(path, grantedPaths) {
  await ensureNode('raisin:AIAgent', path, { skills: grantedPaths });
  return (await bench.createToken(server, { agent: path })).secret;
}

async function createReaderToken(id, permissions) {
  const workspace = 'raisin:access_control';
  const readPermissions = permissions.map((permission) => ({
    ...permission,
    operations: ['read'],
  }));
  await ensureNode(
    'raisin:Role',
    `/roles/${id}`,
    { role_id: id, permissions: readPermissions },
    workspace,
  );
  await ensureNode('raisin:User', `/users/${id}`, { user_id: id, roles: [id] }, workspace);
  return (await bench.createToken(server, { user: id })).secret;
}

async function measureEmbedding() {
  await ensureNode('raisin:Skill', '/loaded/probe', { name: 'probe', description: 'Is loaded.' });
  const token = await createAgentToken('/agents/loader', ['/loaded/probe']);
  const request = server.buildRequest(
    'mutation { loadSkill(name: "probe") { success } }',
    {},
    { token },
  );
  const target = {
    requests: [request],
    expectedText: '"success":true',
    connections: 1,
    seconds: 2,
  };
  await bench.runLoad(target);

  bench.logProgress(`Importing and embedding ${skills.length} skills`);
  const startTime = performance.now();
  await importSkills('/library');
  const importEndTime = performance.now();
  const p99Samples = [];
  while ((await bench.fetchSearchStatus(server)).pendingEmbeddings > 0)
    p99Samples.push((await bench.runLoad(target)).p99);
  return {
    skills: skills.length,
    'import, s': (importEndTime - startTime) / 1000,
    'until embedded, s': (performance.now() - startTime) / 1000,
    'worst loadSkill p99 meanwhile, ms': Math.max(0, ...p99Samples),
  };
}

async function rankByBm25() {
  const rankSkills = await createBm25Ranker(skills);
  return labelledQueries
    .filter(({ relevant }) => relevant.length > 0)
    .map((entry) => ({ ...entry, ranked: rankSkills(entry.query) }));
}

async function scoreQuality() {
  bench.logProgress(`Scoring ${labelledQueries.length} queries`);
  const pathsById = new Map(skills.map(({ id, directory }) => [id, `/library/${directory}`]));
  const file = join(bench.createTemporaryDirectory(), 'queries.jsonl');
  const lines = labelledQueries.map((entry) => ({
    ...entry,
    relevant: entry.relevant.map((id) => pathsById.get(id)),
  }));
  writeFileSync(file, lines.map((line) => JSON.stringify(line)).join('\n'));
  const report = JSON.parse(await server.runCli(['eval', file, '--under', '/library', '--json']));

  const { computeRankingScores } = await import('../dist/cli/evaluation/ranking-scores.js');
  const ranking = Object.entries({ all: report.search, ...report.byLabel }).map(
    ([label, measured]) => {
      const bm25 = computeRankingScores(
        baseline.filter((entry) => label === 'all' || entry.label === label),
      );
      return {
        label,
        queries: measured.queries,
        'Hit@1': measured.hitAt1,
        'nDCG@10': measured.ndcgAt10,
        'BM25 Hit@1': bm25.hitAt1,
        'BM25 nDCG@10': bm25.ndcgAt10,
      };
    },
  );
  return { ranking, match: report.match };
}

async function timeRequests() {
  bench.logProgress('Timing requests');
  const listPaths = (count) =>
    skills.slice(0, count).map(({ directory }) => `/library/${directory}`);
  const agentToken = await createAgentToken('/agents/thirty', listPaths(30));
  const fiveSkillsToken = await createReaderToken(
    'five',
    listPaths(5).map((path) => ({ path })),
  );
  const halfLibraryToken = await createReaderToken('half', [
    { path: '/**', condition: 'node.id < "8"' },
  ]);
  const buildSearchQuery = (mode) =>
    `query ($text: String!) { hits: searchSkills(query: $text, mode: ${mode}) { score skill { path name } } }`;
  const matchQuery =
    'query ($text: String!) { hits: matchSkills(message: $text) { score skill { path name } } }';

  const rows = [];
  let textIndex = 0;
  for (const [request, query, token, target] of [
    ['search, hybrid', buildSearchQuery('HYBRID'), undefined, copies > 1 ? 50 : 12],
    ['search, full-text', buildSearchQuery('FULLTEXT'), undefined],
    ['search, semantic', buildSearchQuery('SEMANTIC'), undefined],
    ['search, may read half', buildSearchQuery('HYBRID'), halfLibraryToken, 50],
    ['search, may read 5', buildSearchQuery('HYBRID'), fiveSkillsToken, 50],
    ['match, grant of 30', matchQuery, agentToken, 15],
  ]) {
    // A text repeats only after its vector has been evicted from the server's cache.
    let hitCount = 0;
    const sendQuery = async () => {
      const { hits } = await server.executeQuery(
        query,
        { text: texts[textIndex++ % texts.length] },
        { token },
      );
      hitCount += hits.length;
    };
    const { median, p99 } = await bench.timeRepeatedly(sendQuery, {
      maxCount: times,
      warmupCount: times / 3,
      maxSeconds: 5,
    });
    if (hitCount === 0 && query !== matchQuery) throw new Error(`${request} returned no hits`);
    rows.push({ request, median, p99, target });
  }
  return rows;
}

function measureMemory() {
  const [modelPid] = String(execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args=']))
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, parent, ...args]) => Number(parent) === server.pid && /model-process/.test(args));
  const [serverRssMb, modelRssMb] = [bench.readRssMb(server.pid), bench.readRssMb(modelPid)];
  return { server: serverRssMb, 'model process': modelRssMb, total: serverRssMb + modelRssMb };
}
