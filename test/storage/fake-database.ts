import type { QueryRunner } from '../../src/storage/database.ts';
import type { Statement } from '../../src/storage/statement.ts';

/** An in-memory stand-in for the statements of `cypher/revision/`, for one tenant. */
export class FakeDatabase {
  epoch: string | undefined = 'first';
  /** The keys that each write invalidated. Null is a write with too many keys to store. */
  changes: (string[] | null)[] = [];
  retainedChangeCount = Number.POSITIVE_INFINITY;
  isRevisionLocked = false;
  readonly statementNames: string[] = [];

  /** Commits a write as another server does, without notifying any `Revision`. */
  commitWrite(invalidatedKeys: string[] | null): void {
    if (this.isRevisionLocked) throw new Error('a write cannot commit under the revision lock');
    this.changes.push(invalidatedKeys);
  }

  async runStatement({ name }: Statement<unknown>, { since = 0 } = {}) {
    this.statementNames.push(name);
    if (this.epoch === undefined) return [];
    const number = this.changes.length;
    const changes = this.changes.slice(Math.max(since, number - this.retainedChangeCount));
    return [{ epoch: this.epoch, number, changes }];
  }

  async runTransaction<T>(work: (transaction: QueryRunner) => Promise<T>): Promise<T> {
    try {
      return await work({
        runStatement: (statement, parameters) => {
          this.isRevisionLocked ||= statement.name === 'revision/read-locked-revision';
          return this.runStatement(statement, parameters);
        },
      });
    } finally {
      this.isRevisionLocked = false;
    }
  }
}
