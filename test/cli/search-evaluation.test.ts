import { describe, expect, it } from 'vitest';
import { evaluateSearch } from '../../src/cli/evaluation/evaluate-search.ts';
import { formatEvaluationReport } from '../../src/cli/evaluation/format-report.ts';
import { parseLabelledQueries } from '../../src/cli/evaluation/labelled-queries.ts';
import { computeRankingScores } from '../../src/cli/evaluation/ranking-scores.ts';

it('computes Hit@1 and nDCG@10', () => {
  // (1/log2(3) + 1/log2(5)) / (1 + 1/log2(3)) = 0.6509
  expect(computeRankingScores([{ relevant: ['a', 'b'], ranked: ['x', 'a', 'y', 'b'] }])).toEqual({
    queries: 1,
    hitAt1: 0,
    ndcgAt10: 65.1,
  });
});

it('reports rates, misses and unknown skills', async () => {
  const library = {
    skills: ['a', 'b', 'c'].map((name) => ({ name, path: `/skills/${name}` })),
    search: async () => ['/skills/a', '/skills/b'],
    match: async (message, grant) => grant.filter((path) => message && path === '/skills/a'),
  };
  const queries = [
    { query: 'first', relevant: ['a'], label: 'easy' },
    { query: 'second', relevant: ['/skills/b'] },
    { query: 'third', relevant: ['absent'] },
    { query: '', relevant: [] },
  ];
  const report = await evaluateSearch(library, queries, { grantSize: 30, seed: 1 });
  expect(formatEvaluationReport(report, 1)).toBe(`Search  queries    Hit@1  nDCG@10
all           3     33.3     54.4
easy          1    100.0    100.0

Matching: kept 33.3%, declined 33.3%, silent off topic 100%

Not in the library, and counted as misses: absent

Misses (1 of 2 shown)
  "second"
    expected    /skills/b (rank 2)
    top result  /skills/a`);
});

describe('a file of queries', () => {
  it('may have blank lines, CRLF and other keys', () => {
    expect(parseLabelledQueries('\r\n{"id":1,"query":"q","relevant":[]}\r\n', 'q.jsonl')).toEqual([
      { query: 'q', relevant: [] },
    ]);
  });

  it.each([
    ['', 'q.jsonl contains no queries'],
    ['\n{"query":"q"}', 'q.jsonl:2: relevant: '],
    ['{"query":', 'q.jsonl:1: '],
  ])('is rejected with the file name and line: %j', (text, message) => {
    expect(() => parseLabelledQueries(text, 'q.jsonl')).toThrow(message);
  });
});
