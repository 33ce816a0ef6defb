import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ApplicationError } from '../../src/common/errors.ts';
import { findDatabasePid } from '../../src/managed-neo4j/database-process.ts';
import { startManagedNeo4j } from '../../src/managed-neo4j/start-managed-neo4j.ts';
import { createNonAsciiDirectory } from './temporary-directory.ts';

// These starts fail before a store exists. Successful starts are in lifecycle.test.ts.

const WAIT_OPTIONS = { timeout: 100_000, interval: 20 };
const onProgress = () => {};

test('an aborted start leaves no process', async () => {
  const dataDirectory = createNonAsciiDirectory();
  const homeDirectory = join(dataDirectory, 'neo4j');
  const controller = new AbortController();
  const startPromise = startManagedNeo4j({ dataDirectory, onProgress, signal: controller.signal });
  await vi.waitUntil(() => findDatabasePid(homeDirectory), WAIT_OPTIONS);
  controller.abort(new Error('Stopped by the user'));
  await expect(startPromise).rejects.toThrow('Stopped by the user');
  expect(findDatabasePid(homeDirectory)).toBeUndefined();
});

test('a store without its password file is rejected and not deleted', async () => {
  const dataDirectory = createNonAsciiDirectory();
  const storeDirectory = join(dataDirectory, 'neo4j/data/databases');
  mkdirSync(storeDirectory, { recursive: true });
  await expect(startManagedNeo4j({ dataDirectory, onProgress })).rejects.toThrow(
    /password .* is missing/,
  );
  expect(existsSync(storeDirectory)).toBe(true);
});

test('a data directory that cannot be created is rejected with the cause', async () => {
  const dataDirectory = join(createNonAsciiDirectory(), 'file');
  writeFileSync(dataDirectory, '');
  const startPromise = startManagedNeo4j({ dataDirectory, onProgress });
  await expect(startPromise).rejects.toBeInstanceOf(ApplicationError);
  await expect(startPromise).rejects.toThrow(/ENOTDIR.*choose another directory with --data/);
});
