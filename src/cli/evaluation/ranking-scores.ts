/** The number of results that are scored for each query. */
export const RANKING_DEPTH = 10;

/** The relevant skill paths of a query, and the paths that the search returned, in rank order. */
export interface RankedQuery {
  relevant: readonly string[];
  ranked: readonly string[];
}

/** `hitAt1` and `ndcgAt10` are mean percentages over `queries` queries. */
export interface RankingScores {
  queries: number;
  hitAt1: number;
  ndcgAt10: number;
}

export function isTopResultRelevant({ relevant, ranked: [topResult] }: RankedQuery): boolean {
  return topResult !== undefined && relevant.includes(topResult);
}

/** Computes Hit@1 and nDCG@10 with binary relevance. */
export function computeRankingScores(queries: readonly RankedQuery[]): RankingScores {
  return {
    queries: queries.length,
    hitAt1: computeMeanPercentage(queries.map((query) => Number(isTopResultRelevant(query)))) ?? 0,
    ndcgAt10: computeMeanPercentage(queries.map(computeNdcg)) ?? 0,
  };
}

/** Returns the mean of `values` (0 to 1) as a percentage with one decimal, or null if empty. */
export function computeMeanPercentage(values: readonly number[]): number | null {
  return values.length === 0 ? null : Math.round((1_000 * sumValues(values)) / values.length) / 10;
}

function computeNdcg({ relevant, ranked }: RankedQuery): number {
  const computeDiscount = (index: number): number => 1 / Math.log2(index + 2);
  const gains = ranked
    .slice(0, RANKING_DEPTH)
    .map((skill, index) => (relevant.includes(skill) ? computeDiscount(index) : 0));
  const idealGains = relevant.slice(0, RANKING_DEPTH).map((_, index) => computeDiscount(index));
  return sumValues(gains) / sumValues(idealGains);
}

function sumValues(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
