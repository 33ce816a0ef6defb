import DataLoader from 'dataloader';
import { LRUCache } from 'lru-cache';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import {
  type Address,
  buildAlias,
  buildStorageKey,
  getDescendantPrefix,
  isAlias,
} from '../model/address.ts';
import { parseNode, type StoredNode } from '../model/node.ts';
import type { QueryRunner } from './database.ts';
import type { DependencyTracker } from './revision-cache.ts';
import { loadUnfilteredStatement, type Statement } from './statement.ts';

type NodeRow = { record: string };
type KeyedNodeRow = NodeRow & { key: string };

const GET_BY_ADDRESS = loadUnfilteredStatement<KeyedNodeRow>('nodes/get-by-address');
const GET_BY_ALIAS = loadUnfilteredStatement<KeyedNodeRow>('nodes/get-by-alias');
const LIST_DESCENDANTS = loadUnfilteredStatement<NodeRow>('nodes/list-descendants');
const TRAVERSE_REFERENCES = loadUnfilteredStatement<NodeRow>('nodes/traverse-references');
const LIST_REFERRERS = loadUnfilteredStatement<NodeRow>('nodes/list-referrers');
const LIST_CHILD_SKILLS = loadUnfilteredStatement<NodeRow>('nodes/list-child-skills');
const LIST_ROLES_AND_GROUPS = loadUnfilteredStatement<NodeRow>('nodes/list-roles-and-groups');
const LIST_DELETED_NODES = loadUnfilteredStatement<NodeRow>('nodes/list-deleted');

const MAX_DESCENDANT_PAGE_SIZE = 5_000;
const INITIAL_PROBE_PAGE_SIZE = 16;

/** Interns parsed nodes, so that all grants that contain a skill share one object. */
const PARSED_NODES = new LRUCache<string, StoredNode>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (_, record) => record.length,
  memoMethod: parseNode,
});

/** Estimates the memory that a parsed node retains. */
export const estimateNodeBytes = memoizeByObject(
  (node: StoredNode) => 700 + JSON.stringify(node.properties).length + node.references.length * 150,
);

/**
 * One tenant's unfiltered nodes. Every result must pass through a `Policy` before it is returned to
 * a user.
 */
export class NodeRepository {
  readonly #runner: QueryRunner;
  readonly #tenant: string;
  readonly #lookupLoader = new DataLoader<Address, StoredNode[]>(
    (addresses) => this.#lookUpBatch(addresses),
    { cache: false, batchScheduleFn: setImmediate },
  );

  /** Concurrent cache misses share one traversal, from which each extracts its own nodes. */
  readonly #traversalLoader = new DataLoader<Address[], Map<Address, StoredNode>>(
    async (batch) => {
      const rows = await this.#queryRows(TRAVERSE_REFERENCES, [...new Set(batch.flat())]);
      const nodes = rows.map(({ record }) => PARSED_NODES.memo(record));
      const nodesByAddress = new Map(nodes.map((node) => [node.address, node]));
      return batch.map(() => nodesByAddress);
    },
    { cache: false, batchScheduleFn: setImmediate, maxBatchSize: 64 },
  );

  constructor(runner: QueryRunner, tenant: string) {
    this.#runner = runner;
    this.#tenant = tenant;
  }

  /** The result has no entry for an address without a node. */
  async loadNodesByAddress(addresses: Iterable<Address>): Promise<Map<Address, StoredNode>> {
    const nodes = await this.#queryNodes(GET_BY_ADDRESS, [...addresses]);
    return new Map(nodes.map((node) => [node.address, node]));
  }

  /**
   * Returns the node at `address`, or the nodes that match an alias. Concurrent calls are batched.
   */
  async lookUpNodes(address: Address, tracker?: DependencyTracker): Promise<StoredNode[]> {
    const nodes = await this.#lookupLoader.load(address);
    tracker?.addDependency(address);
    for (const node of nodes) tracker?.addSizeEstimate(estimateNodeBytes(node));
    return nodes;
  }

  /** Lists the descendants of `address`, or without it all nodes of the tenant. */
  async listDescendants(address?: Address): Promise<StoredNode[]> {
    const pages = this.#iterateDescendantPages(address, MAX_DESCENDANT_PAGE_SIZE);
    return (await Array.fromAsync(pages)).flat();
  }

  /** Whether a descendant of `address` satisfies `predicate`. Reading stops at the first match. */
  async hasMatchingDescendant(
    address: Address,
    predicate: (node: StoredNode) => boolean,
    tracker?: DependencyTracker,
  ): Promise<boolean> {
    tracker?.addDependency(getDescendantPrefix(address));
    for await (const page of this.#iterateDescendantPages(address, INITIAL_PROBE_PAGE_SIZE)) {
      if (page.some(predicate)) return true;
    }
    return false;
  }

  async *#iterateDescendantPages(
    address: Address | undefined,
    initialPageSize: number,
  ): AsyncGenerator<StoredNode[]> {
    const prefix = buildStorageKey(
      this.#tenant,
      address === undefined ? '' : getDescendantPrefix(address),
    );
    // Incrementing the prefix's last character, `/` or `|`, gives the exclusive end of its range.
    const end = prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
    let after = prefix;
    for (let limit = initialPageSize; ; limit = Math.min(limit * 8, MAX_DESCENDANT_PAGE_SIZE)) {
      const rows = await this.#runner.runStatement(LIST_DESCENDANTS, { after, end, limit });
      const nodes = rows.map(({ record }) => parseNode(record));
      yield nodes;
      const lastNode = nodes.at(-1);
      if (rows.length < limit || !lastNode) return;
      after = buildStorageKey(this.#tenant, lastNode.address);
    }
  }

  /** Returns a superset of the nodes that are reachable from `roots`. */
  traverseReferences(roots: Address[]): Promise<Map<Address, StoredNode>> {
    return this.#traversalLoader.load(roots);
  }

  listReferrers(targets: Address[]): Promise<StoredNode[]> {
    return this.#queryNodes(LIST_REFERRERS, targets);
  }

  listChildSkills(folderAddresses: Address[]): Promise<StoredNode[]> {
    return this.#queryNodes(LIST_CHILD_SKILLS, folderAddresses);
  }

  /** Lists the deleted nodes whose address starts with `prefix`. */
  async listDeletedNodes(prefix: string): Promise<StoredNode[]> {
    const rows = await this.#runner.runStatement(LIST_DELETED_NODES, {
      prefix: buildStorageKey(this.#tenant, prefix),
    });
    return rows.map(({ record }) => parseNode(record));
  }

  async listRolesAndGroups(tracker: DependencyTracker): Promise<StoredNode[]> {
    const aliases = [buildAlias('role', ''), buildAlias('group', '')];
    for (const alias of aliases) tracker.addDependency(alias);
    const prefixes = aliases.map((alias) => buildStorageKey(this.#tenant, alias));
    const rows = await this.#runner.runStatement(LIST_ROLES_AND_GROUPS, { prefixes });
    return rows.map(({ record }) => parseNode(record));
  }

  async #lookUpBatch(addresses: readonly Address[]): Promise<StoredNode[][]> {
    const uniqueAddresses = [...new Set(addresses)];
    const aliases = uniqueAddresses.filter((address) => isAlias(address));
    const pathAddresses = uniqueAddresses.filter((address) => !isAlias(address));
    const rows = [
      ...(await this.#queryRows(GET_BY_ADDRESS, pathAddresses)),
      ...(await this.#queryRows(GET_BY_ALIAS, aliases)),
    ];
    const rowsByKey = Map.groupBy(rows, ({ key }) => key);
    return addresses.map((address) => {
      const matchingRows = rowsByKey.get(buildStorageKey(this.#tenant, address)) ?? [];
      return matchingRows.map(({ record }) => parseNode(record));
    });
  }

  async #queryNodes(statement: Statement<NodeRow>, addresses: Address[]): Promise<StoredNode[]> {
    return (await this.#queryRows(statement, addresses)).map(({ record }) => parseNode(record));
  }

  async #queryRows<Row>(statement: Statement<Row>, addresses: Address[]): Promise<Row[]> {
    if (addresses.length === 0) return [];
    return this.#runner.runStatement(statement, {
      keys: addresses.map((address) => buildStorageKey(this.#tenant, address)),
    });
  }
}
