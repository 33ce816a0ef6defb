import { isImplicitFolder, type StoredNode } from '../model/node.ts';
import type { NodeRepository } from '../storage/node-repository.ts';
import type { DependencyTracker } from '../storage/revision-cache.ts';
import type { Policy } from './policy.ts';
import { createVisibleNode, type VisibleNode } from './visible-node.ts';

/**
 * Returns the `nodes` that `policy` may read. An implicit folder is readable if a descendant is.
 */
export async function filterNodesAndFolders(
  policy: Policy,
  nodeRepository: NodeRepository,
  nodes: StoredNode[],
  tracker?: DependencyTracker,
): Promise<VisibleNode[]> {
  const visibleNodes = policy.filterNodes(nodes.filter((node) => !isImplicitFolder(node)));
  const isReadable = (node: StoredNode): boolean =>
    !isImplicitFolder(node) && policy.filterNode(node) !== null;
  for (const folder of nodes.filter(isImplicitFolder)) {
    if (await nodeRepository.hasMatchingDescendant(folder.address, isReadable, tracker))
      visibleNodes.push(createVisibleNode(folder));
  }
  return visibleNodes;
}
