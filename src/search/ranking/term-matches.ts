import { countOccurrences } from '../../analysis/count-occurrences.ts';
import { buildBigramKey, findTermIndex, type ParsedQuery } from '../parse-query.ts';
import type { TermSequence } from './term-sequence.ts';

/** The saturated frequencies, from 0 to 1, of a query's terms and bigrams in one text. */
export interface TermMatches {
  /** By term index. */
  terms: Map<number, number>;
  /** By bigram index. */
  bigrams: Map<number, number>;
}

// BM25F with constant average lengths, so that a text's frequencies depend on no other text.
const BM25_FIELDS = [
  { field: 'name', weight: 6, averageLength: 3 },
  { field: 'summary', weight: 4, averageLength: 35 },
  { field: 'body', weight: 1, averageLength: 800 },
] as const;
const BM25_B = 0.75;
const BM25_K1 = 2;

/** Takes time linear in the length of `termSequence`. */
export function computeTermMatches(query: ParsedQuery, termSequence: TermSequence): TermMatches {
  const terms = new Map<number, number>();
  const bigrams = new Map<number, number>();
  for (const { field, weight, averageLength } of BM25_FIELDS) {
    const hashes = termSequence[field];
    const occurrenceWeight = weight / (1 - BM25_B + (BM25_B * hashes.length) / averageLength);
    let previousTermIndex: number | undefined;
    for (let index = 0; index < hashes.length; index++) {
      const termIndex = findTermIndex(query, hashes[index] ?? 0);
      if (termIndex !== undefined) {
        terms.set(termIndex, (terms.get(termIndex) ?? 0) + occurrenceWeight);
        const bigram =
          previousTermIndex === undefined
            ? undefined
            : query.bigramIndexes.get(buildBigramKey(previousTermIndex, termIndex));
        if (bigram !== undefined) {
          bigrams.set(bigram, (bigrams.get(bigram) ?? 0) + occurrenceWeight);
        }
      }
      previousTermIndex = termIndex;
    }
  }
  return { terms: saturateTermFrequencies(terms), bigrams: saturateTermFrequencies(bigrams) };
}

/** Counts the texts in which each term, or each bigram, occurs. */
export function countDocumentFrequencies(
  matchesByText: readonly TermMatches[],
  kind: keyof TermMatches,
): Map<number, number> {
  return countOccurrences(matchesByText.values().flatMap((matches) => matches[kind].keys()));
}

export function computeWeightedSum(
  frequencies: Map<number, number>,
  getWeight: (key: number) => number,
): number {
  let sum = 0;
  for (const [key, frequency] of frequencies) sum += frequency * getWeight(key);
  return sum;
}

function saturateTermFrequencies(counts: Map<number, number>): Map<number, number> {
  for (const [key, count] of counts) counts.set(key, count / (count + BM25_K1));
  return counts;
}
