import { LRUCache } from 'lru-cache';
import type { DependencyKey } from './change-log.ts';
import type { Revision } from './revision.ts';

const MAX_CACHE_BYTES = 384 * 2 ** 20;
const BYTES_PER_DEPENDENCY_KEY = 64;
/** After this many conflicts a computation locks the revision, so that writes cannot starve it. */
const MAX_UNLOCKED_ATTEMPTS = 3;

export interface CacheEntry<T> {
  value: T;
  /** The latest sequence number of the change log at which `value` is known to be valid. */
  sequenceNumber: number;
  dependencyKeys: DependencyKey[];
  sizeBytes: number;
  /** A write overlapped the computation, so `value` is usable only as a stale value. */
  hasWriteConflict: boolean;
  /** The computation read the database, and the revision has not been read again since. */
  needsValidation: boolean;
}

/** A previous value and the keys invalidated since, from which it can be updated incrementally. */
export interface StaleValue<T> {
  value: T;
  invalidatedKeys: Set<DependencyKey>;
}

export type CacheComputation<T> = (
  tracker: DependencyTracker,
  getStaleValue: () => StaleValue<T> | undefined,
) => Promise<T>;

type EntryResolver = <T>(key: string, compute: CacheComputation<T>) => Promise<CacheEntry<T>>;

/** Collects the dependency keys and the estimated size of one computation's value. */
export class DependencyTracker {
  readonly #getOrComputeEntry: EntryResolver;
  readonly dependencyKeys = new Set<DependencyKey>();
  sizeBytes = 256;
  needsValidation = false;

  constructor(getOrComputeEntry: EntryResolver) {
    this.#getOrComputeEntry = getOrComputeEntry;
  }

  /** Records that `key` was read from the database. */
  addDependency(key: DependencyKey): void {
    this.dependencyKeys.add(key);
    this.needsValidation = true;
  }

  /** Adds the dependencies of a value that was not read from the database by this computation. */
  copyDependencies(keys: Iterable<DependencyKey>): void {
    for (const key of keys) this.dependencyKeys.add(key);
  }

  /** Adds `bytes` to the estimate of the memory that the value retains. */
  addSizeEstimate(bytes: number): void {
    this.sizeBytes += bytes;
  }

  /** Returns a separately cached value at the same revision, and inherits its dependencies. */
  async getOrCompute<T>(key: string, compute: CacheComputation<T>): Promise<T> {
    const entry = await this.#getOrComputeEntry(key, compute);
    this.copyDependencies(entry.dependencyKeys);
    this.needsValidation ||= entry.needsValidation;
    return entry.value;
  }
}

/** Caches values that are each computed at one revision, until a write invalidates a dependency. */
export class RevisionCache {
  readonly #entries = new LRUCache<string, CacheEntry<unknown>>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: (entry) =>
      Math.ceil(entry.sizeBytes) + entry.dependencyKeys.length * BYTES_PER_DEPENDENCY_KEY,
  });
  readonly #inFlightComputations = new Map<string, Promise<CacheEntry<unknown>>>();
  readonly #inFlightNestedComputations = new Map<string, Promise<CacheEntry<unknown>>>();

  /** Whether `entry` is valid at the latest revision that this server has read. */
  isEntryValid({ changeLog }: Revision, entry: CacheEntry<unknown>): boolean {
    if (entry.hasWriteConflict) return false;
    if (entry.sequenceNumber === changeLog.sequenceNumber) return true;
    if (!changeLog.isUnchangedSince(entry.sequenceNumber, entry.dependencyKeys)) return false;
    entry.sequenceNumber = changeLog.sequenceNumber;
    return true;
  }

  findValidEntry<T>(revision: Revision, key: string): CacheEntry<T> | undefined {
    const entry = this.#findStoredEntry<T>(revision, key);
    return entry && this.isEntryValid(revision, entry) ? entry : undefined;
  }

  /**
   * Returns an entry no older than the current `revision`. Concurrent misses share a computation.
   */
  async getOrComputeEntry<T>(
    revision: Revision,
    key: string,
    compute: CacheComputation<T>,
  ): Promise<CacheEntry<T>> {
    const minSequenceNumber = revision.changeLog.sequenceNumber;
    const id = buildTenantCacheKey(revision, key);
    for (;;) {
      const cachedEntry = this.findValidEntry<T>(revision, key);
      if (cachedEntry) return cachedEntry;
      const inFlightComputation = this.#inFlightComputations.get(id);
      if (!inFlightComputation) break;
      // The failure may predate this request, for example a token's creation, so it is not shared.
      const entry = await inFlightComputation.catch(() => undefined);
      if (entry && entry.sequenceNumber >= minSequenceNumber) return entry as CacheEntry<T>;
    }
    const computation = this.#computeWithRetries(revision, key, compute).finally(() =>
      this.#inFlightComputations.delete(id),
    );
    this.#inFlightComputations.set(id, computation);
    return computation;
  }

  async #computeWithRetries<T>(
    revision: Revision,
    key: string,
    compute: CacheComputation<T>,
  ): Promise<CacheEntry<T>> {
    for (let attempt = 0; attempt < MAX_UNLOCKED_ATTEMPTS; attempt++) {
      const entry = await this.#attemptComputation(
        revision,
        key,
        compute,
        revision.readLockedRevision,
      );
      if (entry) return entry;
    }
    const lockedEntry = await revision.withRevisionLock(() =>
      this.#attemptComputation(revision, key, compute, async () => {}),
    );
    return lockedEntry ?? this.#computeWithRetries(revision, key, compute);
  }

  /**
   * Runs `compute` at the last revision that was read under the lock. Returns undefined if
   * `validateRevision` finds that a write committed in the meantime; the caller then retries.
   */
  async #attemptComputation<T>(
    revision: Revision,
    key: string,
    compute: CacheComputation<T>,
    validateRevision: () => Promise<void>,
  ): Promise<CacheEntry<T> | undefined> {
    const { sequenceNumber } = revision.changeLog;
    const computedEntries = new Map<string, CacheEntry<unknown>>();
    const resolveEntry = async <Value>(
      key: string,
      compute: CacheComputation<Value>,
    ): Promise<CacheEntry<Value>> => {
      const existingEntry =
        (computedEntries.get(key) as CacheEntry<Value> | undefined) ??
        this.findValidEntry<Value>(revision, key);
      if (existingEntry) return existingEntry;
      const computationId = `${sequenceNumber}|${buildTenantCacheKey(revision, key)}`;
      const entry = await this.#shareComputation(computationId, async () => {
        const tracker = new DependencyTracker(resolveEntry);
        const value = await compute(tracker, () => this.#findStaleValue<Value>(revision, key));
        return {
          value,
          sequenceNumber,
          dependencyKeys: [...tracker.dependencyKeys],
          sizeBytes: tracker.sizeBytes,
          hasWriteConflict: false,
          needsValidation: tracker.needsValidation,
        };
      });
      computedEntries.set(key, entry);
      return entry;
    };

    const [outcome] = await Promise.allSettled([resolveEntry(key, compute)]);
    if (outcome.status === 'rejected' && outcome.reason?.code === 'UNAVAILABLE') {
      throw outcome.reason;
    }
    // After a failure, nested computations may still be in flight. Validation cannot cover those.
    const completedEntries = [...computedEntries];
    // A value built only from cached entries cannot have observed a partially applied write.
    if (outcome.status === 'rejected' || outcome.value.needsValidation) await validateRevision();
    const hasWriteConflict = revision.changeLog.sequenceNumber !== sequenceNumber;
    for (const [key, entry] of completedEntries) {
      entry.hasWriteConflict = hasWriteConflict;
      entry.needsValidation = false;
      if (!this.findValidEntry(revision, key))
        this.#entries.set(buildTenantCacheKey(revision, key), entry);
    }
    if (hasWriteConflict) return undefined;
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  /** Attempts at the same sequence number share a computation, but each validates it separately. */
  #shareComputation<T>(id: string, compute: () => Promise<CacheEntry<T>>): Promise<CacheEntry<T>> {
    return this.#inFlightNestedComputations.getOrInsertComputed(id, () =>
      compute().finally(() => this.#inFlightNestedComputations.delete(id)),
    ) as Promise<CacheEntry<T>>;
  }

  #findStaleValue<T>(revision: Revision, key: string): StaleValue<T> | undefined {
    const entry = this.#findStoredEntry<T>(revision, key);
    const invalidatedKeys =
      entry && revision.changeLog.findKeysInvalidatedSince(entry.sequenceNumber);
    return entry && invalidatedKeys && { value: entry.value, invalidatedKeys };
  }

  #findStoredEntry<T>(revision: Revision, key: string): CacheEntry<T> | undefined {
    return this.#entries.get(buildTenantCacheKey(revision, key)) as CacheEntry<T> | undefined;
  }
}

function buildTenantCacheKey(revision: Revision, key: string): string {
  return `${revision.tenant}|${key}`;
}
