import { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import { selectTopTerms } from '../fulltext/lucene-query.ts';
import type { ParsedQuery } from '../parse-query.ts';
import { computeIdf } from './relevance.ts';
import { computeTermHash, type TermSequence } from './term-sequence.ts';

// The boosts of `LUCENE_FIELDS` and Lucene's constants, so that both retrieval paths rank alike.
const FIELD_BOOSTS = [
  ['name', 0.5],
  ['summary', 0.75],
  ['body', 1],
] as const;
const K1 = 1.2;
const B = 0.75;
const FILTER_MASK = 0x3fff;

/** The occurrences of a query's terms in one field of a list of documents. */
interface FieldScan {
  /** Flat triples: document index, term index, term frequency. */
  postings: number[];
  /** By term index. */
  documentFrequencies: Int32Array;
  /** The number of documents in which the field is not empty. */
  documentCount: number;
  totalLength: number;
}

/**
 * Returns the BM25 score of each of `documents`, summed over the fields. Document frequencies and
 * average lengths are computed only from `corpus`.
 */
export async function computeBm25Scores(
  query: ParsedQuery,
  documents: readonly TermSequence[],
  corpus: readonly TermSequence[],
): Promise<Float64Array> {
  const termWeights = new Float64Array(query.terms.length);
  for (const { term, weight } of selectTopTerms(query)) {
    termWeights[query.termIndexesByHash.get(computeTermHash(term)) ?? 0] = weight;
  }
  const scheduler = new CooperativeScheduler();
  const scanField = async (
    sequences: readonly TermSequence[],
    field: keyof TermSequence,
  ): Promise<FieldScan> => {
    const scanner = createFieldScanner(query, termWeights);
    await scheduler.forEach(sequences, (termSequence) => scanner.addDocument(termSequence[field]));
    return scanner.scan;
  };

  const scores = new Float64Array(documents.length);
  for (const [field, boost] of FIELD_BOOSTS) {
    const scan = await scanField(documents, field);
    const { documentFrequencies, documentCount, totalLength } =
      corpus === documents ? scan : await scanField(corpus, field);
    const averageLength = totalLength / documentCount || 1;
    const weights = termWeights.map(
      (weight, index) =>
        boost * weight * computeIdf(documentFrequencies[index] ?? 0, documentCount),
    );
    const { postings } = scan;
    for (let offset = 0; offset < postings.length; offset += 3) {
      const index = postings[offset] ?? 0;
      const weight = weights[postings[offset + 1] ?? 0] ?? 0;
      const frequency = postings[offset + 2] ?? 0;
      const lengthNorm = 1 - B + (B * (documents[index]?.[field].length ?? 0)) / averageLength;
      scores[index] = (scores[index] ?? 0) + (weight * frequency) / (frequency + K1 * lengthNorm);
    }
  }
  return scores;
}

/** `addDocument` takes the field of the next document. Terms with a weight of 0 are skipped. */
function createFieldScanner(
  { termIndexesByHash }: ParsedQuery,
  termWeights: Float64Array,
): { scan: FieldScan; addDocument(hashes: Int32Array): void } {
  const documentFrequencies = new Int32Array(termWeights.length);
  const scan: FieldScan = { postings: [], documentFrequencies, documentCount: 0, totalLength: 0 };
  const frequencies = new Int32Array(termWeights.length);
  // Indexed by the low bits of a hash. A 0 excludes most other terms without a map lookup.
  const hashFilter = new Uint8Array(FILTER_MASK + 1);
  for (const [hash, termIndex] of termIndexesByHash) {
    if (termWeights[termIndex] !== 0) hashFilter[hash & FILTER_MASK] = 1;
  }
  let documentIndex = 0;

  function addDocument(hashes: Int32Array): void {
    const termIndexes: number[] = [];
    for (let offset = 0; offset < hashes.length; offset++) {
      const hash = hashes[offset] ?? 0;
      if (hashFilter[hash & FILTER_MASK] === 0) continue;
      const termIndex = termIndexesByHash.get(hash);
      if (termIndex === undefined || termWeights[termIndex] === 0) continue;
      if (frequencies[termIndex] === 0) termIndexes.push(termIndex);
      frequencies[termIndex] = (frequencies[termIndex] ?? 0) + 1;
    }
    for (const termIndex of termIndexes) {
      scan.postings.push(documentIndex, termIndex, frequencies[termIndex] ?? 0);
      documentFrequencies[termIndex] = (documentFrequencies[termIndex] ?? 0) + 1;
      frequencies[termIndex] = 0;
    }
    if (hashes.length > 0) scan.documentCount++;
    scan.totalLength += hashes.length;
    documentIndex++;
  }
  return { scan, addDocument };
}
