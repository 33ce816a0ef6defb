import { getUnmaskedNode, type VisibleNode } from '../access/visible-node.ts';
import type { AuditedChange, Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import { type Address, formatDisplayAddress, getDescendantPrefix } from '../model/address.ts';
import { isImplicitFolder, SKILL, type StoredNode } from '../model/node.ts';
import { buildFulltextFields } from './fulltext-fields.ts';
import { requireUnpackagedNode } from './upsert-nodes.ts';

/** Bounds the duration of a transaction, which delays the revocations that are queued after it. */
const MAX_NODES_PER_WRITE = 10_000;

/** Whether `address` is `rootAddress` or one of its descendants. */
export function isInSubtree(address: Address, rootAddress: Address): boolean {
  return address === rootAddress || address.startsWith(getDescendantPrefix(rootAddress));
}

/**
 * Returns `root` and its readable descendants, unmasked. Implicit folders are omitted, because
 * storage creates and removes them. Throws if any of the nodes belongs to a package.
 */
export async function loadWritableSubtree(
  writer: Writer,
  root: VisibleNode,
): Promise<StoredNode[]> {
  const nodes = [root, ...(await writer.listDescendants(root.address))]
    .filter((node) => !isImplicitFolder(node))
    .map(getUnmaskedNode);
  if (nodes.length > MAX_NODES_PER_WRITE) {
    const cause = `${formatDisplayAddress(root.address)} contains ${nodes.length} nodes, over the limit of ${MAX_NODES_PER_WRITE} nodes`;
    throw new ApplicationError(
      'LIMIT_EXCEEDED',
      `${cause}; move or delete one subfolder at a time`,
    );
  }
  for (const node of nodes) requireUnpackagedNode(node);
  return nodes;
}

/** Adds the full-text fields to each change that moves or restores a skill. */
export async function addFulltextFields(
  writer: Writer,
  changes: AuditedChange[],
): Promise<AuditedChange[]> {
  const skills = changes.flatMap(({ after }) => (after?.nodeType === SKILL ? after : []));
  const versions = await writer.loadUnfilteredVersions(skills);
  const bodiesById = new Map(skills.map((skill, index) => [skill.id, versions[index]?.body ?? '']));
  return changes.map((change) => ({
    ...change,
    text: change.after && buildFulltextFields(change.after, bodiesById.get(change.after.id) ?? ''),
  }));
}
