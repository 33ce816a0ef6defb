import { createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { StoredVersion } from '../model/node.ts';

export interface NodeVersion extends StoredVersion {
  /** The node at this version, with the field mask that applies to this version. */
  node: VisibleNode;
}

/** Returns version `number` of `node`; null if it is absent or the caller may not read it. */
export async function findVersion(
  caller: Caller,
  node: VisibleNode,
  number: number,
): Promise<NodeVersion | null> {
  const nodeAtVersion = await caller.findNodeAtVersion(node, number);
  const version = nodeAtVersion && (await caller.loadVersion(nodeAtVersion));
  return version && { ...version, node: nodeAtVersion };
}

/** As `findVersion`, but throws NOT_FOUND instead of returning null. */
export async function requireVersion(
  caller: Caller,
  node: VisibleNode,
  number: number,
): Promise<NodeVersion> {
  const version = await findVersion(caller, node, number);
  if (!version) throw createNotFoundError(node.address, `version ${number}`);
  return version;
}
