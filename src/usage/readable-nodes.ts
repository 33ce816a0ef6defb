import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { buildAlias } from '../model/address.ts';

/** Up to this many nodes are looked up individually, which avoids a scan of a large library. */
const MAX_SINGLE_LOOKUPS = 200;

type NodesById = Map<string, VisibleNode>;

/** Keyed by the array of visible nodes, which a write replaces, and then by node type. */
const NODE_INDEX_CACHE = new WeakMap<readonly VisibleNode[], Map<string, NodesById>>();

/** Returns the nodes of `nodeType` that the caller may read, by id. */
export async function loadReadableNodesByType(
  caller: Caller,
  nodeType: string,
): Promise<NodesById> {
  const nodes = await caller.listVisibleNodes();
  return NODE_INDEX_CACHE.getOrInsertComputed(nodes, () => new Map()).getOrInsertComputed(
    nodeType,
    () => indexNodesById(nodes, nodeType),
  );
}

/** Returns null for an admin, who may read every node. */
export async function listReadableNodeIds(
  caller: Caller,
  nodeType: string,
): Promise<string[] | null> {
  return caller.principal.isAdmin
    ? null
    : [...(await loadReadableNodesByType(caller, nodeType)).keys()];
}

/** Returns readable nodes of `nodeType` by id. The result may contain more nodes than `ids`. */
export async function loadReadableNodesByIds(
  caller: Caller,
  nodeType: string,
  ids: Set<string>,
): Promise<NodesById> {
  if (ids.size > MAX_SINGLE_LOOKUPS) return loadReadableNodesByType(caller, nodeType);
  const nodes = await Promise.all(Array.from(ids, (id) => caller.findNode(buildAlias('id', id))));
  return indexNodesById(nodes, nodeType);
}

function indexNodesById(nodes: readonly (VisibleNode | null)[], nodeType: string): NodesById {
  return new Map(nodes.flatMap((node) => (node?.nodeType === nodeType ? [[node.id, node]] : [])));
}
