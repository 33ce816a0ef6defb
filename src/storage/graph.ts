import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ApplicationError } from '../common/errors.ts';
import type { DependencyKey } from './change-log.ts';
import type { Database, TenantQueryRunner } from './database.ts';
import { REVISION_LEASE_MS, Revision, type RevisionId } from './revision.ts';
import { RevisionCache } from './revision-cache.ts';
import { loadStatement } from './statement.ts';
import { type WriteOptions, WriteQueue } from './write-queue.ts';

const LOCK_TENANT = loadStatement<RevisionId>('revision/lock-tenant');
const ADVANCE_REVISION = loadStatement('revision/advance-revision');

/** A server that misses more changes than this, or a change with more keys, discards its cache. */
const MAX_RETAINED_CHANGES = 512;
const MAX_KEYS_PER_CHANGE = 40_000;
/** Well below the connection pool's size, because a write also reads on other connections. */
const MAX_CONCURRENT_WRITES = 48;

/** A transaction that holds its tenant's lock. */
export interface OrderedWrite extends TenantQueryRunner {
  /** Records a changed key. A write that invalidates no key does not increment the revision. */
  invalidateKey(key: DependencyKey): void;
}

/** The database, with the write protocol that keeps the caches of all servers consistent. */
export class Graph {
  readonly database: Database;
  readonly cache = new RevisionCache();
  readonly #revisions = new Map<string, Revision>();
  readonly #writeQueues = new Map<string, WriteQueue>();
  readonly #limitConcurrentWrites = pLimit(MAX_CONCURRENT_WRITES);

  readonly #writeListeners: ((tenant: string) => void)[] = [];

  constructor(database: Database) {
    this.database = database;
  }

  /**
   * Calls `listener` after each write that this server commits, but not after other servers'
   * writes.
   */
  addWriteListener(listener: (tenant: string) => void): void {
    this.#writeListeners.push(listener);
  }

  /**
   * Returns the revision of `tenant` with a valid lease, or undefined if the tenant does not exist.
   */
  async findRevision(tenant: string): Promise<Revision | undefined> {
    let revision = this.#revisions.get(tenant);
    if (!revision) {
      const newRevision = new Revision(this.database, tenant);
      await newRevision.renewLease();
      if (!newRevision.exists) return undefined;
      revision = this.#revisions.getOrInsert(tenant, newRevision);
    }
    const renewal = revision.renewLease();
    if (renewal) await renewal;
    return revision.exists ? revision : undefined;
  }

  /**
   * Runs `work` under the tenant's lock. It resolves only after every server's lease on the
   * previous revision has expired.
   */
  async runWrite<T>(
    revision: Revision,
    work: (write: OrderedWrite) => Promise<T>,
    options: WriteOptions = {},
  ): Promise<T> {
    const queue = this.#writeQueues.getOrInsertComputed(revision.tenant, () => new WriteQueue());
    const result = await queue.add(
      () => this.#limitConcurrentWrites(() => this.#commitWrite(revision, work)),
      options,
    );
    await Promise.all([waitForLeaseExpiry(), revision.readLockedRevision()]);
    for (const listener of this.#writeListeners) listener(revision.tenant);
    return result;
  }

  #commitWrite<T>(revision: Revision, work: (write: OrderedWrite) => Promise<T>): Promise<T> {
    const { tenant } = revision;
    return this.database.runTransaction(async ({ runStatement }) => {
      const [revisionId] = await runStatement(LOCK_TENANT, { tenant });
      if (!revisionId)
        throw new ApplicationError('NOT_FOUND', `there is no tenant "${tenant}"; create it first`);
      await revision.syncRevision(revisionId);

      const invalidatedKeys = new Set<DependencyKey>();
      const result = await work({
        tenant,
        runStatement,
        invalidateKey: (key) => invalidatedKeys.add(key),
      });
      if (invalidatedKeys.size > 0) {
        await runStatement(ADVANCE_REVISION, {
          tenant,
          number: revisionId.number + 1,
          invalidatedKeys: invalidatedKeys.size > MAX_KEYS_PER_CHANGE ? null : [...invalidatedKeys],
          retainedCount: MAX_RETAINED_CHANGES,
        });
      }
      return result;
    });
  }
}

/** Waits until every revision lease that started before this call has expired. */
async function waitForLeaseExpiry(): Promise<void> {
  // A timer can fire early, and the margin covers clocks that run at slightly different rates.
  const deadline = performance.now() + REVISION_LEASE_MS * 1.02;
  for (let now = performance.now(); now < deadline; now = performance.now()) {
    await sleep(Math.ceil(deadline - now));
  }
}
