import { countOccurrences } from '../analysis/count-occurrences.ts';
import { tokenizeText } from '../analysis/tokenizer.ts';
import { computeTermHash } from './ranking/term-sequence.ts';

/** About 100 KB of prose. A longer text keeps both ends, which usually contain the request. */
const MAX_TERMS = 4_000;
const HASH_FILTER_MASK = 0xfff;

/** A query that is tokenized once, for retrieval and for scoring every candidate. */
export interface ParsedQuery {
  text: string;
  /** `text` in the format of a skill name: lowercase words joined by hyphens. */
  slug: string;
  /** The distinct terms. A term index is an index into this array. */
  terms: string[];
  /** By term index, the square root of the term's frequency in the query. */
  weights: number[];
  termIndexesByHash: Map<number, number>;
  /** Indexed by the low bits of a hash. A 0 excludes a term faster than a map lookup. */
  hashFilter: Uint8Array;
  /** Maps the `buildBigramKey` of each pair of adjacent terms to a bigram index. */
  bigramIndexes: Map<number, number>;
}

/** Parses plain `text`, which has no query syntax, in linear time. */
export function parseQuery(text: string): ParsedQuery {
  const sequence = tokenizeText(text);
  const termCounts = countOccurrences(sequence);

  const terms = [...termCounts.keys()];
  terms.splice(MAX_TERMS / 2, terms.length - MAX_TERMS);
  const termIndexesByHash = new Map(
    terms.map((term, termIndex) => [computeTermHash(term), termIndex]),
  );
  const hashFilter = new Uint8Array(HASH_FILTER_MASK + 1);
  for (const hash of termIndexesByHash.keys()) hashFilter[hash & HASH_FILTER_MASK] = 1;

  const bigramIndexes = new Map<number, number>();
  let previousTermIndex: number | undefined;
  for (const term of sequence) {
    const termIndex = termIndexesByHash.get(computeTermHash(term));
    if (previousTermIndex !== undefined && termIndex !== undefined) {
      bigramIndexes.getOrInsert(buildBigramKey(previousTermIndex, termIndex), bigramIndexes.size);
    }
    previousTermIndex = termIndex;
  }

  const weights = terms.map((term) => Math.sqrt(termCounts.get(term) ?? 1));
  return {
    text,
    slug: slugifyText(text),
    terms,
    weights,
    termIndexesByHash,
    hashFilter,
    bigramIndexes,
  };
}

/** Returns the index of the query term with `hash`, if there is one. */
export function findTermIndex(
  { hashFilter, termIndexesByHash }: ParsedQuery,
  hash: number,
): number | undefined {
  return hashFilter[hash & HASH_FILTER_MASK] === 0 ? undefined : termIndexesByHash.get(hash);
}

export function buildBigramKey(firstTermIndex: number, secondTermIndex: number): number {
  return firstTermIndex * MAX_TERMS + secondTermIndex;
}

/** Converts `text` to the format of a skill name. */
export function slugifyText(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('-');
}
