import type { ParsedQuery } from '../parse-query.ts';
import type { SearchCandidate } from './relevance.ts';
import {
  computeTermMatches,
  computeWeightedSum,
  countDocumentFrequencies,
} from './term-matches.ts';
import type { TermSequence } from './term-sequence.ts';

/** The minimum match score at which a skill is selected automatically. */
export const DEFAULT_MATCH_THRESHOLD = 0.5;

// The value of each signal that gives a match score of 0.5.
const MIN_HYBRID_SCORE = 0.69;
const MIN_LEXICAL_SCORE = 0.235;
const MIN_SEMANTIC_SCORE = { shortSkill: 0.36, longSkill: 0.5, midpointTermCount: 200 };

const LEXICAL_WEIGHT = 1.8;
const BIGRAM_WEIGHT = 0.5;
/** Without embeddings, a term of the skill's name may be the only signal in a short message. */
const LEXICAL_ONLY_NAME_WEIGHT = 0.75;
/** Controls how fast a term's weight falls as its document frequency rises. */
const DOCUMENT_FREQUENCY_EXPONENT = 4;

/**
 * Returns the match score of each candidate, from 0 to 1. Unlike relevance, it is absolute: if no
 * candidate matches, all score low. `corpusSample` is the scope of the candidates or an even sample
 * of it. Only relative frequencies are used, so the scale is independent of the scope size.
 */
export function computeMatchScores(
  query: ParsedQuery,
  candidates: readonly SearchCandidate[],
  corpusSample: readonly TermSequence[],
): number[] {
  const matchesBySequence = new Map(
    corpusSample.map((termSequence) => [termSequence, computeTermMatches(query, termSequence)]),
  );
  const documentFrequencies = countDocumentFrequencies([...matchesBySequence.values()], 'terms');
  const weights = query.weights.map((weight, termIndex) => {
    const otherSkillCount = Math.max(0, (documentFrequencies.get(termIndex) ?? 0) - 1);
    return (
      weight * (1 - otherSkillCount / (corpusSample.length + 2)) ** DOCUMENT_FREQUENCY_EXPONENT
    );
  });
  const expectedScore = computeExpectedScore(weights.reduce((sum, weight) => sum + weight, 0));

  return candidates.map(({ termSequence, cosine }) => {
    const { terms, bigrams } =
      matchesBySequence.get(termSequence) ?? computeTermMatches(query, termSequence);
    const getWeight = (termIndex = -1): number => weights[termIndex] ?? 0;
    const nameScore = termSequence.name.reduce(
      (sum, term) => sum + getWeight(query.termIndexesByHash.get(term)),
      0,
    );
    const lexicalScore =
      computeWeightedSum(terms, getWeight) +
      computeWeightedSum(bigrams, () => BIGRAM_WEIGHT) +
      (cosine === undefined ? LEXICAL_ONLY_NAME_WEIGHT * nameScore : 0);
    const normalizedScore = computeNormalizedScore(
      lexicalScore / expectedScore,
      cosine,
      termSequence.body.length,
    );
    return normalizedScore ** 2 / (normalizedScore ** 2 + 1);
  });
}

/** The lexical score of a matching skill, which grows sublinearly with the message length. */
function computeExpectedScore(totalWeight: number): number {
  return 12 * ((totalWeight + 2) / 12) ** 0.7;
}

/** Returns a score on a scale where 1 corresponds to `DEFAULT_MATCH_THRESHOLD`. */
function computeNormalizedScore(
  coverage: number,
  cosine: number | undefined,
  bodyTermCount: number,
): number {
  if (cosine === undefined) return coverage / MIN_LEXICAL_SCORE;
  // A paraphrase can share no term with a short skill, but rarely with a long one.
  const { shortSkill, longSkill, midpointTermCount } = MIN_SEMANTIC_SCORE;
  const minCosine =
    shortSkill + ((longSkill - shortSkill) * bodyTermCount) / (bodyTermCount + midpointTermCount);
  return Math.max(0, cosine / minCosine, (cosine + LEXICAL_WEIGHT * coverage) / MIN_HYBRID_SCORE);
}
