import type { Caller } from '../access/caller.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  type Address,
  formatDisplayAddress,
  getLastSegment,
  listAncestorAddresses,
  parseAddress,
  parseLocation,
} from '../model/address.ts';
import { BUNDLE, FOLDER, isImplicitFolder, SKILL, type StoredNode } from '../model/node.ts';
import { type Destination, resolveDestination } from './destination.ts';
import { addFulltextFields, isInSubtree, loadWritableSubtree } from './subtree.ts';
import { createFolderConflictError, createPathConflictError } from './upsert-nodes.ts';

/**
 * Moves the node at `from` with its readable descendants, updates all references to them, and
 * returns the new address.
 */
export function moveNode(
  caller: Caller,
  from: Address,
  destination: Destination,
): Promise<Address> {
  const to = resolveDestination(destination, () => getLastSegment(from));
  if (isInSubtree(to, from)) {
    const cause = `${formatDisplayAddress(from)} cannot be moved to ${formatDisplayAddress(to)}`;
    throw new ApplicationError(
      'BAD_INPUT',
      `${cause}; choose a destination outside its own subtree`,
    );
  }
  return caller.runWrite(async (writer) => {
    const nodes = await loadWritableSubtree(writer, await writer.requireNode(from));
    const newAddresses = new Map(
      (await listMovedAddresses(writer, from, nodes)).map((address) => {
        const { workspace, path } = parseLocation(to + address.slice(from.length));
        return [address, parseAddress(path, workspace)];
      }),
    );
    const retargetReferences = (node: StoredNode): StoredNode => ({
      ...node,
      references: node.references.map((reference) => ({
        ...reference,
        target: newAddresses.get(reference.target) ?? reference.target,
      })),
    });

    const changes = nodes.map((before) => ({
      action: 'move',
      detail: `from ${formatDisplayAddress(before.address)}`,
      before,
      after: relocateNode(retargetReferences(before), newAddresses.get(before.address) ?? to),
    }));
    for (const change of changes) {
      const accessError = writer.checkWriteAccess(change);
      if (accessError) throw accessError;
    }
    const existingNode = (await writer.unfilteredNodes.loadNodesByAddress([to])).get(to);
    if (existingNode) {
      throw existingNode.nodeType === FOLDER
        ? createFolderConflictError(to)
        : createPathConflictError(to);
    }

    const referrers = (await writer.unfilteredNodes.listReferrers([...newAddresses.keys()])).filter(
      (node) =>
        !newAddresses.has(node.address) &&
        node.references.some(({ target }) => newAddresses.has(target)),
    );
    await writer.applyChanges(
      await addFulltextFields(writer, changes),
      referrers.map((before) => ({ before, after: retargetReferences(before) })),
    );
    return to;
  });
}

/** Returns the addresses of `movedNodes` and of the implicit folders that the move leaves empty. */
async function listMovedAddresses(
  writer: Writer,
  root: Address,
  movedNodes: StoredNode[],
): Promise<Address[]> {
  const movedAddresses = new Set(movedNodes.map((node) => node.address));
  const subtreeNodes = [
    ...(await writer.unfilteredNodes.loadNodesByAddress([root])).values(),
    ...(await writer.unfilteredNodes.listDescendants(root)),
  ];
  const remainingNodes = subtreeNodes.filter(
    (node) => !isImplicitFolder(node) && !movedAddresses.has(node.address),
  );
  const retainedFolders = new Set(
    remainingNodes.flatMap((node) => listAncestorAddresses(node.address)),
  );
  const emptiedFolders = subtreeNodes.filter(
    (node) => isImplicitFolder(node) && !retainedFolders.has(node.address),
  );
  return [...movedAddresses, ...emptiedFolders.map((node) => node.address)];
}

function relocateNode(node: StoredNode, address: Address): StoredNode {
  const hasDeclaredName = node.nodeType === SKILL || node.nodeType === BUNDLE;
  return {
    ...node,
    ...parseLocation(address),
    address,
    name: hasDeclaredName ? node.name : getLastSegment(address),
  };
}
