import { LRUCache } from 'lru-cache';
import { withTimeout } from '../../common/timeout.ts';
import type { QueryRunner } from '../../storage/database.ts';
import type { EmbeddingModelHandle } from './embedder.ts';
import { computeCosineSimilarity } from './vector-math.ts';
import { computeTextDigest, type EmbeddingRequest, VectorStore } from './vector-store.ts';
import { NO_ROW } from './vector-table.ts';

/** A request embeds at most this many missing texts itself. More are left to the background. */
const MAX_INLINE_EMBEDDINGS = 48;
/** After this time, a request falls back to full-text ranking. */
const EMBEDDING_TIMEOUT_MS = 5_000;
/** The cache contains the vectors of recent queries and of skills that are attached to runs. */
const MAX_CACHED_QUERY_VECTORS = 512;

/** The similarity of one text to each item of a list. */
export interface SimilarityScores {
  /** Returns undefined while the item at `index` has no vector. */
  getSimilarity(index: number): number | undefined;
  /** Returns the indexes of the `count` most similar items, in descending order of similarity. */
  findNearestNeighbors(count: number): number[];
}

/** Maps the items of a list to the rows of a `VectorTable`. */
interface RowMapping {
  rows: Int32Array;
  missingItems: (EmbeddingRequest & { index: number; item: object })[];
  /** The size of the table when `missingItems` was last updated. */
  checkedTableSize: number;
  loadPromise?: Promise<void>;
}

/** The vectors of one tenant and one model, looked up by the identity of the embedded items. */
export class SemanticIndex {
  readonly modelHandle: EmbeddingModelHandle;
  readonly #store: VectorStore;
  readonly #rowsByItem = new WeakMap<object, number>();
  readonly #rowMappings = new WeakMap<readonly object[], RowMapping>();
  readonly #queryVectorCache = new LRUCache<string, Promise<Int8Array | undefined>>({
    max: MAX_CACHED_QUERY_VECTORS,
  });

  /** Reuses the vectors of `previousIndex` if the same model was reopened after a failure. */
  constructor(
    database: QueryRunner,
    tenant: string,
    modelHandle: EmbeddingModelHandle,
    previousIndex?: SemanticIndex,
  ) {
    this.modelHandle = modelHandle;
    const table =
      previousIndex?.modelHandle.id === modelHandle.id ? previousIndex.#store.table : undefined;
    this.#store = new VectorStore(database, tenant, modelHandle, table);
  }

  /** Enqueues the `items` that have no vector, and returns their number. */
  async enqueueMissingEmbeddings<T extends object>(
    items: readonly T[],
    getText: (item: T) => string,
  ): Promise<number> {
    return (await this.#resolveRows(items, getText)).missingItems.length;
  }

  /** Resolves when the background queue is empty. */
  async waitUntilIdle(): Promise<void> {
    await this.#store.drainPromise;
  }

  /** Compares `text` with `items`. Returns undefined if the model fails or times out. */
  async computeSimilarities<T extends object>(
    text: string,
    items: readonly T[],
    getText: (item: T) => string,
  ): Promise<SimilarityScores | undefined> {
    const lookups = Promise.all([
      this.#embedQuery(text),
      this.#resolveRowsWithInlineEmbedding(items, getText),
    ]);
    const [vector, rowMapping] = await withTimeout(lookups, EMBEDDING_TIMEOUT_MS, () => []);
    if (!vector || !rowMapping) return undefined;
    const { rows } = rowMapping;
    const { table } = this.#store;
    const computeRowCosine = table.createCosineScorer(vector);
    return {
      getSimilarity: (index) => {
        const row = rows[index] ?? NO_ROW;
        if (row === NO_ROW) return undefined;
        return this.modelHandle.normalizeSimilarity(computeRowCosine(row));
      },
      findNearestNeighbors: (count) => table.findNearestNeighbors(vector, rows, count),
    };
  }

  /** Compares `text` with `otherTexts`, whose vectors are not persisted. */
  async compareTexts(text: string, otherTexts: readonly string[]): Promise<(number | undefined)[]> {
    const texts = [text, ...otherTexts.slice(0, MAX_CACHED_QUERY_VECTORS / 4)];
    const lookups = Promise.all(texts.map((queryText) => this.#embedQuery(queryText)));
    const [vector, ...otherVectors] = await withTimeout(lookups, EMBEDDING_TIMEOUT_MS, () => []);
    return otherVectors.map(
      (otherVector) =>
        vector &&
        otherVector &&
        this.modelHandle.normalizeSimilarity(computeCosineSimilarity(vector, otherVector)),
    );
  }

  async #embedQuery(text: string): Promise<Int8Array | undefined> {
    const textDigest = computeTextDigest(text);
    const storedVector = this.#store.table.getVector(textDigest);
    if (storedVector) return storedVector;
    const vector =
      this.#queryVectorCache.get(textDigest) ??
      this.modelHandle.embedTexts([text], true).then((vectors) => vectors?.[0]);
    this.#queryVectorCache.set(textDigest, vector);
    return vector;
  }

  async #resolveRowsWithInlineEmbedding<T extends object>(
    items: readonly T[],
    getText: (item: T) => string,
  ): Promise<RowMapping> {
    const rowMapping = await this.#resolveRows(items, getText);
    const { missingItems } = rowMapping;
    if (missingItems.length === 0 || missingItems.length > MAX_INLINE_EMBEDDINGS) return rowMapping;
    await this.#store.embedMissingTexts(missingItems, true);
    return this.#resolveRows(items, getText);
  }

  async #resolveRows<T extends object>(
    items: readonly T[],
    getText: (item: T) => string,
  ): Promise<RowMapping> {
    const rowMapping = this.#rowMappings.getOrInsertComputed(items, () =>
      this.#createRowMapping(items, getText),
    );
    rowMapping.loadPromise ??= this.#loadOrEnqueueVectors(rowMapping.missingItems).catch(
      (error: unknown) => {
        rowMapping.loadPromise = undefined;
        throw error;
      },
    );
    await rowMapping.loadPromise;

    const { table } = this.#store;
    if (rowMapping.checkedTableSize === table.size) return rowMapping;
    rowMapping.checkedTableSize = table.size;
    rowMapping.missingItems = rowMapping.missingItems.filter(({ textDigest, index, item }) => {
      const row = table.getRowIndex(textDigest);
      rowMapping.rows[index] = row;
      if (row !== NO_ROW) this.#rowsByItem.set(item, row);
      return row === NO_ROW;
    });
    return rowMapping;
  }

  /** After a write, `items` is a new array of mostly the same objects. Only new ones are hashed. */
  #createRowMapping<T extends object>(
    items: readonly T[],
    getText: (item: T) => string,
  ): RowMapping {
    const rows = new Int32Array(items.length);
    const missingItems: RowMapping['missingItems'] = [];
    items.forEach((item, index) => {
      rows[index] = this.#rowsByItem.get(item) ?? NO_ROW;
      if (rows[index] !== NO_ROW) return;
      missingItems.push({
        textDigest: computeTextDigest(getText(item)),
        getText: () => getText(item),
        index,
        item,
      });
    });
    return { rows, missingItems, checkedTableSize: -1 };
  }

  async #loadOrEnqueueVectors(requests: readonly EmbeddingRequest[]): Promise<void> {
    this.#store.enqueueRequests(await this.#store.loadStoredVectors(requests));
  }
}
