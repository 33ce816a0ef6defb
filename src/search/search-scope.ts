import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import { compareByAddress, findLowerBoundIndex } from '../access/catalog.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { isAttachedSkill } from '../formats/attached-skill.ts';
import { isFilterMatch, type NodeFilter } from '../library/list-nodes.ts';
import type { Address } from '../model/address.ts';
import { SKILL } from '../model/node.ts';
import { computeTermHash } from './ranking/term-sequence.ts';

/** Without `under`, the filter covers every workspace. */
export type SkillFilter = Partial<
  Pick<NodeFilter, 'under' | 'enabled' | 'origin' | 'package' | 'where'>
>;

const scopesByNodeList = new WeakMap<readonly VisibleNode[], SearchScope>();

/** The immutable set of skills that a search covers. Derived data is cached per instance. */
export class SearchScope {
  readonly skills: readonly VisibleNode[];
  readonly #filteredScopes = new LRUCache<string, SearchScope>({ max: 16 });
  #nameHashes: Int32Array | undefined;

  /** Sorted by address. */
  readonly storedSkills: readonly VisibleNode[];
  /** Skills attached to a run. They are not indexed, and no data derived from them is persisted. */
  readonly attachedSkills: readonly VisibleNode[];

  private constructor(skills: readonly VisibleNode[]) {
    this.skills = skills;
    this.attachedSkills = skills.filter(isAttachedSkill);
    this.storedSkills =
      this.attachedSkills.length > 0 ? skills.filter((skill) => !isAttachedSkill(skill)) : skills;
  }

  /** Returns the scope of the skills in `nodes`, memoized by the identity of `nodes`. */
  static create(nodes: readonly VisibleNode[], isSorted = false): SearchScope {
    return scopesByNodeList.getOrInsertComputed(nodes, () => {
      const skills = nodes.filter((node) => node.nodeType === SKILL);
      return new SearchScope(isSorted ? skills : skills.sort(compareByAddress));
    });
  }

  static async loadReadableSkills(caller: Caller): Promise<SearchScope> {
    return SearchScope.create(await caller.listVisibleNodes(), true);
  }

  /** Returns the index in `storedSkills` of the skill at `address`, if there is one. */
  findIndex(address: Address): number | undefined {
    const index = findLowerBoundIndex(this.storedSkills, address);
    return this.storedSkills[index]?.address === address ? index : undefined;
  }

  findByName(name: string): VisibleNode[] {
    this.#nameHashes ??= new Int32Array(this.skills.map((skill) => computeTermHash(skill.name)));
    const hashes = this.#nameHashes;
    const hash = computeTermHash(name);
    const matchingSkills: VisibleNode[] = [];
    for (let index = hashes.indexOf(hash); index >= 0; index = hashes.indexOf(hash, index + 1)) {
      const skill = this.skills[index];
      if (skill?.name === name) matchingSkills.push(skill);
    }
    return matchingSkills;
  }

  applyFilter(filter: SkillFilter): SearchScope {
    if (Object.values(filter).every((value) => value === undefined || value === null)) return this;
    const key = JSON.stringify(filter);
    const isMatch = (skill: VisibleNode): boolean =>
      isFilterMatch(skill, { ...filter, under: filter.under ?? skill.address });
    if (filter.where) return new SearchScope(this.skills.filter(isMatch));
    const filteredScope =
      this.#filteredScopes.get(key) ?? new SearchScope(this.skills.filter(isMatch));
    this.#filteredScopes.set(key, filteredScope);
    return filteredScope;
  }
}

/** Returns at most `count` evenly spaced elements of `items`. */
export function sampleEvenly<T>(items: readonly T[], count: number): readonly T[] {
  if (items.length <= count) return items;
  const indexes = Array.from({ length: count }, (_, rank) =>
    Math.floor((rank * items.length) / count),
  );
  return indexes.flatMap((index) => items.slice(index, index + 1));
}
