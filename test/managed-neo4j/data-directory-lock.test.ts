import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findDatabasePid, stopDatabase } from '../../src/managed-neo4j/database-process.ts';
import { lockDataDirectory } from '../../src/managed-neo4j/lock-data-directory.ts';
import { writeProcessRecord } from '../../src/managed-neo4j/process-record.ts';
import { createNonAsciiDirectory } from './temporary-directory.ts';

/** Spawns a process that does nothing, and writes its record to `recordFile`. */
function spawnIdleProcess(recordFile: string) {
  const child = spawn('sleep', ['600']);
  onTestFinished(() => void child.kill('SIGKILL'));
  mkdirSync(join(recordFile, '..'), { recursive: true });
  writeProcessRecord(recordFile, child.pid as number);
  return child;
}

test('a directory is locked while its owner runs, and unlocked when the owner is killed', async () => {
  const directory = createNonAsciiDirectory();
  const lockOwner = spawnIdleProcess(join(directory, 'holders/other.json'));
  await expect(lockDataDirectory(directory)).rejects.toThrow(
    `is in use by another Skillgraph server (process ${lockOwner.pid})`,
  );
  lockOwner.kill('SIGKILL');
  await once(lockOwner, 'exit');
  await expect(lockDataDirectory(directory)).resolves.toBeTypeOf('function');
});

test('exactly one of several concurrent calls acquires the lock, until it releases it', async () => {
  const directory = createNonAsciiDirectory();
  const results = await Promise.allSettled([1, 2, 3, 4].map(() => lockDataDirectory(directory)));
  const fulfilledResults = results.filter((result) => result.status === 'fulfilled');
  expect(fulfilledResults).toHaveLength(1);
  fulfilledResults[0]?.value();
  await expect(lockDataDirectory(directory)).resolves.toBeTypeOf('function');
});

test('an orphaned database is stopped, even after its directory was renamed', async () => {
  const directory = createNonAsciiDirectory();
  const exitPromise = once(spawnIdleProcess(join(directory, 'before/process.json')), 'exit');
  renameSync(join(directory, 'before'), join(directory, 'after'));
  await stopDatabase(join(directory, 'after'));
  expect(await exitPromise).toEqual([null, 'SIGKILL']);
});

test('neither a copied directory nor a reused pid causes an unrelated process to be killed', async () => {
  const [homeDirectory, copiedDirectory] = [createNonAsciiDirectory(), createNonAsciiDirectory()];
  const recordFile = join(homeDirectory, 'process.json');
  const { pid } = spawnIdleProcess(recordFile);
  const record = readFileSync(recordFile, 'utf8');

  cpSync(homeDirectory, copiedDirectory, { recursive: true });
  await stopDatabase(copiedDirectory);
  writeFileSync(recordFile, JSON.stringify({ ...JSON.parse(record), birth: 'before a reboot' }));
  await stopDatabase(homeDirectory);
  writeFileSync(recordFile, record.slice(0, 10));
  await stopDatabase(homeDirectory);

  writeFileSync(recordFile, record);
  expect(findDatabasePid(homeDirectory)).toBe(pid);
});
