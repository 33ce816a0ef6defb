import { setImmediate } from 'node:timers/promises';
import { splitIntoChunks } from '../common/chunks.ts';
import {
  type Address,
  getDescendantPrefix,
  isAlias,
  listAncestorAddresses,
} from '../model/address.ts';
import { isImplicitFolder, type StoredNode } from '../model/node.ts';
import { ALL_KEYS, type DependencyKey } from '../storage/change-log.ts';
import { estimateNodeBytes } from '../storage/node-repository.ts';
import type { CacheComputation, StaleValue } from '../storage/revision-cache.ts';
import type { Policy } from './policy.ts';
import type { TenantContext } from './tenant.ts';
import { createVisibleNode, type VisibleNode } from './visible-node.ts';

const PAGE_SIZE = 5_000;
const POLICY_BATCH_SIZE = 1_000;
const SIZE_SAMPLE_COUNT = 64;
const CATALOG_KEY = 'catalog';

/** Returns the cache key of `createVisibleNodesComputation`. */
export function buildVisibleNodesKey(policy: Policy): string {
  return `nodes|${policy.fingerprint}`;
}

/**
 * Computes the nodes that `policy` may read, sorted by address. A condition can test any property,
 * so no index can filter before paging. Instead, the tenant's nodes are read once, without bodies,
 * and each later revision reads and authorizes only the invalidated nodes.
 */
export function createVisibleNodesComputation(
  tenant: TenantContext,
  policy: Policy,
): CacheComputation<readonly VisibleNode[]> {
  return async (tracker, getStaleValue) => {
    const allNodes = await tracker.getOrCompute(CATALOG_KEY, createCatalogComputation(tenant));
    const staleValue = getStaleValue();
    const visibleNodes = await (staleValue
      ? updateVisibleNodes(policy, allNodes, staleValue)
      : filterSortedNodes(policy, allNodes));
    tracker.addSizeEstimate(
      visibleNodes.length * (visibleNodes.some((node) => node.mask) ? 600 : 8),
    );
    return visibleNodes;
  };
}

/** Returns the nodes that `policy` may read. `allNodes` must be sorted by address. */
export async function filterSortedNodes(
  policy: Policy,
  allNodes: readonly StoredNode[],
): Promise<VisibleNode[]> {
  return updateImplicitFolders(
    await filterNodesInBatches(policy, allNodes),
    allNodes.filter(isImplicitFolder),
  );
}

async function updateVisibleNodes(
  policy: Policy,
  allNodes: readonly StoredNode[],
  { value, invalidatedKeys }: StaleValue<readonly VisibleNode[]>,
): Promise<VisibleNode[]> {
  const findNodes = (addresses: Address[]): StoredNode[] =>
    addresses.flatMap((address) => findNodeByAddress(allNodes, address) ?? []);
  const addresses = extractAddresses(invalidatedKeys);
  const visibleNodes = patchSortedNodes(
    value,
    invalidatedKeys,
    await filterNodesInBatches(policy, findNodes(addresses)),
  );
  const affectedAddresses = new Set([...addresses, ...addresses.flatMap(listAncestorAddresses)]);
  return updateImplicitFolders(
    visibleNodes,
    findNodes([...affectedAddresses]).filter(isImplicitFolder),
  );
}

/** Yields to the event loop between batches, because conditions are slow on a large tenant. */
async function filterNodesInBatches(
  policy: Policy,
  nodes: readonly StoredNode[],
): Promise<VisibleNode[]> {
  const visibleBatches: VisibleNode[][] = [];
  for (let start = 0; start < nodes.length; start += POLICY_BATCH_SIZE) {
    if (start > 0) await setImmediate();
    const batch = nodes.slice(start, start + POLICY_BATCH_SIZE);
    visibleBatches.push(policy.filterNodes(batch.filter((node) => !isImplicitFolder(node))));
  }
  return visibleBatches.flat();
}

/** Returns `visibleNodes` with exactly those of `folders` that have a visible descendant. */
function updateImplicitFolders(
  visibleNodes: readonly VisibleNode[],
  folders: StoredNode[],
): VisibleNode[] {
  const visibleFolders = folders.filter(({ address }) => {
    const prefix = getDescendantPrefix(address);
    for (let index = findLowerBoundIndex(visibleNodes, prefix); ; index++) {
      const node = visibleNodes[index];
      if (!node?.address.startsWith(prefix)) return false;
      if (!isImplicitFolder(node)) return true;
    }
  });
  const addresses = new Set(folders.map(({ address }) => address));
  return patchSortedNodes(
    visibleNodes,
    addresses,
    visibleFolders.map((folder) => createVisibleNode(folder)),
  );
}

/** Loads all committed nodes of `tenant`, unfiltered. */
export async function loadUnfilteredCatalog(tenant: TenantContext): Promise<readonly StoredNode[]> {
  const { graph, revision } = tenant;
  const computation = createCatalogComputation(tenant);
  return (await graph.cache.getOrComputeEntry(revision, CATALOG_KEY, computation)).value;
}

function createCatalogComputation({
  nodeRepository,
}: TenantContext): CacheComputation<readonly StoredNode[]> {
  return async (tracker, getStaleValue) => {
    tracker.addDependency(ALL_KEYS);
    const staleValue = getStaleValue();
    const changedNodes: StoredNode[] = [];
    const addresses = staleValue ? extractAddresses(staleValue.invalidatedKeys) : [];
    for (const page of splitIntoChunks(addresses, PAGE_SIZE)) {
      changedNodes.push(...(await nodeRepository.loadNodesByAddress(page)).values());
    }
    const allNodes = staleValue
      ? patchSortedNodes(staleValue.value, staleValue.invalidatedKeys, changedNodes)
      : (await nodeRepository.listDescendants()).sort(compareByAddress);
    const stride = Math.ceil(allNodes.length / SIZE_SAMPLE_COUNT);
    for (let index = 0; index < allNodes.length; index += stride) {
      const sample = allNodes[index];
      if (sample) tracker.addSizeEstimate(Math.min(estimateNodeBytes(sample), 2_000) * stride);
    }
    return allNodes;
  };
}

function extractAddresses(invalidatedKeys: Set<DependencyKey>): Address[] {
  return [...invalidatedKeys].filter((key) => !isAlias(key));
}

/** Returns `sortedNodes` without the nodes at `invalidatedKeys`, and with `changedNodes`. */
function patchSortedNodes<T extends StoredNode>(
  sortedNodes: readonly T[],
  invalidatedKeys: Set<DependencyKey>,
  changedNodes: T[],
): T[] {
  const replacements = new Map(changedNodes.map((node) => [node.address, node]));
  const patchedNodes: T[] = [];
  let nextIndex = 0;
  const copyUpTo = (end: number): void => {
    for (; nextIndex < end; nextIndex++) patchedNodes.push(sortedNodes[nextIndex] as T);
  };
  for (const address of extractAddresses(invalidatedKeys).sort()) {
    copyUpTo(findLowerBoundIndex(sortedNodes, address));
    if (sortedNodes[nextIndex]?.address === address) nextIndex++;
    const replacement = replacements.get(address);
    if (replacement) patchedNodes.push(replacement);
  }
  copyUpTo(sortedNodes.length);
  return patchedNodes;
}

export function compareByAddress(a: StoredNode, b: StoredNode): number {
  return a.address < b.address ? -1 : Number(a.address > b.address);
}

/** Returns the index of the first node whose address is not less than `address`. */
export function findLowerBoundIndex(sortedNodes: readonly StoredNode[], address: string): number {
  let [low, high] = [0, sortedNodes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sortedNodes[middle]?.address ?? address) < address) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Finds the node at `address` by binary search. */
export function findNodeByAddress<T extends StoredNode>(
  sortedNodes: readonly T[],
  address: Address,
): T | undefined {
  const node = sortedNodes[findLowerBoundIndex(sortedNodes, address)];
  return node?.address === address ? node : undefined;
}
