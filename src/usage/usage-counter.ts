import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import type { GrantedSkill } from '../grants/order-candidates.ts';
import { buildStorageKey } from '../model/address.ts';
import { buildUsageKey, type UsageIncrement } from '../storage/repositories/usage-repository.ts';

/** Bounds the database load from counting, for any number of agents and skills. */
const MAX_INCREMENTS_PER_FLUSH = 500;

/** Counts loads outside runs in memory, and saves the sums in bounded batches. */
export class UsageCounter {
  readonly #saveIncrements: (increments: UsageIncrement[]) => Promise<void>;
  /** The unsaved sum for each skill and agent, oldest first. */
  readonly #pendingIncrements = new Map<string, UsageIncrement>();
  /**
   * A `GrantedSkill` belongs to one agent's grant, so it identifies a sum without building a key.
   */
  readonly #incrementsByGrantedSkill = new WeakMap<GrantedSkill, UsageIncrement>();
  readonly #countedSkillKeys = new LRUCache<string, true>({ max: 100_000 });
  /** These keys are flushed first, because their skills may still be reported as never used. */
  readonly #priorityKeys = new Set<string>();

  constructor(saveIncrements: (increments: UsageIncrement[]) => Promise<void>) {
    this.#saveIncrements = saveIncrements;
  }

  recordLoad(caller: Caller, grantedSkill: GrantedSkill): void {
    const sum = this.#incrementsByGrantedSkill.get(grantedSkill);
    if (sum?.loads) {
      sum.loads++;
      sum.at = Date.now();
      return;
    }
    const { tenant, principal } = caller;
    const agentId = principal.claim.agentId ?? '';
    const increment = { tenant, skillId: grantedSkill.skill.id, agentId, loads: 1, at: Date.now() };
    this.#incrementsByGrantedSkill.set(
      grantedSkill,
      mergeIncrement(this.#pendingIncrements, increment),
    );
    const skillKey = buildStorageKey(tenant, increment.skillId);
    if (!this.#countedSkillKeys.has(skillKey)) {
      this.#countedSkillKeys.set(skillKey, true);
      this.#priorityKeys.add(buildUsageKey(increment));
    }
  }

  /** Saves up to `MAX_INCREMENTS_PER_FLUSH` sums. If saving fails, they are queued again. */
  async flush(): Promise<void> {
    const increments: UsageIncrement[] = [];
    for (const keys of [this.#priorityKeys, this.#pendingIncrements.keys()]) {
      for (const key of keys) {
        if (increments.length === MAX_INCREMENTS_PER_FLUSH) break;
        const sum = this.#pendingIncrements.get(key);
        this.#pendingIncrements.delete(key);
        this.#priorityKeys.delete(key);
        if (!sum) continue;
        increments.push({ ...sum });
        sum.loads = 0;
      }
    }
    if (increments.length === 0) return;
    try {
      await this.#saveIncrements(increments);
    } catch (error) {
      for (const increment of increments) mergeIncrement(this.#pendingIncrements, increment);
      throw error;
    }
  }

  async flushAll(): Promise<void> {
    while (this.#pendingIncrements.size > 0) await this.flush();
  }
}

/** Adds `increment` to the entry of `sums` for its skill and agent, and returns that entry. */
export function mergeIncrement(
  sums: Map<string, UsageIncrement>,
  increment: UsageIncrement,
): UsageIncrement {
  const sum = sums.getOrInsertComputed(buildUsageKey(increment), () => ({
    ...increment,
    loads: 0,
  }));
  sum.loads += increment.loads;
  sum.at = Math.max(sum.at, increment.at);
  return sum;
}
