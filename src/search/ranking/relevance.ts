import type { ParsedQuery } from '../parse-query.ts';
import {
  computeTermMatches,
  computeWeightedSum,
  countDocumentFrequencies,
} from './term-matches.ts';
import type { TermSequence } from './term-sequence.ts';

/** The ranking signals of one skill or passage. */
export interface SearchCandidate {
  name: string;
  termSequence: TermSequence;
  /** The similarity to the query, about 0 for unrelated text. Undefined without an embedding. */
  cosine: number | undefined;
  /** The score from `retrieveFulltextHits`. Undefined if the whole scope is scored. */
  indexScore: number | undefined;
}

// Cross-validated on the queries of four publishers, leaving one out (docs/search.md).
const RELEVANCE_WEIGHTS = {
  semantic: 1,
  fulltext: 0.48,
  lexical: 0.65,
  exactName: 0.15,
  nameTerms: 0.16,
};
const BIGRAM_WEIGHT = 0.5;
/** The minimum cosine of a hit that shares no term with the query. */
const MIN_COSINE_WITHOUT_TERM_MATCH = 0.25;
/** Below this, two texts are unrelated. */
const MIN_COSINE = 0.15;

/**
 * Returns each candidate's relevance, comparable only within one call, or 0 if it is not a hit.
 *
 * `indexScore` weights terms by their IDF in the library. The lexical score weights them by their
 * IDF among `candidates`, which distinguishes skills on the same topic.
 */
export function computeRelevance(
  query: ParsedQuery,
  candidates: readonly SearchCandidate[],
): number[] {
  const lexicalScores = normalizeByMaximum(computeLexicalScores(query, candidates));
  const fulltextScores = normalizeByMaximum(
    candidates.map((candidate, index) => candidate.indexScore ?? lexicalScores[index] ?? 0),
  );
  const medianCosine = computeMedian(candidates.flatMap(({ cosine }) => cosine ?? []));
  const delimitedSlug = `-${query.slug}-`;

  return candidates.map(({ name, termSequence, cosine }, index) => {
    const lexicalScore = lexicalScores[index] ?? 0;
    if (lexicalScore === 0 && (cosine ?? 0) < MIN_COSINE_WITHOUT_TERM_MATCH) return 0;
    // A one-word name is usually a common word, which need not refer to the skill.
    const containsName = name.includes('-') && delimitedSlug.includes(`-${name}-`);
    const nameTermCount = termSequence.name.filter((term) =>
      query.termIndexesByHash.has(term),
    ).length;
    return (
      RELEVANCE_WEIGHTS.semantic * Math.max(0, cosine ?? medianCosine) +
      RELEVANCE_WEIGHTS.fulltext * (fulltextScores[index] ?? 0) +
      RELEVANCE_WEIGHTS.lexical * lexicalScore +
      (RELEVANCE_WEIGHTS.nameTerms * nameTermCount) / Math.max(1, termSequence.name.length) +
      (containsName ? RELEVANCE_WEIGHTS.exactName : 0)
    );
  });
}

/** Returns the cosine of each candidate, or 0 if it is below `MIN_COSINE`. */
export function computeSemanticRelevance(candidates: readonly SearchCandidate[]): number[] {
  return candidates.map(({ cosine = 0 }) => (cosine < MIN_COSINE ? 0 : cosine));
}

export function normalizeByMaximum(scores: readonly number[]): number[] {
  const maxScore = scores.reduce((max, score) => Math.max(max, score), 0);
  return scores.map((score) => (maxScore > 0 ? score / maxScore : 0));
}

/** BM25's inverse document frequency. */
export function computeIdf(documentFrequency: number, documentCount: number): number {
  return Math.log(1 + (documentCount - documentFrequency + 0.5) / (documentFrequency + 0.5));
}

function computeLexicalScores(
  query: ParsedQuery,
  candidates: readonly SearchCandidate[],
): number[] {
  const matches = candidates.map(({ termSequence }) => computeTermMatches(query, termSequence));
  const termDocumentCounts = countDocumentFrequencies(matches, 'terms');
  const bigramDocumentCounts = countDocumentFrequencies(matches, 'bigrams');
  const getTermWeight = (termIndex: number): number =>
    (query.weights[termIndex] ?? 0) *
    computeIdf(termDocumentCounts.get(termIndex) ?? 1, matches.length);
  const getBigramWeight = (bigramIndex: number): number =>
    BIGRAM_WEIGHT * computeIdf(bigramDocumentCounts.get(bigramIndex) ?? 1, matches.length);
  return matches.map(
    ({ terms, bigrams }) =>
      computeWeightedSum(terms, getTermWeight) + computeWeightedSum(bigrams, getBigramWeight),
  );
}

function computeMedian(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}
