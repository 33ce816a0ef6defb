import {
  type Address,
  buildStorageKey,
  getDescendantPrefix,
  getLastSegment,
  getParentAddress,
  listAncestorAddresses,
  parseLocation,
} from '../model/address.ts';
import { FOLDER, isImplicitFolder, parseNode, type StoredNode } from '../model/node.ts';
import { createRandomId } from '../platform/ids.ts';
import type { OrderedWrite } from './graph.ts';
import { loadUnfilteredStatement } from './statement.ts';

const COUNT_CHILDREN = loadUnfilteredStatement<{ record: string; childCount: number }>(
  'nodes/count-children',
);

function createImplicitFolder(address: Address): StoredNode {
  // The actual time would disclose when a descendant, possibly a hidden one, was created.
  const unixEpoch = new Date(0).toISOString();
  const location = parseLocation(address);
  return {
    id: createRandomId(),
    address,
    ...location,
    nodeType: FOLDER,
    name: getLastSegment(address) || location.workspace,
    properties: {},
    references: [],
    enabled: true,
    hasDescription: false,
    version: 0,
    digest: '',
    fileCount: 0,
    origin: 'AUTHORED',
    createdBy: 'system',
    createdAt: unixEpoch,
    updatedAt: unixEpoch,
  };
}

/**
 * Returns the implicit folders to create and to delete, so that every node has a parent and no
 * implicit folder is empty.
 */
export async function planFolderChanges(
  write: OrderedWrite,
  added: Set<Address>,
  removed: Set<Address>,
): Promise<{ foldersToCreate: StoredNode[]; foldersToDelete: StoredNode[] }> {
  const requiredAddresses = new Set([...added].flatMap(listAncestorAddresses));
  const removedAncestors = [...removed].flatMap(listAncestorAddresses);
  const affectedAddresses = new Set([...requiredAddresses, ...removed, ...removedAncestors]);
  if (affectedAddresses.size === 0) return { foldersToCreate: [], foldersToDelete: [] };

  const keys = [...affectedAddresses].map((address) => buildStorageKey(write.tenant, address));
  // Children sort before their parents, so that a deletion can cascade upwards.
  const existingNodes = (await write.runStatement(COUNT_CHILDREN, { keys }))
    .map(({ record, childCount }) => ({ node: parseNode(record), childCount }))
    .sort((a, b) => b.node.address.length - a.node.address.length);

  const foldersToDelete: StoredNode[] = [];
  const removedChildCounts = new Map<Address | undefined, number>();
  const missingAddresses = new Set([...requiredAddresses].filter((address) => !added.has(address)));
  for (const { node, childCount } of existingNodes) {
    const { address } = node;
    const stepCount = node.steps?.filter((step) => step.parent === undefined).length ?? 0;
    const hasChildren =
      childCount - stepCount > (removedChildCounts.get(address) ?? 0) ||
      requiredAddresses.has(address);
    const isRoot = address === getDescendantPrefix(address);
    if (added.has(address)) continue;
    if (!removed.has(address) && (!isImplicitFolder(node) || hasChildren || isRoot)) {
      missingAddresses.delete(address);
    } else if (hasChildren) {
      missingAddresses.add(address);
    } else {
      if (!removed.has(address)) foldersToDelete.push(node);
      const parentAddress = getParentAddress(address);
      removedChildCounts.set(parentAddress, (removedChildCounts.get(parentAddress) ?? 0) + 1);
    }
  }
  return { foldersToCreate: [...missingAddresses].map(createImplicitFolder), foldersToDelete };
}
