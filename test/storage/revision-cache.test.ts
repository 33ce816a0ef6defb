import { setImmediate } from 'node:timers/promises';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { ApplicationError } from '../../src/common/errors.ts';
import { ALL_KEYS } from '../../src/storage/change-log.ts';
import { Revision } from '../../src/storage/revision.ts';
import { type CacheComputation, RevisionCache } from '../../src/storage/revision-cache.ts';
import { FakeDatabase } from './fake-database.ts';

const KEY = 'functions:/skills/a';
const OTHER_KEY = 'functions:/agents/b';

let database: FakeDatabase;
let revision: Revision;
let cache: RevisionCache;

beforeEach(async () => {
  database = new FakeDatabase();
  revision = new Revision(database, 'tenant');
  cache = new RevisionCache();
  await revision.readLockedRevision();
});

async function getValue<T>(compute: CacheComputation<T>, cacheKey = 'value'): Promise<T> {
  return (await cache.getOrComputeEntry(revision, cacheKey, compute)).value;
}

/** Commits a write, and updates the change log as the next request's lease renewal does. */
function commitAndSync(invalidatedKeys: string[] | null): Promise<void> {
  database.commitWrite(invalidatedKeys);
  return revision.readLockedRevision();
}

/** Returns a computation that depends on `dependencyKey`, and whose value is its call count. */
function createCounter(dependencyKey = KEY, onCall: (callCount: number) => unknown = () => {}) {
  let callCount = 0;
  return vi.fn<CacheComputation<number>>(async (tracker) => {
    const value = ++callCount;
    tracker.addDependency(dependencyKey);
    await onCall(value);
    return value;
  });
}

describe('invalidation', () => {
  test.each([
    { dependencyKey: KEY, invalidatedKeys: [OTHER_KEY], expectedCalls: 1 },
    { dependencyKey: KEY, invalidatedKeys: [OTHER_KEY, KEY], expectedCalls: 2 },
    { dependencyKey: 'functions:/skills/', invalidatedKeys: [OTHER_KEY], expectedCalls: 1 },
    { dependencyKey: 'functions:/skills/', invalidatedKeys: [KEY], expectedCalls: 2 },
    { dependencyKey: ALL_KEYS, invalidatedKeys: [OTHER_KEY], expectedCalls: 2 },
    { dependencyKey: KEY, invalidatedKeys: null, expectedCalls: 2 },
  ])(
    'a dependency on $dependencyKey and a write to $invalidatedKeys cost $expectedCalls calls',
    async ({ dependencyKey, invalidatedKeys, expectedCalls }) => {
      const compute = createCounter(dependencyKey);
      expect([await getValue(compute), await getValue(compute)]).toEqual([1, 1]);
      await commitAndSync(invalidatedKeys);
      expect(await getValue(compute)).toBe(expectedCalls);
    },
  );

  test('a new epoch invalidates an entry, and leaves no stale value', async () => {
    await getValue(createCounter());
    database.epoch = 'restored';
    await revision.readLockedRevision();
    expect(await getValue(async (_, getStaleValue) => getStaleValue())).toBeUndefined();
  });

  test('a recomputation receives the stale value and the keys invalidated since', async () => {
    await commitAndSync(['earlier']);
    await getValue(createCounter());
    await commitAndSync([KEY]);
    await commitAndSync([OTHER_KEY]);
    expect(await getValue(async (_, getStaleValue) => getStaleValue())).toEqual({
      value: 1,
      invalidatedKeys: new Set([KEY, OTHER_KEY]),
    });
  });

  test('tenants share no entry', async () => {
    const otherRevision = new Revision(new FakeDatabase(), 'other');
    await otherRevision.readLockedRevision();
    await getValue(createCounter());
    expect(cache.findValidEntry(otherRevision, 'value')).toBeUndefined();
  });
});

describe('a nested computation', () => {
  test('passes its dependencies to the outer entry', async () => {
    const computeInner = createCounter();
    const computeOuter = (tracker) => tracker.getOrCompute('inner', computeInner);
    expect(await getValue(computeOuter)).toBe(1);
    await commitAndSync([KEY]);
    expect(await getValue(computeOuter)).toBe(2);
  });

  test('stays cached when only the outer entry is invalidated', async () => {
    const computeInner = createCounter();
    const computeOuter = vi.fn((tracker) => {
      tracker.addDependency(OTHER_KEY);
      return tracker.getOrCompute('inner', computeInner);
    });
    await getValue(computeOuter);
    await commitAndSync([OTHER_KEY]);
    expect(await getValue(computeOuter)).toBe(1);
    expect(computeOuter).toHaveBeenCalledTimes(2);
  });

  test('that is already cached needs no read of the revision', async () => {
    const computeInner = createCounter();
    await getValue(computeInner, 'inner');
    database.statementNames.length = 0;
    expect(await getValue((tracker) => tracker.getOrCompute('inner', computeInner))).toBe(1);
    expect(database.statementNames).toEqual([]);
  });

  test('is shared by concurrent outer computations', async () => {
    const computeInner = createCounter(KEY, () => setImmediate());
    const computeOuter = (tracker) => tracker.getOrCompute('inner', computeInner);
    const values = await Promise.all([getValue(computeOuter, 'a'), getValue(computeOuter, 'b')]);
    expect(values).toEqual([1, 1]);
  });

  test('that started before a write is not shared with one that starts after it', async () => {
    const blocker = Promise.withResolvers<void>();
    const computeInner = createCounter(KEY, (callCount) => callCount === 1 && blocker.promise);
    const computeOuter = (tracker) => tracker.getOrCompute('inner', computeInner);
    const earlierValue = getValue(computeOuter, 'a');
    await commitAndSync([KEY]);
    const laterValue = getValue(computeOuter, 'b');
    blocker.resolve();
    expect([await earlierValue, await laterValue]).toEqual([2, 2]);
  });
});

describe('a write during a computation', () => {
  // The write is not to a dependency: a partially applied commit can affect any read.
  const writeOnFirstCall = (callCount) => callCount === 1 && database.commitWrite([OTHER_KEY]);

  test('causes a retry', async () => {
    expect(await getValue(createCounter(KEY, writeOnFirstCall))).toBe(2);
  });

  test('causes a retry of a nested computation', async () => {
    const computeInner = createCounter(KEY, writeOnFirstCall);
    expect(await getValue((tracker) => tracker.getOrCompute('inner', computeInner))).toBe(2);
  });

  test('causes a retry after a failure, which the write may have caused', async () => {
    const compute = createCounter(KEY, (callCount) => {
      writeOnFirstCall(callCount);
      if (callCount === 1) throw new ApplicationError('NOT_FOUND', 'absent');
    });
    expect(await getValue(compute)).toBe(2);
  });

  test('makes the fourth attempt lock the revision', async () => {
    const lockStates: boolean[] = [];
    const compute = createCounter(KEY, (callCount) => {
      lockStates.push(database.isRevisionLocked);
      // The bound ends the test if the lock is never acquired.
      if (!database.isRevisionLocked && callCount < 10) database.commitWrite([KEY]);
    });
    expect(await getValue(compute)).toBe(4);
    expect(lockStates).toEqual([false, false, false, true]);
    expect(cache.findValidEntry(revision, 'value')?.value).toBe(4);
  });
});

describe('concurrent misses', () => {
  test('share one computation and one read of the revision', async () => {
    const compute = createCounter();
    const readLockedRevision = vi.spyOn(revision, 'readLockedRevision');
    expect(await Promise.all([getValue(compute), getValue(compute)])).toEqual([1, 1]);
    expect(readLockedRevision).toHaveBeenCalledTimes(1);
  });

  test('do not share a value that predates the later request', async () => {
    const compute = createCounter(KEY, (callCount) => callCount < 4 && database.commitWrite([KEY]));
    const blocker = Promise.withResolvers<void>();
    const withRevisionLock = revision.withRevisionLock.bind(revision);
    // Delays the result of the locked attempt until after the lock is released.
    vi.spyOn(revision, 'withRevisionLock').mockImplementation(async (work) => {
      const entry = await withRevisionLock(work);
      await blocker.promise;
      return entry;
    });
    const earlierValue = getValue(compute);
    await setImmediate();
    await commitAndSync([KEY]);
    const laterValue = getValue(compute);
    blocker.resolve();
    expect([await earlierValue, await laterValue]).toEqual([4, 5]);
  });
});

describe('a failure', () => {
  const createFailingOnce = (code) =>
    createCounter(KEY, (callCount) => {
      if (callCount === 1) throw new ApplicationError(code, 'failed');
    });

  test('is not cached', async () => {
    const compute = createFailingOnce('UNAUTHENTICATED');
    await expect(getValue(compute)).rejects.toThrow('failed');
    expect(await getValue(compute)).toBe(2);
  });

  test('is not shared with a request that joined the computation', async () => {
    const compute = createFailingOnce('UNAUTHENTICATED');
    expect(await Promise.allSettled([getValue(compute), getValue(compute)])).toMatchObject([
      { status: 'rejected' },
      { value: 2 },
    ]);
  });

  test('of the database is thrown without a read of the revision', async () => {
    database.statementNames.length = 0;
    await expect(getValue(createFailingOnce('UNAVAILABLE'))).rejects.toThrow('failed');
    expect(database.statementNames).toEqual([]);
  });
});
