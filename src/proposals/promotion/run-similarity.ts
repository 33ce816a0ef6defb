import { tokenizeText } from '../../analysis/tokenizer.ts';
import { splitIntoChunks } from '../../common/chunks.ts';
import type { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import type { EmbeddingBatch } from '../../search/search-service.ts';
import { buildMessageEmbeddingText } from './message-words.ts';

export type EmbedFunction = (texts: string[]) => Promise<EmbeddingBatch | undefined>;

/** The minimum Jaccard index of the tool sets of two similar runs. */
export const MIN_TOOL_JACCARD_INDEX = 0.6;
// The thresholds for similar messages, with embeddings and without.
const MIN_SEMANTIC_SCORE = 0.24;
const LEXICAL_WEIGHT = 0.1;
const MIN_LEXICAL_SCORE = 0.2;
const EMBEDDING_BATCH_SIZE = 256;

/** A run's tools and terms as ranks in ascending order. The rarest has the lowest rank. */
export interface RunFeatures {
  tools: number[];
  text: MessageFeatures;
}

interface MessageFeatures {
  embeddingText: string;
  terms: number[];
  norm: number;
  vector?: Int8Array;
}

/** Compares runs, with term weights that are computed from all of them. */
export class RunSimilarity {
  readonly features: RunFeatures[];
  readonly #weights: Float32Array;
  /** A term with a lower rank occurs in only one message. */
  readonly firstSharedTerm: number;
  #computeVectorSimilarity: EmbeddingBatch['computeSimilarity'] | undefined;

  private constructor(features: RunFeatures[], weights: Float32Array, firstSharedTerm: number) {
    this.features = features;
    this.#weights = weights;
    this.firstSharedTerm = firstSharedTerm;
  }

  static async create(
    runs: readonly { message: string; tools: string[] }[],
    scheduler: CooperativeScheduler,
  ): Promise<RunSimilarity> {
    const texts = new Map<string, MessageFeatures>();
    const [terms, tools] = [new TermCounter(), new TermCounter()];
    const features: RunFeatures[] = [];
    await scheduler.forEach(runs, (run) => {
      const embeddingText = buildMessageEmbeddingText(run.message);
      const text = texts.getOrInsertComputed(embeddingText, () => ({
        embeddingText,
        terms: terms.addTerms(tokenizeText(embeddingText)),
        norm: 0,
      }));
      features.push({ text, tools: tools.addTerms(run.tools) });
    });

    const [termRanks, toolRanks] = [terms.computeRanks(), tools.computeRanks()];
    const counts = Float32Array.from(terms.counts).sort();
    // Smoothing keeps weights comparable in a small history that one pattern dominates.
    const weights = counts.map((count) => Math.log(1 + (texts.size + 50) / (count + 5)) ** 2);
    await scheduler.forEach(texts.values(), (text) => {
      text.terms = convertToSortedRanks(text.terms, termRanks);
      text.norm = Math.sqrt(text.terms.reduce((sum, term) => sum + (weights[term] ?? 0), 0));
    });
    await scheduler.forEach(features, (run) => {
      run.tools = convertToSortedRanks(run.tools, toolRanks);
    });
    return new RunSimilarity(features, weights, counts.findLastIndex((count) => count < 2) + 1);
  }

  get usesEmbeddings(): boolean {
    return this.#computeVectorSimilarity !== undefined;
  }

  /** Embeds every message. If any batch fails, messages are compared only by their terms. */
  async embedMessages(embedTexts: EmbedFunction, scheduler: CooperativeScheduler): Promise<void> {
    const texts = [...new Set(this.features.map(({ text }) => text))];
    for (const batch of splitIntoChunks(texts, EMBEDDING_BATCH_SIZE)) {
      const embeddings = await embedTexts(batch.map(({ embeddingText }) => embeddingText));
      this.#computeVectorSimilarity = embeddings?.computeSimilarity;
      if (!embeddings) return;
      for (const [index, text] of batch.entries()) text.vector = embeddings.vectors[index];
      await scheduler.yieldToEventLoop();
    }
  }

  /** At least 1 for similar messages. */
  computeMessageSimilarity({ text: a }: RunFeatures, { text: b }: RunFeatures): number {
    const lexicalScore =
      computeIntersectionWeight(a.terms, b.terms, this.#weights) / (a.norm * b.norm || 1);
    if (!this.#computeVectorSimilarity || !a.vector || !b.vector)
      return lexicalScore / MIN_LEXICAL_SCORE;
    const cosine = this.#computeVectorSimilarity(a.vector, b.vector);
    return ((1 - LEXICAL_WEIGHT) * cosine + LEXICAL_WEIGHT * lexicalScore) / MIN_SEMANTIC_SCORE;
  }

  /** At least 1 for similar tool sets. Call order is left to `computeConsensusSteps`. */
  computeToolSimilarity({ tools: a }: RunFeatures, { tools: b }: RunFeatures): number {
    const sharedCount = computeIntersectionWeight(a, b);
    return sharedCount / (a.length + b.length - sharedCount) / MIN_TOOL_JACCARD_INDEX;
  }
}

/** Assigns consecutive ids to terms, and counts the lists that contain each term. */
class TermCounter {
  readonly counts: number[] = [];
  readonly #idsByTerm = new Map<string, number>();

  addTerms(terms: string[]): number[] {
    return [...new Set(terms)].map((term) => {
      const id = this.#idsByTerm.getOrInsert(term, this.#idsByTerm.size);
      this.counts[id] = (this.counts[id] ?? 0) + 1;
      return id;
    });
  }

  /** Returns the rank of each id, in ascending order of count. */
  computeRanks(): Int32Array {
    const { counts } = this;
    const ranks = new Int32Array(counts.length);
    const sortedIds = [...counts.keys()].sort((a, b) => (counts[a] ?? 0) - (counts[b] ?? 0));
    for (const [rank, id] of sortedIds.entries()) ranks[id] = rank;
    return ranks;
  }
}

function convertToSortedRanks(ids: number[], ranks: Int32Array): number[] {
  return ids.map((id) => ranks[id] ?? 0).sort((a, b) => a - b);
}

function computeIntersectionWeight(a: number[], b: number[], weights?: Float32Array): number {
  let sum = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const left = a[i] ?? 0;
    const right = b[j] ?? 0;
    if (left === right) sum += weights?.[left] ?? 1;
    if (left <= right) i++;
    if (right <= left) j++;
  }
  return sum;
}
