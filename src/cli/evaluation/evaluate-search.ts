import { hash } from 'node:crypto';
import { getFileName } from '../../common/relative-path.ts';
import type { LabelledQuery } from './labelled-queries.ts';
import {
  computeMeanPercentage,
  computeRankingScores,
  isTopResultRelevant,
  type RankedQuery,
  type RankingScores,
} from './ranking-scores.ts';

/** The library under test. `search` and `match` return skill paths. */
export interface EvaluationTarget {
  skills: readonly { path: string; name: string }[];
  search(query: string): Promise<string[]>;
  match(message: string, grant: string[]): Promise<string[]>;
}

/** Controls the grants that are sampled to evaluate `match`. */
export interface SamplingOptions {
  grantSize: number;
  seed: number;
}

/** Each rate is a percentage, or null if no query applies to it. */
export interface MatchRates {
  kept: number | null;
  declined: number | null;
  silentOffTopic: number | null;
}

type EvaluatedQuery = RankedQuery & { query: string; label?: string };
type MatchOutcomes = Record<keyof MatchRates, number[]>;

export interface FailedQuery {
  query: string;
  expected: readonly string[];
  /** The 1-based rank of the first expected skill, or null if it is not in the results. */
  rank: number | null;
  topResult: string | null;
}

export interface EvaluationReport {
  search: RankingScores;
  byLabel: Record<string, RankingScores>;
  match: MatchRates;
  misses: FailedQuery[];
  /** The `relevant` entries that identify no skill in the library. They count as misses. */
  unknown: string[];
}

/** The lowest rank that counts towards `kept`. A run selects this many matches by default. */
const MAX_MATCH_RANK = 3;

/** Runs `queries` sequentially, and scores search and matching. */
export async function evaluateSearch(
  library: EvaluationTarget,
  queries: readonly LabelledQuery[],
  { grantSize, seed }: SamplingOptions,
): Promise<EvaluationReport> {
  const pathsByKey = groupPathsByKey(library.skills);
  const rankedQueries: EvaluatedQuery[] = [];
  const outcomes: MatchOutcomes = { kept: [], declined: [], silentOffTopic: [] };
  const paths = library.skills.map(({ path }) => path).sort();

  for (const { query, relevant: keys, label } of queries) {
    const relevant = [...new Set(keys.flatMap((name) => pathsByKey.get(name) ?? name))];
    const getRandomIndex = createSeededRandom(`${seed} ${query}`);
    const irrelevantPaths = paths.filter((path) => !relevant.includes(path));
    const distractors = sampleWithoutReplacement(irrelevantPaths, grantSize, getRandomIndex);
    const hasNoMatch = (await library.match(query, distractors)).length === 0;
    const [expectedPath] = sampleWithoutReplacement([...relevant], 1, getRandomIndex);
    if (expectedPath === undefined) {
      outcomes.silentOffTopic.push(Number(hasNoMatch));
      continue;
    }
    const grant = [...distractors.slice(0, grantSize - 1), expectedPath];
    const matches = await library.match(query, grant);
    outcomes.kept.push(Number(matches.slice(0, MAX_MATCH_RANK).includes(expectedPath)));
    outcomes.declined.push(Number(hasNoMatch));
    rankedQueries.push({ query, label, relevant, ranked: await library.search(query) });
  }

  const labels = [...new Set(rankedQueries.flatMap(({ label }) => label ?? []))].sort();
  const computeLabelScores = (label: string): RankingScores =>
    computeRankingScores(rankedQueries.filter((query) => query.label === label));
  return {
    search: computeRankingScores(rankedQueries),
    byLabel: Object.fromEntries(labels.map((label) => [label, computeLabelScores(label)])),
    match: {
      kept: computeMeanPercentage(outcomes.kept),
      declined: computeMeanPercentage(outcomes.declined),
      silentOffTopic: computeMeanPercentage(outcomes.silentOffTopic),
    },
    misses: rankedQueries.filter((query) => !isTopResultRelevant(query)).map(createFailedQuery),
    unknown: [...new Set(queries.flatMap(({ relevant }) => relevant))].filter(
      (name) => !pathsByKey.has(name),
    ),
  };
}

/** A `relevant` entry identifies a skill by its path, its name or its last path segment. */
function groupPathsByKey(skills: EvaluationTarget['skills']): Map<string, string[]> {
  const pathsByKey = new Map<string, string[]>();
  for (const { path, name } of skills) {
    for (const key of new Set([path, name, getFileName(path)])) {
      pathsByKey.getOrInsert(key, []).push(path);
    }
  }
  return pathsByKey;
}

function createFailedQuery({ query, relevant, ranked }: EvaluatedQuery): FailedQuery {
  const rank = ranked.findIndex((path) => relevant.includes(path)) + 1;
  return { query, expected: relevant, rank: rank || null, topResult: ranked[0] ?? null };
}

/**
 * Returns a generator of integers in [0, `bound`). Each query has its own `seed`, so adding a query
 * does not change the grants of the others.
 */
function createSeededRandom(seed: string): (bound: number) => number {
  let callCount = 0;
  return (bound) => hash('sha256', `${callCount++} ${seed}`, 'buffer').readUInt32BE() % bound;
}

/** Removes up to `count` random items from `pool` and returns them. */
function sampleWithoutReplacement(
  pool: string[],
  count: number,
  getRandomIndex: (bound: number) => number,
): string[] {
  const length = Math.min(count, pool.length);
  return Array.from({ length }, () => pool.splice(getRandomIndex(pool.length), 1)).flat();
}
