import type { ApplicationError } from '../common/errors.ts';
import type { Address } from '../model/address.ts';
import type { StoredNode, StoredVersion } from '../model/node.ts';
import { storeBlobs } from '../storage/blobs.ts';
import type { ContentStore } from '../storage/content-store.ts';
import type { Statement, StatementParameters } from '../storage/database.ts';
import type { OrderedWrite } from '../storage/graph.ts';
import { NodeRepository } from '../storage/node-repository.ts';
import { type NodeChange, saveChanges } from '../storage/save-changes.ts';
import { type AuditEntry, appendAuditEvents } from './audit-event.ts';
import { checkWriteAccess, createNotFoundError, type WriteRequest } from './authorization.ts';
import { compareByAddress, filterSortedNodes } from './catalog.ts';
import { filterNodesAndFolders } from './implicit-folders.ts';
import type { Principal } from './principal.ts';
import { SkillQuota } from './skill-quota.ts';
import type { TenantContext } from './tenant.ts';
import type { VisibleNode } from './visible-node.ts';

export interface AuditedChange extends NodeChange, Omit<WriteRequest, 'version'> {
  /** For the audit log. */
  action: string;
  detail?: string;
}

/** A caller's transaction. Its principal was checked under the tenant's lock. */
export class Writer {
  readonly principal: Principal;
  /** Only for `library/`, which must detect hidden nodes. It reads this transaction's writes. */
  readonly unfilteredNodes: NodeRepository;
  readonly #transaction: OrderedWrite;
  readonly #contentStore: ContentStore;
  readonly #quota: SkillQuota;

  constructor(write: OrderedWrite, principal: Principal, tenant: TenantContext) {
    this.principal = principal;
    this.#contentStore = tenant.contentStore;
    this.#quota = new SkillQuota(tenant, write);
    this.#transaction = write;
    this.unfilteredNodes = new NodeRepository(write, write.tenant);
  }

  get tenant(): string {
    return this.#transaction.tenant;
  }

  /** Returns the readable node at `address`, or the nodes that match an alias. */
  async lookUpNodes(address: Address): Promise<VisibleNode[]> {
    const nodes = this.#restrictToOwnAgent(await this.unfilteredNodes.lookUpNodes(address));
    return filterNodesAndFolders(this.principal.policy, this.unfilteredNodes, nodes);
  }

  /** Throws `NOT_FOUND` if the node at `address` is absent, hidden or not of `expectedType`. */
  async requireNode(
    address: Address,
    expectedType?: { nodeType: string; noun: string },
  ): Promise<VisibleNode> {
    const [node] = await this.lookUpNodes(address);
    if (!node || (expectedType && node.nodeType !== expectedType.nodeType))
      throw createNotFoundError(address, expectedType?.noun);
    return node;
  }

  /** Lists the readable descendants of `address`, sorted by address. */
  async listDescendants(address: Address): Promise<VisibleNode[]> {
    const descendants = this.#restrictToOwnAgent(
      await this.unfilteredNodes.listDescendants(address),
    );
    return filterSortedNodes(this.principal.policy, descendants.sort(compareByAddress));
  }

  /**
   * Loads the unmasked current versions. Only for `library/`, which must preserve hidden fields.
   */
  loadUnfilteredVersions(nodes: StoredNode[]): Promise<(StoredVersion | undefined)[]> {
    return this.#contentStore.loadVersions(this.tenant, nodes);
  }

  storeBlobs(contents: Uint8Array[]): Promise<void> {
    return storeBlobs(this.#transaction, this.tenant, contents);
  }

  checkWriteAccess(request: WriteRequest): ApplicationError | undefined {
    return checkWriteAccess(this.principal, request);
  }

  /**
   * Authorizes, stores and audits `changes`. Every change to a node passes through this method.
   * `derivedChanges`, such as references that follow a move, are stored without authorization.
   */
  async applyChanges(changes: AuditedChange[], derivedChanges: NodeChange[] = []): Promise<void> {
    for (const change of changes) {
      const error = this.checkWriteAccess(change);
      if (error) throw error;
    }
    if (changes.length === 0) return;
    await this.#quota.enforceLimit(changes);
    await saveChanges(this.#transaction, [...changes, ...derivedChanges]);
    await this.appendAuditEvents(
      changes.map(({ action, before, after, detail }) => ({
        action,
        address: (after ?? before)?.address,
        nodeId: (after ?? before)?.id,
        versionBefore: before?.version,
        versionAfter: after?.version,
        detail,
      })),
    );
  }

  appendAuditEvents(entries: AuditEntry[]): Promise<void> {
    return appendAuditEvents(this.#transaction, this.principal.actor, entries);
  }

  /** Runs a statement that returns no content. Adds `$tenant`. */
  runStatement<Row>(statement: Statement<Row>, parameters?: StatementParameters): Promise<Row[]> {
    return this.#transaction.runStatement(statement, { ...parameters, tenant: this.tenant });
  }

  /**
   * Invalidates a cached value that is not a node. `key` has the form of an alias, `@kind:/name`.
   */
  invalidateKey(key: string): void {
    this.#transaction.invalidateKey(key);
  }

  /** An agent cannot write, so a write must not disclose to it which nodes exist. */
  #restrictToOwnAgent(nodes: StoredNode[]): StoredNode[] {
    const { agent } = this.principal;
    return agent ? nodes.filter((node) => node.id === agent.id) : nodes;
  }
}
