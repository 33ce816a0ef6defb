import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import { isFieldVisible, type VisibleNode } from '../access/visible-node.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { getVersionId } from '../model/node.ts';
import { CooperativeScheduler } from '../platform/cooperative-scheduler.ts';
import { computeTextDigest } from './embedding/vector-store.ts';
import { parseQuery } from './parse-query.ts';
import { computeRelevance, normalizeByMaximum } from './ranking/relevance.ts';
import { buildTermSequence, countTerms, type TermSequence } from './ranking/term-sequence.ts';
import type { SearchContext } from './retrieve-candidates.ts';
import { validateHitCount } from './search-skills.ts';
import { type Passage, splitIntoPassages } from './split-passages.ts';

export interface PassageHit {
  text: string;
  /** Normalized so that the top passage scores 1. */
  score: number;
  document: VisibleNode;
}

interface AnalyzedPassage extends Passage {
  termSequence: TermSequence;
}

/** The passages of a list of documents. `documentIndexes[i]` is the document of `passages[i]`. */
interface PassageCollection {
  passages: AnalyzedPassage[];
  documentIndexes: number[];
}

const MAX_CACHE_BYTES = 64 * 2 ** 20;
const READ_BATCH_SIZE = 50;

/** Searches the passages of documents, such as those of a bucket. */
export class PassageSearch {
  readonly #passagesByVersion = new LRUCache<string, AnalyzedPassage[]>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: estimatePassageBytes,
  });
  readonly #collections = new LRUCache<string, PassageCollection>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: ({ passages }) => estimatePassageBytes(passages),
  });

  /** Returns the top `first` passages of `documents` for `text`, in descending score order. */
  async searchPassages(
    { caller, semanticIndex }: SearchContext,
    documents: readonly VisibleNode[],
    text: string,
    first: number,
  ): Promise<PassageHit[]> {
    const count = validateHitCount(first);
    const query = parseQuery(text);
    if (query.terms.length === 0) return [];
    const { passages, documentIndexes } = await this.#loadCollection(caller, documents);
    const similarities = await semanticIndex?.computeSimilarities(
      text,
      passages,
      buildPassageEmbeddingText,
    );
    const candidates = passages.map(({ termSequence }, index) => ({
      name: '',
      termSequence,
      cosine: similarities?.getSimilarity(index),
      indexScore: undefined,
    }));
    return normalizeByMaximum(computeRelevance(query, candidates))
      .flatMap((score, index) => {
        const passage = passages[index];
        const document = documents[documentIndexes[index] ?? -1];
        return score > 0 && passage && document ? { text: passage.text, score, document } : [];
      })
      .sort((a, b) => b.score - a.score)
      .slice(0, count);
  }

  async #loadCollection(
    caller: Caller,
    documents: readonly VisibleNode[],
  ): Promise<PassageCollection> {
    const buildCacheKey = (node: VisibleNode): string =>
      `${caller.tenant}|${getVersionId(node)}|${node.name}|${isFieldVisible(node, 'body')}`;
    const collectionKey = computeTextDigest(documents.map(buildCacheKey).join('\n'));
    const cachedCollection = this.#collections.get(collectionKey);
    if (cachedCollection) return cachedCollection;

    const passagesByDocument = new Map(
      documents.map((node) => [node, this.#passagesByVersion.get(buildCacheKey(node))]),
    );
    const uncachedDocuments = documents.filter((node) => !passagesByDocument.get(node));
    for (const batch of splitIntoChunks(uncachedDocuments, READ_BATCH_SIZE)) {
      const versions = await caller.loadVersions(batch);
      await new CooperativeScheduler().forEach(batch.entries(), ([index, node]) => {
        passagesByDocument.set(node, analyzePassages(node.name, versions[index]?.body ?? ''));
        this.#passagesByVersion.set(buildCacheKey(node), passagesByDocument.get(node));
      });
    }
    const collection = {
      passages: documents.flatMap((node) => passagesByDocument.get(node) ?? []),
      documentIndexes: documents.flatMap(
        (node, index) => passagesByDocument.get(node)?.map(() => index) ?? [],
      ),
    };
    this.#collections.set(collectionKey, collection);
    return collection;
  }
}

function analyzePassages(name: string, body: string): AnalyzedPassage[] {
  return splitIntoPassages(body).map(({ heading, text }) => ({
    heading,
    text,
    // The document's name applies to every passage, so it counts as one occurrence in each body.
    termSequence: buildTermSequence({ name: '', summary: heading, body: `${name}\n${text}` }),
  }));
}

function buildPassageEmbeddingText({ heading, text }: Passage): string {
  return text.startsWith('#') ? text : `${heading}\n${text}`.trim();
}

function estimatePassageBytes(passages: readonly AnalyzedPassage[]): number {
  return passages.reduce(
    (sum, passage) => sum + 500 + passage.text.length + 4 * countTerms(passage.termSequence),
    100,
  );
}
