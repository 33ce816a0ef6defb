import { setTimeout as sleep } from 'node:timers/promises';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { SkillText } from '../analysis/skill-text.ts';
import type { Authenticator } from '../authentication/authenticator.ts';
import { coalesceCalls } from '../common/batcher.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { getErrorMessage } from '../common/errors.ts';
import type { EmbeddingSettings } from '../platform/config.ts';
import { logger } from '../platform/logger.ts';
import type { Graph } from '../storage/graph.ts';
import { listTenants } from '../storage/repositories/tenant-repository.ts';
import { Embedder } from './embedding/embedder.ts';
import { SemanticIndex } from './embedding/semantic-index.ts';
import { computeCosineSimilarity } from './embedding/vector-math.ts';
import { DocumentFrequencyEstimator } from './fulltext/document-frequency.ts';
import {
  type MatchMessage,
  type MatchRequest,
  type MatchScope,
  matchSkills,
  scoreMatches,
} from './match-skills.ts';
import { type PassageHit, PassageSearch } from './passage-search.ts';
import { TermSequenceCache } from './ranking/term-sequence-cache.ts';
import type { SearchContext } from './retrieve-candidates.ts';
import { SearchScope, type SkillFilter } from './search-scope.ts';
import {
  type ScoredSkill,
  type SearchRequest,
  type SkillHit,
  searchSkills,
} from './search-skills.ts';
import { findSimilarSkills } from './similar-skills.ts';
import { buildEmbeddingText } from './skill-text.ts';

export interface SearchStatus {
  semantic: boolean;
  model: string | null;
  reason: string | null;
  skills: number;
  pendingEmbeddings: number;
}

/** One vector for each text. `computeSimilarity` ranges from about 0 (unrelated) to 1 (equal). */
export interface EmbeddingBatch {
  vectors: Int8Array[];
  computeSimilarity(a: Int8Array, b: Int8Array): number;
}

/** Throttles index updates, because writes arrive in bursts and each update scans every skill. */
const INDEX_UPDATE_DELAY_MS = 300;

/** Owns a server's embedding model, vectors and search caches. */
export class SearchService {
  readonly #graph: Graph;
  readonly #authenticator: Authenticator;
  readonly #embedder: Embedder;
  readonly #termSequenceCache = new TermSequenceCache();
  readonly #frequencyEstimator = new DocumentFrequencyEstimator(this.#termSequenceCache);
  readonly #passageSearch = new PassageSearch();
  readonly #semanticIndexes = new Map<string, SemanticIndex>();
  readonly #indexUpdaters = new Map<string, () => Promise<void>>();

  constructor(
    { graph, authenticator }: { graph: Graph; authenticator: Authenticator },
    settings: EmbeddingSettings,
  ) {
    this.#graph = graph;
    this.#authenticator = authenticator;
    this.#embedder = new Embedder(settings, () => void this.#indexAllTenants());
    graph.addWriteListener((tenant) => this.#scheduleIndexUpdate(tenant));
  }

  /** Starts loading the model and embedding the skills that have no vector, in the background. */
  start(): void {
    this.#embedder.start();
  }

  async stop(): Promise<void> {
    this.#embedder.close();
  }

  /** Searches the nodes in `request.within`, or else every skill that `caller` may read. */
  async searchSkills(
    caller: Caller,
    request: SearchRequest & { filter?: SkillFilter; within?: readonly VisibleNode[] },
  ): Promise<SkillHit[]> {
    const { within, filter = {} } = request;
    const scope = within
      ? SearchScope.create(within)
      : await SearchScope.loadReadableSkills(caller);
    const context = await this.#createContext(caller, request.mode !== 'FULLTEXT');
    return searchSkills(context, scope.applyFilter(filter), request);
  }

  /** Returns each of `skills` with its match score, best first. See `getMatchThreshold`. */
  async scoreMatches(
    caller: Caller,
    skills: readonly VisibleNode[],
    message: MatchMessage,
  ): Promise<ScoredSkill[]> {
    return scoreMatches(await this.#createContext(caller), skills, message);
  }

  /** Returns the skills of `grant` whose match score reaches the threshold, best first. */
  async matchSkills(
    caller: Caller,
    grant: MatchScope,
    request: MatchRequest,
  ): Promise<ScoredSkill[]> {
    return matchSkills(await this.#createContext(caller), grant, request);
  }

  /** Returns the near-duplicates of a stored skill or a draft, most similar first. */
  async findSimilarSkills(
    caller: Caller,
    skill: VisibleNode | SkillText,
    first = 5,
  ): Promise<ScoredSkill[]> {
    const context = await this.#createContext(caller);
    return findSimilarSkills(context, await SearchScope.loadReadableSkills(caller), skill, first);
  }

  /** Returns the top `first` passages for `query` in the bodies of `documents`. */
  async searchPassages(
    caller: Caller,
    documents: readonly VisibleNode[],
    query: string,
    first = 5,
  ): Promise<PassageHit[]> {
    const context = await this.#createContext(caller);
    return this.#passageSearch.searchPassages(context, documents, query, first);
  }

  /** Embeds `texts` at background priority without saving them. Undefined if there is no model. */
  async embedTexts(texts: readonly string[]): Promise<EmbeddingBatch | undefined> {
    const modelHandle = await this.#embedder.waitForModel();
    if (!modelHandle) return undefined;
    const vectors: Int8Array[] = [];
    for (const batch of splitIntoChunks(texts, modelHandle.batchSize)) {
      const batchVectors = await modelHandle.runSerialized(() =>
        modelHandle.embedTexts(batch, false),
      );
      if (!batchVectors) return undefined;
      vectors.push(...batchVectors);
    }
    return {
      vectors,
      computeSimilarity: (a, b) => modelHandle.normalizeSimilarity(computeCosineSimilarity(a, b)),
    };
  }

  async getStatus(caller: Caller): Promise<SearchStatus> {
    const { storedSkills: skills } = await SearchScope.loadReadableSkills(caller);
    const { semanticIndex } = await this.#createContext(caller);
    const pendingCount =
      (await semanticIndex?.enqueueMissingEmbeddings(skills, buildEmbeddingText)) ?? skills.length;
    const { settings, modelHandle, lastError } = this.#embedder;
    return {
      semantic: modelHandle !== undefined,
      model: settings.kind === 'off' ? null : settings.model,
      reason: lastError ?? null,
      skills: skills.length,
      pendingEmbeddings: settings.kind === 'off' ? 0 : pendingCount,
    };
  }

  async #createContext(caller: Caller, useEmbeddings = true): Promise<SearchContext> {
    const modelHandle = useEmbeddings ? await this.#embedder.waitForModel() : undefined;
    let semanticIndex = modelHandle && this.#semanticIndexes.get(caller.tenant);
    if (modelHandle && semanticIndex?.modelHandle !== modelHandle) {
      semanticIndex = new SemanticIndex(
        this.#graph.database,
        caller.tenant,
        modelHandle,
        semanticIndex,
      );
      this.#semanticIndexes.set(caller.tenant, semanticIndex);
    }
    return {
      caller,
      termSequenceCache: this.#termSequenceCache,
      frequencyEstimator: this.#frequencyEstimator,
      semanticIndex,
    };
  }

  /** Indexes one tenant at a time, so that the batches of active tenants are hardly delayed. */
  async #indexAllTenants(): Promise<void> {
    const tenants = await listTenants(this.#graph.database).catch(() => []);
    for (const { name } of tenants) {
      await this.#indexTenant(name);
      await this.#semanticIndexes.get(name)?.waitUntilIdle();
    }
  }

  #scheduleIndexUpdate(tenant: string): void {
    if (!this.#embedder.modelHandle) return;
    const updateIndex = this.#indexUpdaters.getOrInsertComputed(tenant, () =>
      coalesceCalls(async () => {
        await this.#indexTenant(tenant);
        await sleep(INDEX_UPDATE_DELAY_MS, undefined, { ref: false });
      }),
    );
    void updateIndex();
  }

  /** Enqueues new skills for embedding. After a failure, the next search or write retries. */
  async #indexTenant(tenant: string): Promise<void> {
    const { modelHandle } = this.#embedder;
    if (!modelHandle) return;
    try {
      const caller = await this.#authenticator.createAdminCaller(tenant);
      const { semanticIndex } = await this.#createContext(caller);
      const { storedSkills } = await SearchScope.loadReadableSkills(caller);
      await semanticIndex?.enqueueMissingEmbeddings(storedSkills, buildEmbeddingText);
      await this.#termSequenceCache.preloadSequences(caller, storedSkills, modelHandle.closeSignal);
    } catch (error) {
      if (!modelHandle.closeSignal.aborted) {
        logger.warn({ tenant }, `cannot enqueue skills for embedding: ${getErrorMessage(error)}`);
      }
    }
  }
}
