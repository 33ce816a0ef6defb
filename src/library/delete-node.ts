import { createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { getUnmaskedNode, type VisibleNode } from '../access/visible-node.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import type { Address } from '../model/address.ts';
import { isImplicitFolder, type StoredNode } from '../model/node.ts';
import { PACKAGES_WORKSPACE } from '../sources/import-location.ts';
import {
  insertDeletedNodes,
  removeDeletedNodes,
} from '../storage/repositories/deleted-node-repository.ts';
import { addFulltextFields, isInSubtree, loadWritableSubtree } from './subtree.ts';
import {
  createFolderConflictError,
  createPathConflictError,
  findProtectedFolders,
} from './upsert-nodes.ts';

/** Archives the node at `address` and its readable descendants, and returns their count. */
export function deleteNode(caller: Caller, address: Address): Promise<number> {
  return caller.runWrite(
    async (writer) => {
      const nodes = await loadWritableSubtree(writer, await writer.requireNode(address));
      await archiveNodes(writer, nodes);
      return nodes.length;
    },
    { isRevocation: true, orderKey: address },
  );
}

/** Deletes `nodes` reversibly. References to them become dangling. */
export async function archiveNodes(
  writer: Writer,
  nodes: StoredNode[],
  { approval = false } = {},
): Promise<void> {
  const unmaskedNodes = nodes.map(getUnmaskedNode);
  await writer.applyChanges(
    unmaskedNodes.map((before) => ({ action: 'delete', before, approval })),
  );
  await insertDeletedNodes(writer, unmaskedNodes, new Date().toISOString());
}

/** Returns the deleted nodes in the subtree of `address`, most recently deleted first. */
export async function listDeletedNodes(caller: Caller, address: Address): Promise<VisibleNode[]> {
  return (await caller.listDeletedNodes(address))
    .filter((node) => isInSubtree(node.address, address))
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
}

/**
 * Reverts the latest deletion at `address`, and returns the number of restored nodes. A node that a
 * package installed is restored as an unpackaged node, since the package no longer contains it.
 */
export function undeleteNode(caller: Caller, address: Address): Promise<number> {
  return caller.runWrite(
    async (writer) => {
      const deletedNodes = await listDeletedNodes(caller, address);
      const latestNode = deletedNodes.find((node) => node.address === address) ?? deletedNodes[0];
      if (!latestNode) throw createNotFoundError(address, 'deleted node');
      const nodes = deletedNodes
        .filter((node) => node.updatedAt === latestNode.updatedAt)
        .map(getUnmaskedNode);
      const manifest = nodes.find((node) => node.workspace === PACKAGES_WORKSPACE && node.package);
      if (manifest) {
        const cause = `${manifest.address} is the manifest of the package "${manifest.package}"`;
        throw new ApplicationError('BAD_INPUT', `${cause}; reinstall it with "skillgraph import"`);
      }
      await unarchiveNodes(writer, nodes.map(detachFromPackage));
      return nodes.length;
    },
    { orderKey: address },
  );
}

/** Restores archived `nodes` to their addresses, with their ids and versions. */
export async function unarchiveNodes(writer: Writer, nodes: StoredNode[]): Promise<void> {
  const existingNodes = await writer.unfilteredNodes.loadNodesByAddress(
    nodes.map((node) => node.address),
  );
  const protectedFolders = await findProtectedFolders(
    writer,
    nodes,
    existingNodes,
    nodes[0]?.package,
  );
  const changes = nodes.map((after) => {
    const before = existingNodes.get(after.address);
    const accessError = writer.checkWriteAccess({ after });
    if (accessError) throw accessError;
    if (before && !isImplicitFolder(before)) throw createPathConflictError(after.address);
    if (protectedFolders.has(after.address)) throw createFolderConflictError(after.address);
    return { action: 'undelete', before, after };
  });
  await writer.applyChanges(await addFulltextFields(writer, changes));
  await removeDeletedNodes(writer, nodes);
}

function detachFromPackage(node: StoredNode): StoredNode {
  if (node.package === undefined) return node;
  // The origin `PLATFORM` is reserved for nodes that the server installs.
  return { ...node, package: undefined, origin: 'PACKAGE' };
}
