import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Caller } from '../../access/caller.ts';
import { isFieldVisible, type VisibleNode } from '../../access/visible-node.ts';
import { splitIntoChunks } from '../../common/chunks.ts';
import { getVersionId } from '../../model/node.ts';
import { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import { buildSkillTermSequence } from '../skill-text.ts';
import { countTerms, type TermSequence } from './term-sequence.ts';

/** Fits `MAX_SCANNED_SKILLS` term sequences of four times the typical size. */
const MAX_CACHE_BYTES = 96 * 2 ** 20;
const READ_BATCH_SIZE = 128;
const SEARCHABLE_FIELDS = ['description', 'trigger', 'when_to_use', 'body'];
/** Small, so that preloading delays other requests only briefly. */
const PRELOAD_BATCH_SIZE = 8;

/** Caches term sequences by version. A version is immutable, so no entry becomes stale. */
export class TermSequenceCache {
  readonly #cache = new LRUCache<string, TermSequence>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: (termSequence) => 500 + 4 * countTerms(termSequence),
  });
  /** Serializes large reads, so that concurrent searches of one library read each body once. */
  readonly #bulkReads = pLimit(1);

  /** Returns a term sequence for each of `skills`, built from the fields that `caller` may read. */
  async loadSequences(caller: Caller, skills: readonly VisibleNode[]): Promise<TermSequence[]> {
    const cachedSequences = skills.flatMap(
      (skill) => this.#cache.get(getCacheKey(caller, skill)) ?? [],
    );
    if (cachedSequences.length === skills.length) return cachedSequences;
    if (skills.length <= READ_BATCH_SIZE) return this.#loadBatch(caller, skills);
    const termSequences: TermSequence[] = [];
    for (const batch of splitIntoChunks(skills, READ_BATCH_SIZE)) {
      const loadBatch = (): Promise<TermSequence[]> => this.#loadBatch(caller, batch);
      const isCached = batch.every((skill) => this.#cache.has(getCacheKey(caller, skill)));
      termSequences.push(...(await (isCached ? loadBatch() : this.#bulkReads(loadBatch))));
    }
    return termSequences;
  }

  async #loadBatch(caller: Caller, skills: readonly VisibleNode[]): Promise<TermSequence[]> {
    const cachedSequences = skills.map((skill) => this.#cache.get(getCacheKey(caller, skill)));
    const uncachedSkills = skills.filter((_, index) => !cachedSequences[index]);
    const versions = (
      uncachedSkills.length > 0 ? await caller.loadVersions(uncachedSkills) : []
    ).values();
    const termSequences: TermSequence[] = [];
    await new CooperativeScheduler().forEach(skills.entries(), ([index, skill]) => {
      const termSequence =
        cachedSequences[index] ??
        buildSkillTermSequence({ ...skill, body: versions.next().value?.body ?? '' });
      if (!cachedSequences[index]) this.#cache.set(getCacheKey(caller, skill), termSequence);
      termSequences.push(termSequence);
    });
    return termSequences;
  }

  /** Loads the sequences of `skills` ahead of a search, as long as that causes no eviction. */
  async preloadSequences(
    caller: Caller,
    skills: readonly VisibleNode[],
    signal: AbortSignal,
  ): Promise<void> {
    const shouldContinue = (): boolean =>
      this.#cache.calculatedSize < 0.8 * MAX_CACHE_BYTES && !signal.aborted;
    if (!shouldContinue()) return;
    const uncachedSkills = skills.filter((skill) => !this.#cache.has(getCacheKey(caller, skill)));
    for (const batch of splitIntoChunks(uncachedSkills, PRELOAD_BATCH_SIZE)) {
      if (!shouldContinue()) return;
      await this.loadSequences(caller, batch);
    }
  }
}

/** A scan looks up thousands of keys, and rebuilding them would take longer than the scan. */
const cacheKeysBySkill = new WeakMap<VisibleNode, string>();

function getCacheKey({ tenant }: Caller, skill: VisibleNode): string {
  return cacheKeysBySkill.getOrInsertComputed(skill, () => {
    const hiddenFields = SEARCHABLE_FIELDS.filter((field) => !isFieldVisible(skill, field));
    return `${tenant}|${getVersionId(skill)}|${skill.name}|${hiddenFields.join()}`;
  });
}
