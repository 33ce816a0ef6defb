// Searches a corpus, one query at a time.
import * as bench from '../harness/index.mjs';
import { startMastraSearch } from './competitors.mjs';
import { evaluateTarget } from './rounds.mjs';

const SEARCH =
  'query ($query: String!) { searchSkills(query: $query) { score skill { path name description } snippet } }';
const QUERIES_PER_ROUND = 10;

/** Times an evenly spaced sample of `queries` labelled queries, and returns the evaluated targets. */
export async function benchmarkSearch({ server, directory, skillCount, corpus, queries, alone }) {
  const labelledQueries = bench
    .readCorpusQueries(corpus)
    .filter(({ relevant }) => relevant.length > 0);
  const sampleSize = Math.min(queries, labelledQueries.length);
  const sample = bench
    .createRange(sampleSize)
    .map((index) => labelledQueries[Math.floor((index * labelledQueries.length) / sampleSize)]);
  const findTopId = async (query) =>
    (await server.executeQuery(SEARCH, { query })).searchSkills[0]?.skill.path.split('/')[2];
  const servers = [{ name: 'Skillgraph', skillCount, findTopId, responses: [] }];

  // The warm-up uses other queries, so that no timed response is cached.
  const warmupQueries = labelledQueries.filter((query) => !sample.includes(query));
  for (const { query } of warmupQueries.slice(0, 300)) await findTopId(query);
  if (!alone) {
    bench.logProgress('Starting Mastra on the corpus');
    const mastra = await startMastraSearch(directory);
    for (const { query } of warmupQueries.slice(0, 3)) await mastra.findTopId(query);
    servers.push({ name: 'Mastra, BM25', ...mastra, responses: [] });
  }

  bench.logProgress(`Searching with ${sampleSize} queries`);
  for (let offset = 0; offset < sampleSize; offset += QUERIES_PER_ROUND) {
    for (const { findTopId, responses } of servers) {
      for (const { query, relevant } of sample.slice(offset, offset + QUERIES_PER_ROUND)) {
        const { ms, result } = await bench.timeOnce(() => findTopId(query));
        responses.push({ ms, isHit: relevant.includes(result) });
      }
    }
  }
  await servers[1]?.stop();

  const rows = servers.map(({ name, skillCount, responses }) => {
    const durations = responses.map(({ ms }) => ms);
    return {
      '': name,
      skills: skillCount,
      'median ms': bench.computeMedian(durations),
      'p95 ms': bench.computeQuantile(durations, 0.95),
      'Hit@1': (100 * responses.filter(({ isHit }) => isHit).length) / sampleSize,
    };
  });
  bench.printTable(`Search, ${sampleSize} of ${labelledQueries.length} labelled queries`, rows);
  if (alone) return [];
  const [skillgraphRow, mastraRow] = rows;
  const speedup = mastraRow['median ms'] / skillgraphRow['median ms'];
  const hitRateDifference = skillgraphRow['Hit@1'] - mastraRow['Hit@1'];
  return [
    evaluateTarget('searchSkills / Mastra', speedup, { min: 50, unit: 'x' }),
    evaluateTarget('Hit@1 - Mastra', hitRateDifference, { min: 100 / sampleSize, unit: ' points' }),
  ];
}
