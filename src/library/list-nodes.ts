import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import { findLowerBoundIndex, findNodeByAddress } from '../access/catalog.ts';
import { isFieldVisible, type VisibleNode } from '../access/visible-node.ts';
import {
  buildPage,
  type CountedPage,
  createInvalidCursorError,
  type PageRequest,
  validatePageSize,
} from '../common/page.ts';
import { type Address, getDescendantPrefix } from '../model/address.ts';
import type { Origin } from '../model/node.ts';
import { isInSubtree } from './subtree.ts';

export type NodePage = CountedPage<VisibleNode>;

export interface NodeFilter {
  /** Selects the node at this address and its descendants. */
  under: Address;
  nodeType?: string | null;
  name?: string | null;
  enabled?: boolean | null;
  origin?: Origin | null;
  package?: string | null;
  /** An additional predicate, for data outside the library such as usage counts. */
  where?: (node: VisibleNode) => boolean;
}

export interface NodeListFilter extends NodeFilter {
  /** Only the direct children of `under`. */
  children?: boolean | null;
}

export function isFilterMatch(node: VisibleNode, filter: NodeFilter): boolean {
  return (
    isInSubtree(node.address, filter.under) &&
    hasMatchingAttributes(node, filter) &&
    (filter.where?.(node) ?? true)
  );
}

function hasMatchingAttributes(node: VisibleNode, filter: NodeFilter): boolean {
  const { nodeType, name, enabled, origin } = filter;
  if (nodeType && node.nodeType !== nodeType) return false;
  if (name && node.name !== name) return false;
  if (origin && node.origin !== origin) return false;
  if (filter.package && node.package !== filter.package) return false;
  return (
    typeof enabled !== 'boolean' || (node.enabled === enabled && isFieldVisible(node, 'enabled'))
  );
}

/** The recent filter results for each list of visible nodes, so that paging filters only once. */
const FILTER_RESULT_CACHES = new WeakMap<object, LRUCache<string, readonly VisibleNode[]>>();

/** Returns every readable node that matches `filter`, sorted by address. */
export async function findNodes(caller: Caller, filter: NodeListFilter): Promise<VisibleNode[]> {
  const sortedNodes = await caller.listVisibleNodes();
  const { under, children, nodeType, name, enabled, origin, where } = filter;
  const cache = FILTER_RESULT_CACHES.getOrInsertComputed(
    sortedNodes,
    () => new LRUCache({ max: 8 }),
  );
  const key = JSON.stringify([under, children, nodeType, name, enabled, origin, filter.package]);
  let matchingNodes = cache.get(key);
  if (!matchingNodes) {
    const candidates = children
      ? selectChildren(sortedNodes, under)
      : selectSubtree(sortedNodes, under);
    matchingNodes = candidates.filter((node) => hasMatchingAttributes(node, filter));
    cache.set(key, matchingNodes);
  }
  return where ? matchingNodes.filter(where) : matchingNodes.slice();
}

/** Returns the index after the last address with `prefix`, which ends in "/" ("0" follows "/"). */
function findPrefixEndIndex(sortedNodes: readonly VisibleNode[], prefix: string): number {
  return findLowerBoundIndex(sortedNodes, `${prefix.slice(0, -1)}0`);
}

function selectSubtree(sortedNodes: readonly VisibleNode[], under: Address): VisibleNode[] {
  const prefix = getDescendantPrefix(under);
  const descendants = sortedNodes.slice(
    findLowerBoundIndex(sortedNodes, prefix),
    findPrefixEndIndex(sortedNodes, prefix),
  );
  const root = under === prefix ? undefined : findNodeByAddress(sortedNodes, under);
  return root ? [root].concat(descendants) : descendants;
}

function selectChildren(sortedNodes: readonly VisibleNode[], under: Address): VisibleNode[] {
  const prefix = getDescendantPrefix(under);
  const children: VisibleNode[] = [];
  let index = findLowerBoundIndex(sortedNodes, `${prefix}\0`);
  for (let node = sortedNodes[index]; node?.address.startsWith(prefix); node = sortedNodes[index]) {
    const slashIndex = node.address.indexOf('/', prefix.length);
    if (slashIndex < 0) children.push(node);
    index =
      slashIndex < 0
        ? index + 1
        : findPrefixEndIndex(sortedNodes, node.address.slice(0, slashIndex + 1));
  }
  return children;
}

/**
 * Returns a page of `findNodes`. The cursor is an address, so concurrent writes cannot make paging
 * skip or repeat a node.
 */
export async function listNodes(
  caller: Caller,
  filter: NodeListFilter,
  { first, after }: PageRequest,
): Promise<NodePage> {
  const pageSize = validatePageSize(first);
  const nodes = await findNodes(caller, filter);
  const startIndex = after ? findLowerBoundIndex(nodes, `${parseAddressCursor(after)}\0`) : 0;
  const pageNodes = nodes.slice(startIndex, startIndex + pageSize + 1);
  return {
    ...buildPage(pageNodes, pageSize, formatAddressCursor),
    getTotalCount: () => nodes.length,
  };
}

function formatAddressCursor({ address }: VisibleNode): string {
  return Buffer.from(address).toString('base64url');
}

function parseAddressCursor(cursor: string): Address {
  const address = Buffer.from(cursor, 'base64url').toString();
  if (address.includes(':/')) return address;
  throw createInvalidCursorError(cursor);
}

/** Returns the node at `address` if it is readable and has `nodeType`; otherwise null. */
export async function findNodeByType(
  caller: Caller,
  address: Address,
  nodeType: string,
): Promise<VisibleNode | null> {
  const node = await caller.findNode(address);
  return node?.nodeType === nodeType ? node : null;
}
