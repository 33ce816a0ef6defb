import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import type { EmbeddingSettings } from '../../platform/config.ts';
import { logger } from '../../platform/logger.ts';
import type { EmbeddingModel } from './embedding-model.ts';
import { createEndpointModel } from './endpoint-model.ts';
import { openLocalModel } from './local-model.ts';
import { computeCosineSimilarity, quantizeVector } from './vector-math.ts';

/** A loaded model. Its vectors are comparable only with vectors of the same `id`. */
export interface EmbeddingModelHandle {
  id: string;
  dimensionCount: number;
  batchSize: number;
  /** Aborted when the model fails or is closed. A reopened model gets a new handle. */
  closeSignal: AbortSignal;
  /** Serializes background batches, so that one tenant cannot starve the others. */
  runSerialized: LimitFunction;
  /** Maps `cosine` to the scale of the default model, on which unrelated texts score about 0. */
  normalizeSimilarity(cosine: number): number;
  /** Returns one vector for each of `texts`, or undefined if the model failed. */
  embedTexts(texts: readonly string[], isInteractive: boolean): Promise<Int8Array[] | undefined>;
}

const INITIAL_RETRY_DELAY_MS = 1_000;
const MAX_RETRY_DELAY_MS = 60_000;
/** Long enough to load a cached model, but not to download one. */
const STARTUP_TIMEOUT_MS = 3_000;
const MAX_TEXT_LENGTH = 2_000;

// Some models give any two texts a cosine of 0.7. These unrelated texts measure that baseline.
const CALIBRATION_TEXTS = [
  'Prune the apple trees before the buds open.',
  'How do I rotate the keys of a database cluster?',
  'The orchestra rehearses the second movement tonight.',
  'Summarise last quarter’s sales by region.',
  'my knee hurts when I climb stairs',
];
const DEFAULT_MODEL_BASELINE_COSINE = 0.05;

/** Opens the embedding model, and reopens it with exponential backoff after each failure. */
export class Embedder {
  readonly settings: EmbeddingSettings;
  readonly #onReady: () => void;
  /** Undefined while no model is available. */
  modelHandle: EmbeddingModelHandle | undefined;
  /** The cause and the fix while no model is available. */
  lastError: string | undefined = 'the embedding model is being downloaded and loaded; retry later';
  #model: EmbeddingModel | undefined;
  #retryDelayMs = INITIAL_RETRY_DELAY_MS;
  readonly #stopController = new AbortController();
  #modelCloseController = new AbortController();
  #startupPromise: Promise<unknown> | undefined;

  constructor(settings: EmbeddingSettings, onReady: () => void = () => {}) {
    this.settings = settings;
    this.#onReady = onReady;
  }

  start(): void {
    this.#startupPromise ??= Promise.race([
      this.#openModel(),
      sleep(STARTUP_TIMEOUT_MS, undefined, { ref: false }),
    ]);
  }

  /** Returns the model, if available. Waits until at most `STARTUP_TIMEOUT_MS` after the start. */
  async waitForModel(): Promise<EmbeddingModelHandle | undefined> {
    this.start();
    await this.#startupPromise;
    return this.modelHandle;
  }

  close(): void {
    this.#stopController.abort();
    this.#releaseModel();
  }

  #releaseModel(): void {
    this.#modelCloseController.abort();
    this.#modelCloseController = new AbortController();
    this.modelHandle = undefined;
    this.#model?.close();
  }

  async #openModel(): Promise<void> {
    const { settings } = this;
    const { signal } = this.#stopController;
    if (settings.kind === 'off') {
      this.lastError = 'embeddings are disabled; unset SKILLGRAPH_EMBEDDING_MODEL to enable them';
      return;
    }
    try {
      this.#model =
        settings.kind === 'local'
          ? await openLocalModel(settings, signal)
          : createEndpointModel(settings, signal);
      const calibrationVectors = await this.#model.embedTexts(CALIBRATION_TEXTS, false);
      signal.throwIfAborted();
      this.modelHandle = this.#createModelHandle(
        this.#model,
        calibrationVectors.map(quantizeVector),
      );
      this.lastError = undefined;
      logger.info({ model: settings.model }, 'semantic search is enabled');
      this.#onReady();
    } catch (error) {
      this.#handleFailure(error);
    }
  }

  #createModelHandle(model: EmbeddingModel, calibrationVectors: Int8Array[]): EmbeddingModelHandle {
    const cosines = calibrationVectors.flatMap((a, index) =>
      calibrationVectors.slice(0, index).map((b) => computeCosineSimilarity(a, b)),
    );
    const meanCosine = cosines.reduce((sum, cosine) => sum + cosine) / cosines.length;
    const baseline = Math.max(0, meanCosine - DEFAULT_MODEL_BASELINE_COSINE);
    const dimensionCount = calibrationVectors[0]?.length ?? 0;
    const modelHandle: EmbeddingModelHandle = {
      id: `${model.id} ${dimensionCount}`,
      dimensionCount,
      batchSize: model.batchSize,
      closeSignal: this.#modelCloseController.signal,
      runSerialized: pLimit(1),
      normalizeSimilarity: (cosine) => (cosine - baseline) / (1 - baseline),
      embedTexts: async (texts, isInteractive) => {
        try {
          const vectors = await model.embedTexts(texts.map(truncateMiddle), isInteractive);
          if (vectors.some((vector) => vector.length !== dimensionCount)) {
            throw new ApplicationError(
              'UNAVAILABLE',
              `the model's vectors no longer have ${dimensionCount} dimensions; retry later`,
            );
          }
          this.#retryDelayMs = INITIAL_RETRY_DELAY_MS;
          return vectors.map(quantizeVector);
        } catch (error) {
          if (this.modelHandle === modelHandle) this.#handleFailure(error);
          return undefined;
        }
      },
    };
    return modelHandle;
  }

  #handleFailure(error: unknown): void {
    const { signal } = this.#stopController;
    this.#releaseModel();
    if (signal.aborted) return;

    this.lastError = getErrorMessage(error);
    logger.warn(
      { retryInMs: this.#retryDelayMs },
      `semantic search is disabled: ${this.lastError}`,
    );
    sleep(this.#retryDelayMs, undefined, { signal, ref: false }).then(
      () => this.#openModel(),
      () => {},
    );
    this.#retryDelayMs = Math.min(MAX_RETRY_DELAY_MS, this.#retryDelayMs * 2);
  }
}

/** Keeps both ends of a long `text`, within the input length of the default model. */
function truncateMiddle(text: string): string {
  return text.length <= MAX_TEXT_LENGTH ? text : `${text.slice(0, 650)} … ${text.slice(-350)}`;
}
