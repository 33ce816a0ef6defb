import { type Address, getDescendantPrefix, isAlias } from '../model/address.ts';
import { FOLDER, listAliases, SKILL, type StoredNode } from '../model/node.ts';
import { type DependencyKey, includesKeyOrPrefix } from '../storage/change-log.ts';
import { estimateNodeBytes, type NodeRepository } from '../storage/node-repository.ts';
import type { CacheComputation, DependencyTracker, StaleValue } from '../storage/revision-cache.ts';

/** Above this many changes, a new traversal is faster than an incremental update. */
const MAX_INCREMENTAL_CHANGES = 64;

/** Stored nodes, indexed by address and by alias. */
export class NodeSet {
  readonly nodesByAddress: ReadonlyMap<Address, StoredNode>;
  #nodesByAlias: Map<Address, StoredNode[]> | undefined;

  constructor(nodesByAddress: ReadonlyMap<Address, StoredNode>) {
    this.nodesByAddress = nodesByAddress;
  }

  /** Returns the node at `address`, or the nodes that match an alias. */
  lookUpNodes(address: Address): StoredNode[] {
    if (isAlias(address)) return this.#getNodesByAlias().get(address) ?? [];
    const node = this.nodesByAddress.get(address);
    return node ? [node] : [];
  }

  listDescendants(folderAddress: Address): StoredNode[] {
    const prefix = getDescendantPrefix(folderAddress);
    return [...this.nodesByAddress.values()].filter((node) => node.address.startsWith(prefix));
  }

  #getNodesByAlias(): Map<Address, StoredNode[]> {
    if (!this.#nodesByAlias) {
      this.#nodesByAlias = new Map();
      for (const node of this.nodesByAddress.values()) {
        for (const alias of listAliases(node)) {
          this.#nodesByAlias.getOrInsert(alias, []).push(node);
        }
      }
    }
    return this.#nodesByAlias;
  }
}

/** The unfiltered nodes that are reachable from some roots, and the keys that they depend on. */
interface Traversal {
  nodes: NodeSet;
  dependencyKeys: ReadonlySet<DependencyKey>;
}

/**
 * Traverses references in the database. A change to leaf skills cannot make another node reachable,
 * so in that case only those skills are read again, once for all traversals that contain them.
 */
export function createTraversalComputation(
  nodeRepository: NodeRepository,
  roots: Address[],
): CacheComputation<Traversal> {
  return async (tracker, getStaleValue) => {
    const staleValue = getStaleValue();
    const updatedTraversal =
      staleValue && (await updateTraversal(nodeRepository, tracker, staleValue));
    const traversal =
      updatedTraversal ??
      extractTraversal(new NodeSet(await nodeRepository.traverseReferences(roots)), roots);
    if (updatedTraversal) tracker.copyDependencies(traversal.dependencyKeys);
    else for (const key of traversal.dependencyKeys) tracker.addDependency(key);
    for (const node of traversal.nodes.nodesByAddress.values())
      tracker.addSizeEstimate(estimateNodeBytes(node));
    return traversal;
  };
}

/** Extracts the nodes reachable from `roots`, because one statement serves many requests' roots. */
function extractTraversal(batchNodes: NodeSet, roots: Address[]): Traversal {
  const nodes = new Map<Address, StoredNode>();
  const targets = new Set(roots);
  const prefixes: DependencyKey[] = [];
  for (const target of targets) {
    for (const node of batchNodes.lookUpNodes(target)) {
      nodes.set(node.address, node);
      for (const reference of node.references) targets.add(reference.target);
      if (node.nodeType !== FOLDER) continue;
      prefixes.push(getDescendantPrefix(node.address));
      for (const descendant of batchNodes.listDescendants(node.address))
        nodes.set(descendant.address, descendant);
    }
  }
  return { nodes: new NodeSet(nodes), dependencyKeys: new Set([...targets, ...prefixes]) };
}

async function updateTraversal(
  nodeRepository: NodeRepository,
  tracker: DependencyTracker,
  { value: { nodes, dependencyKeys }, invalidatedKeys }: StaleValue<Traversal>,
): Promise<Traversal | undefined> {
  const changedKeys = [...invalidatedKeys].filter((key) =>
    includesKeyOrPrefix(dependencyKeys, key),
  );
  const previousNodes = changedKeys.flatMap((address) => nodes.lookUpNodes(address));
  if (changedKeys.length > MAX_INCREMENTAL_CHANGES || !previousNodes.every(isLeafSkill))
    return undefined;
  const lookUpNodes = (address: Address): Promise<StoredNode[]> =>
    tracker.getOrCompute(`stored|${address}`, (lookupTracker) =>
      nodeRepository.lookUpNodes(address, lookupTracker),
    );
  const currentNodes = (await Promise.all(changedKeys.map(lookUpNodes))).flat();
  if (!currentNodes.every(isLeafSkill)) return undefined;

  const nodesByAddress = new Map(nodes.nodesByAddress);
  for (const node of previousNodes) nodesByAddress.delete(node.address);
  for (const node of currentNodes) nodesByAddress.set(node.address, node);
  return { nodes: new NodeSet(nodesByAddress), dependencyKeys };
}

function isLeafSkill(node: StoredNode): boolean {
  return node.nodeType === SKILL && node.references.length === 0;
}
