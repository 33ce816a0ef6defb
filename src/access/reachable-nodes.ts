import type { Properties } from '../formats/properties.ts';
import { type Address, getParentAddress } from '../model/address.ts';
import { INSTALLATION_SKILLS_ADDRESS } from '../model/global-skills.ts';
import { FOLDER, isImplicitFolder, SKILL, type StoredNode } from '../model/node.ts';
import type { DependencyTracker } from '../storage/revision-cache.ts';
import type { Policy } from './policy.ts';
import type { NodeSet } from './traversal.ts';
import { createVisibleNode, getEnforcedProperties, type VisibleNode } from './visible-node.ts';

/** The estimated memory that a grant retains per node, including its line in the index. */
const RESOLVED_NODE_BYTES = 600;

/** A node that the caller may read, and whether the grant's agent may also read it. */
export interface ResolvedNode {
  node: VisibleNode;
  isReadableByAgent: boolean;
}

/** The fields of a hidden local skill that decide whether it shadows a global skill. */
export interface UnreadableLocalSkill {
  name: string;
  enabled: boolean;
  hasDescription: boolean;
  enforcedProperties: Properties;
}

/** The result of one traversal, filtered for the caller and an agent. */
export class ReachableNodes {
  readonly #tracker: DependencyTracker;
  readonly #nodes: NodeSet;
  readonly #globalSkills: StoredNode[];
  readonly #callerPolicy: Policy;
  readonly #combinedPolicy: Policy;

  constructor(
    tracker: DependencyTracker,
    nodes: NodeSet,
    globalSkills: StoredNode[],
    callerPolicy: Policy,
    combinedPolicy: Policy,
  ) {
    this.#tracker = tracker;
    this.#nodes = nodes;
    this.#globalSkills = globalSkills;
    this.#callerPolicy = callerPolicy;
    this.#combinedPolicy = combinedPolicy;
  }

  /** Returns the node at `address`, or the nodes that match an alias. */
  lookUpNodes(address: Address): ResolvedNode[] {
    return this.#applyPolicy(this.#nodes.lookUpNodes(address));
  }

  /** Each skill is authorized separately, so the folder at `address` need not be readable. */
  listDescendantSkills(address: Address): ResolvedNode[] {
    if (this.#nodes.nodesByAddress.get(address)?.nodeType !== FOLDER) return [];
    return this.#applyPolicy(
      this.#nodes.listDescendants(address).filter((node) => node.nodeType === SKILL),
    );
  }

  listGlobalSkills(folder: Address): ResolvedNode[] {
    return this.#applyPolicy(
      this.#globalSkills.filter((node) => getParentAddress(node.address) === folder),
    );
  }

  listUnreadableLocalSkills(): UnreadableLocalSkill[] {
    return this.#globalSkills
      .filter(
        (node) =>
          getParentAddress(node.address) === INSTALLATION_SKILLS_ADDRESS &&
          !this.#callerPolicy.filterNode(node),
      )
      .map((node) => {
        const { name, enabled, hasDescription } = node;
        return { name, enabled, hasDescription, enforcedProperties: getEnforcedProperties(node) };
      });
  }

  #applyPolicy(nodes: StoredNode[]): ResolvedNode[] {
    return nodes.map((node) => this.#applyPolicyToNode(node)).filter((node) => node !== null);
  }

  #applyPolicyToNode(storedNode: StoredNode): ResolvedNode | null {
    if (isImplicitFolder(storedNode)) return this.#applyPolicyToFolder(storedNode);
    const agentNode = this.#combinedPolicy.filterNode(storedNode);
    const node = agentNode ?? this.#callerPolicy.filterNode(storedNode);
    this.#tracker.addSizeEstimate(node?.mask ? 2 * RESOLVED_NODE_BYTES : RESOLVED_NODE_BYTES);
    return node && { node, isReadableByAgent: agentNode !== null };
  }

  #applyPolicyToFolder(folder: StoredNode): ResolvedNode | null {
    const hasReadableDescendant = this.#nodes
      .listDescendants(folder.address)
      .some((node) => !isImplicitFolder(node) && this.#callerPolicy.filterNode(node));
    return hasReadableDescendant
      ? { node: createVisibleNode(folder), isReadableByAgent: true }
      : null;
  }
}
