import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { REVISION_LEASE_MS, Revision } from '../../src/storage/revision.ts';
import { FakeDatabase } from './fake-database.ts';

let database: FakeDatabase;
let revision: Revision;

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
  database = new FakeDatabase();
  database.commitWrite(['initial']);
  revision = new Revision(database, 'tenant');
  await revision.renewLease();
  database.statementNames.length = 0;
});
afterEach(() => vi.useRealTimers());

function expireLease(): void {
  vi.advanceTimersByTime(REVISION_LEASE_MS + 1);
}

/** Returns the keys that the next renewal invalidates, or undefined if it invalidates all. */
async function renewAndGetInvalidatedKeys(): Promise<Set<string> | undefined> {
  const { sequenceNumber } = revision.changeLog;
  expireLease();
  await revision.renewLease();
  return revision.changeLog.findKeysInvalidatedSince(sequenceNumber);
}

test('a valid lease needs no statement, and concurrent renewals share one', async () => {
  vi.advanceTimersByTime(REVISION_LEASE_MS);
  expect(revision.renewLease()).toBeUndefined();
  vi.advanceTimersByTime(1);
  await Promise.all([revision.renewLease(), revision.renewLease()]);
  expect(database.statementNames).toEqual(['revision/read-revision']);
});

test('the lease starts when the read starts, not when it completes', async () => {
  const runStatement = database.runStatement.bind(database);
  vi.spyOn(database, 'runStatement').mockImplementationOnce((...parameters) => {
    expireLease();
    return runStatement(...parameters);
  });
  await renewAndGetInvalidatedKeys();
  await revision.renewLease();
  expect(database.statementNames).toHaveLength(2);
});

test("a renewal logs the keys of other servers' writes once", async () => {
  database.commitWrite(['a']);
  database.commitWrite(['b']);
  expect(await renewAndGetInvalidatedKeys()).toEqual(new Set(['a', 'b']));
  const { sequenceNumber } = revision.changeLog;
  await revision.readLockedRevision();
  expect(revision.changeLog.sequenceNumber).toBe(sequenceNumber);
});

test.each([
  ['a new epoch at the same number', () => Object.assign(database, { epoch: 'restored' })],
  ['a lower revision number', () => database.changes.pop()],
  ['a write with too many keys', () => database.commitWrite(null)],
  [
    'a change that is no longer retained',
    () => {
      database.retainedChangeCount = 1;
      database.commitWrite(['a']);
      database.commitWrite(['b']);
    },
  ],
])('%s invalidates all keys', async (_, changeDatabase) => {
  changeDatabase();
  expect(await renewAndGetInvalidatedKeys()).toBeUndefined();
  expect(await renewAndGetInvalidatedKeys()).toEqual(new Set());
});

test('a deleted tenant invalidates all keys, and no longer exists', async () => {
  expect(revision.exists).toBe(true);
  database.epoch = undefined;
  expect(await renewAndGetInvalidatedKeys()).toBeUndefined();
  expect(revision.exists).toBe(false);
});

test('a read that times out names its statement, and does not renew the lease', async () => {
  vi.spyOn(database, 'runStatement').mockReturnValueOnce(new Promise(() => {}));
  expireLease();
  const renewal = revision.renewLease()?.catch((error) => error);
  await vi.advanceTimersByTimeAsync(1_500);
  expect(await renewal).toMatchObject({
    code: 'UNAVAILABLE',
    message: 'Neo4j query timed out after 1500 ms; retry when GET /readyz returns 200',
    cause: 'statement "revision/read-revision" exceeded timeoutMs=1500',
  });
  await revision.renewLease();
  expect(database.statementNames).toEqual(['revision/read-revision']);
});
