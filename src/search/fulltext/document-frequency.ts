import { LRUCache } from 'lru-cache';
import type { Caller } from '../../access/caller.ts';
import { countOccurrences } from '../../analysis/count-occurrences.ts';
import { computeTermHash } from '../ranking/term-sequence.ts';
import type { TermSequenceCache } from '../ranking/term-sequence-cache.ts';
import { type SearchScope, sampleEvenly } from '../search-scope.ts';

/** Estimates the fraction of skill bodies that contain `term`. */
export type DocumentFrequency = (term: string) => number;

/** Up to this size, a query is fast whichever terms it contains. */
const MAX_UNSAMPLED_SCOPE_SIZE = 500;
const SAMPLE_SIZE = 128;
const TTL_MS = 600_000;

/** Estimates from a sample. An estimate only selects terms to skip, so it may be stale. */
export class DocumentFrequencyEstimator {
  readonly #termSequenceCache: TermSequenceCache;
  readonly #estimates = new LRUCache<
    string,
    DocumentFrequency,
    { caller: Caller; scope: SearchScope }
  >({
    max: 64,
    ttl: TTL_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) =>
      this.#computeEstimate(context.caller, context.scope),
  });

  constructor(termSequenceCache: TermSequenceCache) {
    this.#termSequenceCache = termSequenceCache;
  }

  /** Returns undefined if `scope` has at most `MAX_UNSAMPLED_SCOPE_SIZE` stored skills. */
  async getEstimate(caller: Caller, scope: SearchScope): Promise<DocumentFrequency | undefined> {
    const { length } = scope.storedSkills;
    if (length <= MAX_UNSAMPLED_SCOPE_SIZE) return undefined;
    const key = `${caller.tenant}|${caller.principal.policy.fingerprint}|${Math.floor(Math.log2(length))}`;
    return this.#estimates.fetch(key, { context: { caller, scope } });
  }

  async #computeEstimate(caller: Caller, scope: SearchScope): Promise<DocumentFrequency> {
    const sample = sampleEvenly(scope.storedSkills, SAMPLE_SIZE);
    const sequences = await this.#termSequenceCache.loadSequences(caller, sample);
    const counts = countOccurrences(sequences.values().flatMap(({ body }) => new Set(body)));
    // Most terms occur once, which is little evidence, so they are treated as absent.
    const repeatedTermCounts = new Map([...counts].filter(([, count]) => count > 1));
    return (term) => (repeatedTermCounts.get(computeTermHash(term)) ?? 0.7) / SAMPLE_SIZE;
  }
}
