import { coalesceCalls } from '../common/batcher.ts';
import { ChangeLog, type DependencyKey } from './change-log.ts';
import { type Database, type QueryRunner, withTimeout } from './database.ts';
import { loadStatement } from './statement.ts';

/**
 * A request may use a read of the revision that started up to this long before it arrived, and a
 * write waits longer than this before it is acknowledged. It is not configurable, because all
 * servers must use the same value.
 */
export const REVISION_LEASE_MS = 10;

const READ_TIMEOUT_MS = 1_500;

export interface RevisionId {
  epoch: string;
  number: number;
}

const READ_REVISION = loadStatement<RevisionId>('revision/read-revision');
const READ_LOCKED_REVISION = loadStatement<RevisionId & { changes: (DependencyKey[] | null)[] }>(
  'revision/read-locked-revision',
);

/** One server's view of a tenant's revision, and of the keys that recent writes invalidated. */
export class Revision {
  readonly #database: Database;
  readonly tenant: string;
  readonly changeLog = new ChangeLog();
  /**
   * Read under the lock, so all writes up to it are fully applied. Undefined for an unknown tenant.
   */
  #revisionId: RevisionId | undefined;
  #leaseStartedAt = Number.NEGATIVE_INFINITY;
  /** How long before the lease expires its renewal may start: twice the last read's duration. */
  #renewalLeadMs = 0;
  #latestRead: { startedAt: number; completion: Promise<void> } | undefined;

  constructor(database: Database, tenant: string) {
    this.#database = database;
    this.tenant = tenant;
  }

  get exists(): boolean {
    return this.#revisionId !== undefined;
  }

  /**
   * Ensures that the change log contains every write that was acknowledged before this call.
   * Returns undefined if the lease is still valid, so that the caller need not wait.
   */
  renewLease(): Promise<void> | undefined {
    const minStartTime = performance.now() - REVISION_LEASE_MS;
    if (this.#leaseStartedAt >= minStartTime) {
      // Renew in the background, so that continuous requests never wait for the lease.
      const isLatestRead = this.#leaseStartedAt === this.#latestRead?.startedAt;
      if (isLatestRead && this.#leaseStartedAt < minStartTime + this.#renewalLeadMs)
        this.#refreshRevision().catch(() => {});
      return undefined;
    }
    if (this.#latestRead && this.#latestRead.startedAt >= minStartTime)
      return this.#latestRead.completion;
    return this.#refreshRevision();
  }

  /**
   * Updates the change log if `revisionId`, which was read without the lock, is not the known one.
   */
  async syncRevision(revisionId: RevisionId | undefined): Promise<void> {
    const isSameEpoch = revisionId?.epoch === this.#revisionId?.epoch;
    if (isSameEpoch && revisionId?.number === this.#revisionId?.number) return;
    await this.readLockedRevision();
  }

  /** Reads the revision under its lock, and so waits for a partially applied commit. */
  readonly readLockedRevision = coalesceCalls(() => this.#readChangesUnderLock(this.#database));

  /** Runs `work` while no write can commit. */
  withRevisionLock<T>(work: () => Promise<T>): Promise<T> {
    return this.#database.runTransaction(async (transaction) => {
      await this.#readChangesUnderLock(transaction);
      return work();
    });
  }

  readonly #refreshRevision = coalesceCalls(async () => {
    const startedAt = performance.now();
    const read = this.#database.runStatement(READ_REVISION, { tenant: this.tenant });
    const completion = withTimeout(READ_TIMEOUT_MS, read, READ_REVISION.name).then(([revisionId]) =>
      this.syncRevision(revisionId),
    );
    this.#latestRead = { startedAt, completion };
    await completion;
    this.#leaseStartedAt = startedAt;
    this.#renewalLeadMs = Math.min(2 * (performance.now() - startedAt), REVISION_LEASE_MS / 2);
  });

  async #readChangesUnderLock(runner: QueryRunner): Promise<void> {
    const previousId = this.#revisionId;
    const since = previousId?.number ?? Number.MAX_SAFE_INTEGER;
    const [row] = await runner.runStatement(READ_LOCKED_REVISION, { tenant: this.tenant, since });
    if (!row || row.epoch !== previousId?.epoch || row.number < since) {
      // The tenant is new, deleted or restored, so every cached value is invalid.
      this.changeLog.recordWrite();
    } else if (row.number <= (this.#revisionId?.number ?? since)) {
      return;
    } else {
      const isHistoryComplete =
        row.changes.length === row.number - since && !row.changes.includes(null);
      this.changeLog.recordWrite(
        isHistoryComplete ? row.changes.flatMap((keys) => keys ?? []) : undefined,
      );
    }
    this.#revisionId = row && { epoch: row.epoch, number: row.number };
  }
}
