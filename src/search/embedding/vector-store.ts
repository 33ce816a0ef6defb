import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { splitIntoChunks } from '../../common/chunks.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { logger } from '../../platform/logger.ts';
import type { QueryRunner } from '../../storage/database.ts';
import {
  type EmbeddingNamespace,
  readEmbeddings,
  saveEmbeddings,
} from '../../storage/repositories/embedding-repository.ts';
import type { EmbeddingModelHandle } from './embedder.ts';
import { NO_ROW, VectorTable } from './vector-table.ts';

const READ_BATCH_SIZE = 500;
const RETRY_DELAY_MS = 2_000;
const PROGRESS_LOG_INTERVAL_MS = 10_000;

/** `getText` is called only if no vector is stored for `textDigest`. */
export interface EmbeddingRequest {
  textDigest: string;
  getText: () => string;
}

/** The digest is part of the key of a stored embedding, so its format must not change. */
export function computeTextDigest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

/** Fills `table` with one tenant's vectors, from the database or else from the model. */
export class VectorStore {
  readonly table: VectorTable;
  /** Defined while the background queue is being processed. */
  drainPromise: Promise<void> | undefined;
  readonly #database: QueryRunner;
  readonly #namespace: EmbeddingNamespace;
  readonly #modelHandle: EmbeddingModelHandle;
  readonly #queue = new Map<string, EmbeddingRequest>();
  readonly #inFlightEmbeddings = new Map<string, Promise<void>>();

  constructor(
    database: QueryRunner,
    tenant: string,
    modelHandle: EmbeddingModelHandle,
    table = new VectorTable(modelHandle.dimensionCount),
  ) {
    this.table = table;
    this.#database = database;
    this.#namespace = { tenant, modelDigest: computeTextDigest(modelHandle.id) };
    this.#modelHandle = modelHandle;
  }

  /** Loads the stored vectors for `requests`, and returns the requests that have none. */
  async loadStoredVectors(requests: readonly EmbeddingRequest[]): Promise<EmbeddingRequest[]> {
    const missingRequests = this.#filterMissingVectors(requests);
    const textDigests = missingRequests.map(({ textDigest }) => textDigest);
    for (const batch of splitIntoChunks(textDigests, READ_BATCH_SIZE)) {
      const rows = await readEmbeddings(this.#database, this.#namespace, batch);
      for (const { textDigest, vector } of rows) this.table.addVector(textDigest, vector);
    }
    return this.#filterMissingVectors(missingRequests);
  }

  /** Embeds and saves the missing vectors. A text in flight is awaited, not embedded again. */
  async embedMissingTexts(
    requests: readonly EmbeddingRequest[],
    isInteractive: boolean,
  ): Promise<void> {
    const inFlight = this.#inFlightEmbeddings;
    const requestsByDigest = new Map(
      this.#filterMissingVectors(requests).map((request) => [request.textDigest, request]),
    );
    const newRequests = [...requestsByDigest.values()].filter(
      ({ textDigest }) => !inFlight.has(textDigest),
    );
    if (newRequests.length > 0) {
      const savePromise = this.#embedAndSave(newRequests, isInteractive).finally(() => {
        for (const { textDigest } of newRequests) inFlight.delete(textDigest);
      });
      for (const { textDigest } of newRequests) inFlight.set(textDigest, savePromise);
    }
    await Promise.all(requestsByDigest.keys().map((textDigest) => inFlight.get(textDigest)));
  }

  /** Embeds `requests` in the background until the model is closed. */
  enqueueRequests(requests: readonly EmbeddingRequest[]): void {
    // A random start index makes servers that enqueue the same requests divide the work.
    const startIndex = Math.floor(Math.random() * requests.length);
    for (const request of [...requests.slice(startIndex), ...requests.slice(0, startIndex)]) {
      this.#queue.set(request.textDigest, request);
    }
    if (this.#queue.size > 0 && !this.#isClosed) this.drainPromise ??= this.#drainQueue();
  }

  get #isClosed(): boolean {
    return this.#modelHandle.closeSignal.aborted;
  }

  async #embedAndSave(
    requests: readonly EmbeddingRequest[],
    isInteractive: boolean,
  ): Promise<void> {
    const texts = requests.map(({ getText }) => getText());
    const vectors = await this.#modelHandle.embedTexts(texts, isInteractive);
    if (!vectors) return;
    const rows = requests.flatMap(({ textDigest }, index) => {
      const vector = vectors[index];
      return vector ? { textDigest, vector } : [];
    });
    await saveEmbeddings(this.#database, this.#namespace, rows);
    for (const { textDigest, vector } of rows) this.table.addVector(textDigest, vector);
  }

  async #drainQueue(): Promise<void> {
    let lastLogTimeMs = performance.now();
    while (this.#queue.size > 0 && !this.#isClosed) {
      await this.#modelHandle
        .runSerialized(() => this.#embedNextBatch())
        .catch((error) => this.#waitBeforeRetry(error));
      if (performance.now() - lastLogTimeMs < PROGRESS_LOG_INTERVAL_MS) continue;
      lastLogTimeMs = performance.now();
      logger.info({ tenant: this.#namespace.tenant, pending: this.#queue.size }, 'embedding');
    }
    this.drainPromise = undefined;
  }

  async #embedNextBatch(): Promise<void> {
    const batch = this.#queue.values().take(this.#modelHandle.batchSize).toArray();
    if (!this.#isClosed) await this.embedMissingTexts(await this.loadStoredVectors(batch), false);
    for (const { textDigest } of batch) this.#queue.delete(textDigest);
  }

  async #waitBeforeRetry(error: unknown): Promise<void> {
    if (this.#isClosed) return;
    const message = `cannot read or save embeddings, retrying: ${getErrorMessage(error)}`;
    logger.warn({ tenant: this.#namespace.tenant }, message);
    await sleep(RETRY_DELAY_MS, undefined, { ref: false });
  }

  #filterMissingVectors(requests: readonly EmbeddingRequest[]): EmbeddingRequest[] {
    return requests.filter(({ textDigest }) => this.table.getRowIndex(textDigest) === NO_ROW);
  }
}
