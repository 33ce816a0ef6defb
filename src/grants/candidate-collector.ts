import type { ReachableNodes, ResolvedNode } from '../access/reachable-nodes.ts';
import { getEnforcedProperties, type VisibleNode } from '../access/visible-node.ts';
import { compareCodePoints } from '../common/code-points.ts';
import { usesGlobalSkills } from '../formats/flags.ts';
import { coerceString } from '../formats/properties.ts';
import { type Address, formatDisplayAddress, getLastSegment, isAlias } from '../model/address.ts';
import { INSTALLATION_SKILLS_ADDRESS, PACKAGE_SKILLS_ADDRESS } from '../model/global-skills.ts';
import { BUNDLE, FOLDER, type Reference, SKILL } from '../model/node.ts';

export type GrantSource = 'AGENT' | 'STEP' | 'RUN' | 'INSTALLATION' | 'PACKAGE';

export type ExclusionReason =
  | 'SHADOWED'
  | 'HIDDEN_BY_LOCAL'
  | 'DISABLED'
  | 'DANGLING'
  | 'UNREADABLE'
  | 'INVALID_NAME'
  | 'BLANK_DESCRIPTION'
  | 'NOT_A_SKILL'
  | 'AMBIGUOUS'
  | 'CYCLE'
  | 'MISSING_VERSION'
  | 'GATED'
  | 'OPTED_OUT';

export interface ExclusionCause {
  reason: ExclusionReason;
  detail: string;
}

/** A skill that may be granted, or a reference that resolves to no skill. */
export interface GrantCandidate {
  name: string;
  source: GrantSource;
  skill?: VisibleNode;
  /** The referenced folder or bundle, if the skill is granted through one. */
  via?: Address;
  /** Whether an agent, a step or a bundle references the skill itself. */
  isDirectlyReferenced: boolean;
  /** The version that its reference pins. */
  pinnedVersion?: number;
  /** Set if the candidate is excluded regardless of its position in the grant order. */
  exclusionCause?: ExclusionCause;
}

const GLOBAL_SKILL_FOLDERS = [
  ['INSTALLATION', INSTALLATION_SKILLS_ADDRESS],
  ['PACKAGE', PACKAGE_SKILLS_ADDRESS],
] as const;

/**
 * Collects candidates in grant order: references as listed, bundles depth first, folders by name.
 */
export class CandidateCollector {
  readonly #reachableNodes: ReachableNodes;
  readonly candidates: GrantCandidate[] = [];
  /** Each visited bundle once, parent first. */
  readonly bundles: VisibleNode[] = [];

  constructor(reachableNodes: ReachableNodes) {
    this.#reachableNodes = reachableNodes;
  }

  get instructions(): string[] {
    return this.bundles.flatMap(
      (bundle) => coerceString(bundle.properties.instruction)?.trim() || [],
    );
  }

  /** `referrer` declares `references`. An ambiguous name resolves to the match from its source. */
  addReferences(
    references: Reference[],
    source: GrantSource,
    referrer: VisibleNode | undefined,
  ): this {
    for (const reference of references) {
      if (reference.property === 'skills') this.#followReference(reference, source, referrer, []);
    }
    return this;
  }

  addGlobalSkills(agent: VisibleNode): this {
    const exclusionCause: ExclusionCause | undefined = isAgentUsingGlobalSkills(agent)
      ? undefined
      : { reason: 'OPTED_OUT', detail: 'the agent has global_skills: false' };
    for (const [source, address] of GLOBAL_SKILL_FOLDERS) {
      for (const match of sortByName(this.#reachableNodes.listGlobalSkills(address))) {
        this.#addSkill(match, { source, isDirectlyReferenced: false, exclusionCause });
      }
    }
    return this;
  }

  #followReference(
    { target, version }: Reference,
    source: GrantSource,
    referrer: VisibleNode | undefined,
    bundleStack: VisibleNode[],
  ): void {
    const via = bundleStack[0]?.address;
    const addExclusion = (reason: ExclusionReason, cause: string): void => {
      const exclusionCause = { reason, detail: `${formatDisplayAddress(target)} ${cause}` };
      this.candidates.push({
        name: getLastSegment(target),
        source,
        via,
        isDirectlyReferenced: true,
        exclusionCause,
      });
    };
    const matches = selectPreferredMatches(this.#reachableNodes.lookUpNodes(target), referrer);
    const [match] = matches;
    const node = match?.node;
    const folderAddress = isAlias(target) ? node?.address : target;
    const descendantSkills = folderAddress
      ? sortByName(this.#reachableNodes.listDescendantSkills(folderAddress))
      : [];

    if (matches.length > 1) {
      const paths = matches.map((candidate) => formatDisplayAddress(candidate.node.address)).sort();
      addExclusion(
        'AMBIGUOUS',
        `could be ${paths.join(' or ')}; reference one of them by its path`,
      );
    } else if (descendantSkills.length > 0 || node?.nodeType === FOLDER) {
      for (const skill of descendantSkills) {
        this.#addSkill(skill, { source, via: via ?? folderAddress, isDirectlyReferenced: false });
      }
    } else if (!match || !node) {
      const hint = 'import it, allow it in a role, or remove the reference';
      addExclusion('DANGLING', `resolves to no node that the agent may read; ${hint}`);
    } else if (node.nodeType === SKILL) {
      this.#addSkill(match, { source, via, isDirectlyReferenced: true, pinnedVersion: version });
    } else if (!match.isReadableByAgent) {
      addExclusion('UNREADABLE', "is not readable with the agent's roles");
    } else if (node.nodeType !== BUNDLE) {
      addExclusion('NOT_A_SKILL', `is a ${node.nodeType}, not a skill, folder or bundle`);
    } else if (!node.enabled) {
      addExclusion('DISABLED', 'is disabled');
    } else if (bundleStack.some(({ id }) => id === node.id)) {
      addExclusion(
        'CYCLE',
        `includes itself through ${bundleStack.map(({ name }) => `@${name}`).join(', ')}`,
      );
    } else if (!this.bundles.some(({ id }) => id === node.id)) {
      this.bundles.push(node);
      for (const member of node.references) {
        this.#followReference(member, source, node, [...bundleStack, node]);
      }
    }
  }

  #addSkill(
    { node, isReadableByAgent }: ResolvedNode,
    attributes: Omit<GrantCandidate, 'name' | 'skill'>,
  ): void {
    const { source, via, isDirectlyReferenced, pinnedVersion } = attributes;
    const exclusionCause =
      attributes.exclusionCause ?? (isReadableByAgent ? undefined : createUnreadableCause(node));
    // Object spread is too slow here: an edit to a global skill rebuilds every grant.
    this.candidates.push({
      name: node.name,
      source,
      skill: node,
      via,
      isDirectlyReferenced,
      pinnedVersion,
      exclusionCause,
    });
  }
}

function createUnreadableCause({ address }: VisibleNode): ExclusionCause {
  const detail = `${formatDisplayAddress(address)} is not readable with the agent's roles`;
  return { reason: 'UNREADABLE', detail };
}

export function isAgentUsingGlobalSkills(agent: VisibleNode): boolean {
  return usesGlobalSkills(getEnforcedProperties(agent));
}

/**
 * Narrows the `matches` of one name to those that the agent can read, and then to those from the
 * same package or import source as `referrer`. A filter that leaves no match is skipped.
 */
function selectPreferredMatches(
  matches: ResolvedNode[],
  referrer: VisibleNode | undefined,
): ResolvedNode[] {
  if (matches.length < 2) return matches;
  const sourceId = referrer?.package ?? referrer?.createdFrom;
  const readableMatches = filterOrRetainAll(matches, (match) => match.isReadableByAgent);
  return filterOrRetainAll(
    readableMatches,
    ({ node }) => sourceId !== undefined && (node.package ?? node.createdFrom) === sourceId,
  );
}

function filterOrRetainAll<Item>(items: Item[], predicate: (item: Item) => boolean): Item[] {
  return items.some(predicate) ? items.filter(predicate) : items;
}

function sortByName(matches: ResolvedNode[]): ResolvedNode[] {
  return matches.toSorted(
    ({ node: a }, { node: b }) =>
      compareCodePoints(a.name, b.name) || compareCodePoints(a.address, b.address),
  );
}
