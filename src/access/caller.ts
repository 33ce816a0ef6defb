import type { ApplicationError } from '../common/errors.ts';
import type { ActiveRun } from '../model/active-run.ts';
import { type Address, isAlias } from '../model/address.ts';
import { type FileRef, listAliases, type StoredVersion } from '../model/node.ts';
import { storeBlobs } from '../storage/blobs.ts';
import type { Statement, StatementParameters } from '../storage/database.ts';
import type { OrderedWrite } from '../storage/graph.ts';
import type { CacheComputation, CacheEntry } from '../storage/revision-cache.ts';
import type { WriteOptions } from '../storage/write-queue.ts';
import { checkWriteAccess } from './authorization.ts';
import {
  buildVisibleNodesKey,
  compareByAddress,
  createVisibleNodesComputation,
} from './catalog.ts';
import { GraphView } from './graph-view.ts';
import type { Operation } from './permission.ts';
import { createUnauthenticatedError, type Principal } from './principal.ts';
import type { TenantContext } from './tenant.ts';
import { getUnmaskedNode, maskVersion, type VisibleNode } from './visible-node.ts';
import { Writer } from './writer.ts';

/** Resolves the skills to which an agent or run caller is restricted. */
export type GrantScope = (caller: Caller) => Promise<VisibleNode[]>;

export interface CallerOptions {
  tenant: TenantContext;
  /** Identifies the credential in rate limits and logs. It is not a secret. */
  credentialId: string;
  principalEntry: CacheEntry<Principal>;
  /** The expiry, in epoch milliseconds, of a credential that is not stored, such as a JWT. */
  expiresAt?: number;
  /** Resolves the principal again, or throws if the credential is no longer valid. */
  refreshPrincipal: () => Promise<CacheEntry<Principal>>;
  grantScope?: GrantScope;
  /** The run that a run token belongs to. */
  activeRun?: ActiveRun;
}

const GRANT_SCOPED_NODES = new WeakMap<VisibleNode[], readonly VisibleNode[]>();

/** A principal during one request. Operations access the tenant's content only through it. */
export class Caller {
  readonly #options: CallerOptions;
  readonly #tenant: TenantContext;
  #principalEntry: CacheEntry<Principal>;

  constructor(options: CallerOptions) {
    this.#options = options;
    this.#tenant = options.tenant;
    this.#principalEntry = options.principalEntry;
  }

  get tenant(): string {
    return this.#tenant.name;
  }

  get credentialId(): string {
    return this.#options.credentialId;
  }

  get activeRun(): ActiveRun | undefined {
    return this.#options.activeRun;
  }

  get principal(): Principal {
    return this.#principalEntry.value;
  }

  /** The credential's expiry in epoch milliseconds, or infinity if it has none. */
  get expiresAt(): number {
    return Math.min(this.principal.expiresAt, this.#options.expiresAt ?? Number.POSITIVE_INFINITY);
  }

  /** Returns a caller restricted only by its roles, for nodes outside grants, such as buckets. */
  withoutGrantScope(): Caller {
    return new Caller({
      ...this.#options,
      principalEntry: this.#principalEntry,
      grantScope: undefined,
    });
  }

  /** Returns null if the node at `address` is absent or hidden. Concurrent calls are batched. */
  async findNode(address: Address): Promise<VisibleNode | null> {
    const [node] = await this.lookUpNodes(address);
    return node ?? null;
  }

  /** Returns the node at `address`, or the nodes that match an alias. */
  async lookUpNodes(address: Address): Promise<VisibleNode[]> {
    if (!this.#grantScope)
      return this.getOrCompute(`at|${address}`, (view) => view.lookUpNodes(address));
    const isMatch = (node: VisibleNode): boolean =>
      isAlias(address) ? listAliases(node).includes(address) : node.address === address;
    return (await this.listVisibleNodes()).filter(isMatch);
  }

  /**
   * Lists all readable nodes, sorted by address. The array is identical until the next write, so it
   * can be a `WeakMap` key.
   */
  async listVisibleNodes(): Promise<readonly VisibleNode[]> {
    const { agent } = this.principal;
    if (!this.#grantScope || !agent) {
      return this.#getOrComputeForPrincipal(
        ({ policy }) => buildVisibleNodesKey(policy),
        ({ policy }) => createVisibleNodesComputation(this.#tenant, policy),
      );
    }
    return GRANT_SCOPED_NODES.getOrInsertComputed(await this.#grantScope(this), (grantedNodes) =>
      [agent, ...grantedNodes].sort(compareByAddress),
    );
  }

  /** Lists the deleted nodes whose address starts with `prefix`, authorized on their last state. */
  async listDeletedNodes(prefix: string): Promise<VisibleNode[]> {
    if (this.#grantScope) return [];
    return this.principal.policy.filterNodes(
      await this.#tenant.nodeRepository.listDeletedNodes(prefix),
    );
  }

  /** Returns `node` as it was at version `number`; null if that version is absent or hidden. */
  async findNodeAtVersion(node: VisibleNode, number: number): Promise<VisibleNode | null> {
    if (number === node.version) return node;
    // An agent reads only the version that it is granted.
    if (this.#grantScope || number < 1 || number > node.version) return null;
    const version = await this.#tenant.contentStore.loadVersion(this.tenant, node, number);
    return version ? this.principal.policy.filterVersion(node, version) : null;
  }

  /** Loads version `number` of `node`, with its body and file list. */
  async loadVersion(node: VisibleNode, number = node.version): Promise<StoredVersion | null> {
    const nodeAtVersion =
      number === node.version ? node : await this.findNodeAtVersion(node, number);
    if (!nodeAtVersion || number < 1) return null;
    const version = await this.#tenant.contentStore.loadVersion(this.tenant, nodeAtVersion);
    return version ? maskVersion(nodeAtVersion, version) : null;
  }

  /** Loads the current versions of `nodes` in one statement, without filling the cache. */
  async loadVersions(nodes: readonly VisibleNode[]): Promise<(StoredVersion | null)[]> {
    const versions = await this.#tenant.contentStore.loadVersions(this.tenant, nodes);
    return nodes.map((node, index) => {
      const version = versions[index];
      return version ? maskVersion(node, version) : null;
    });
  }

  /** `files` must come from `loadVersion` or `loadVersions`, never from a user-supplied hash. */
  async loadBlobs(files: FileRef[]): Promise<(Buffer | undefined)[]> {
    return this.#tenant.contentStore.loadBlobs(
      this.tenant,
      files.map((file) => file.sha256),
    );
  }

  isAllowed(operation: Exclude<Operation, 'create'>, node: VisibleNode): boolean {
    return operation === 'read' || !this.checkAccess(operation, node);
  }

  /** Returns the error that rejects every such write to `node`, or undefined if one is allowed. */
  checkAccess(
    operation: Exclude<Operation, 'create' | 'read'>,
    node: VisibleNode,
  ): ApplicationError | undefined {
    const before = getUnmaskedNode(node);
    const after = operation === 'delete' ? undefined : before;
    const approval = operation === 'approve';
    return checkWriteAccess(this.principal, { before, after, fields: [], approval });
  }

  /**
   * Computes a value at one revision, and caches it until a write invalidates a dependency. Callers
   * with the same `cacheScope` share it, so `key` must include any other input, such as a user id.
   */
  getOrCompute<T>(key: string, compute: (view: GraphView) => Promise<T>): Promise<T> {
    const prefix = this.principal.agent && !this.#grantScope ? `unscoped|${key}` : key;
    return this.#getOrComputeForPrincipal(
      ({ cacheScope }) => `${prefix}|${cacheScope}`,
      (principal) => (tracker) => compute(new GraphView(this.#tenant, tracker, principal)),
    );
  }

  /** Runs `work` as one transaction, while no other write of the tenant runs. */
  runWrite<T>(work: (writer: Writer) => Promise<T>, options?: WriteOptions): Promise<T> {
    const runWork = async (write: OrderedWrite): Promise<T> => {
      this.#principalEntry = await this.#options.refreshPrincipal();
      if (this.expiresAt <= Date.now()) throw createUnauthenticatedError();
      return work(new Writer(write, this.principal, this.#tenant));
    };
    // An agent or run token can revoke nothing, so its requests must not delay a real revocation.
    const queueOptions = this.principal.agent ? undefined : options;
    return this.#tenant.graph.runWrite(this.#tenant.revision, runWork, queueOptions);
  }

  /** Runs a statement that returns no content, outside the tenant's lock. Adds `$tenant`. */
  runStatement<Row>(statement: Statement<Row>, parameters?: StatementParameters): Promise<Row[]> {
    return this.#tenant.graph.database.runStatement(statement, {
      ...parameters,
      tenant: this.tenant,
    });
  }

  /** Stores `contents` outside the tenant's lock, for a later write that references them. */
  storeBlobs(contents: Uint8Array[]): Promise<void> {
    return storeBlobs(this.#tenant.graph.database, this.tenant, contents);
  }

  get #grantScope(): GrantScope | undefined {
    return this.principal.agent && this.#options.grantScope;
  }

  /**
   * Recomputes the value if the principal changed during the computation, so that content is never
   * newer than the permissions that filtered it.
   */
  async #getOrComputeForPrincipal<T>(
    buildKey: (principal: Principal) => string,
    createComputation: (principal: Principal) => CacheComputation<T>,
  ): Promise<T> {
    const { graph, revision } = this.#tenant;
    for (;;) {
      const principalEntry = this.#principalEntry;
      const cacheKey = buildKey(principalEntry.value);
      const { value } =
        graph.cache.findValidEntry<T>(revision, cacheKey) ??
        (await graph.cache.getOrComputeEntry(
          revision,
          cacheKey,
          createComputation(principalEntry.value),
        ));
      if (graph.cache.isEntryValid(revision, principalEntry)) return value;
      this.#principalEntry = await this.#options.refreshPrincipal();
      if (buildKey(this.principal) === cacheKey) return value;
    }
  }
}
