import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import neo4j from 'neo4j-driver';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { ClassArchive } from '../../src/managed-neo4j/class-archive.ts';
import {
  findDatabasePid,
  launchDatabase,
  stopDatabase,
} from '../../src/managed-neo4j/database-process.ts';
import { ensureDistribution } from '../../src/managed-neo4j/distribution.ts';
import { requireJavaRuntime } from '../../src/managed-neo4j/java-runtime.ts';
import { startManagedNeo4j } from '../../src/managed-neo4j/start-managed-neo4j.ts';
import { NON_ASCII_PREFIX } from './temporary-directory.ts';

// Creating a store is slow, so the tests share one, and each leaves the database running.
// test/faults/ covers a restart on the same port, and the database of a killed server.

const WAIT_OPTIONS = { timeout: 100_000, interval: 20 };
const onProgress = () => {};

let dataDirectory;
let homeDirectory;
let database;
let firstStartError;

async function startDatabase() {
  database = await startManagedNeo4j({ dataDirectory, onProgress });
}

async function runQuery(
  text,
  { parameters, uri = database.uri, password = database.password } = {},
) {
  await using driver = neo4j.driver(uri, neo4j.auth.basic('neo4j', password), {
    disableLosslessIntegers: true,
  });
  return (await driver.session().run(text, parameters)).records;
}

beforeAll(async () => {
  dataDirectory = mkdtempSync(NON_ASCII_PREFIX);
  homeDirectory = join(dataDirectory, 'neo4j');
  const firstStart = startDatabase().catch((error) => error);
  const systemStoreFile = join(homeDirectory, 'data/databases/system/neostore');
  await vi.waitUntil(() => existsSync(systemStoreFile), WAIT_OPTIONS);
  process.kill(findDatabasePid(homeDirectory), 'SIGKILL');
  firstStartError = await firstStart;
  await startDatabase();
});

afterAll(async () => {
  await database?.stop();
  await stopDatabase(homeDirectory);
  rmSync(dataDirectory, { recursive: true, force: true });
});

test('a start after a killed first start succeeds, with a private password', async () => {
  expect(firstStartError.message).toMatch('The managed Neo4j did not start (SIGKILL)');
  expect(database.uri).toMatch(/^bolt:\/\/127\.0\.0\.1:\d+$/);
  expect(database.username).toBe('neo4j');
  expect(statSync(join(homeDirectory, 'password')).mode & 0o777).toBe(0o600);
  await expect(runQuery('CREATE (:Probe)', { password: 'neo4j' })).rejects.toThrow(
    'authentication failure',
  );
  await expect(startDatabase()).rejects.toThrow('is in use');
  await runQuery('CREATE (:Probe)');
});

// A full disk is simulated with prlimit, which only Linux has.
describe.runIf(process.platform === 'linux')('after a partial write to the transaction log', () => {
  let committedCount = 0;

  /** Commits one transaction, runs out of space in the middle of the next, and frees the space. */
  async function causePartialWrite(uri) {
    await runQuery('CREATE (:Committed {text: "a"})', { uri });
    committedCount++;
    const pid = findDatabasePid(homeDirectory);
    const setFileSizeLimit = (limit) =>
      execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${limit}:`]);
    const logPath = join(homeDirectory, 'data/transactions/neo4j/neostore.transaction.db.0');
    const sizeLimit = statSync(logPath).size + 1_000;
    setFileSizeLimit(sizeLimit);
    const parameters = { text: 'é'.repeat(5_000) };
    await expect(runQuery('CREATE (:Failed {text: $text})', { parameters, uri })).rejects.toThrow(
      /Could not append transaction/,
    );
    expect(statSync(logPath).size).toBe(sizeLimit);
    setFileSizeLimit('unlimited');
  }

  async function expectCommittedData() {
    const [row] = await runQuery('RETURN count { (:Committed) }, count { (:Failed) }');
    expect([...row.values()]).toEqual([committedCount, 0]);
  }

  test('stop() leaves no process, and a store that opens with all committed data', async () => {
    await causePartialWrite();
    await database.stop();
    expect(findDatabasePid(homeDirectory)).toBeUndefined();
    await startDatabase();
    await expectCommittedData();
  });

  test('a signal to the process group starts no shutdown, and stop() in a restart is safe', async () => {
    const pid = findDatabasePid(homeDirectory);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.kill(pid, signal);
    await causePartialWrite();
    // The panic monitor kills and restarts the database.
    const hasRestarted = () => ![pid, undefined].includes(findDatabasePid(homeDirectory));
    await vi.waitUntil(hasRestarted, WAIT_OPTIONS);
    await database.stop();
    expect(findDatabasePid(homeDirectory)).toBeUndefined();
    await startDatabase();
    await expectCommittedData();
    // A graceful shutdown could be interrupted by a disk that fills during the stop.
    const log = readFileSync(join(homeDirectory, 'logs/neo4j.log'), 'utf8');
    expect(log).not.toContain('shutdown initiated');
  });

  test('an orphaned database is stopped without loss of data', async () => {
    await database.stop();
    const java = await requireJavaRuntime();
    const jarDirectory = await ensureDistribution(onProgress);
    const port = await getPort({ host: '127.0.0.1' });
    const classArchive = new ClassArchive(java, jarDirectory, homeDirectory);
    const options = { javaCommand: java.command, jarDirectory, classArchive, homeDirectory, port };
    await launchDatabase(options, () => {}, new AbortController().signal);
    await causePartialWrite(`bolt://127.0.0.1:${port}`);
    await startDatabase();
    await expectCommittedData();
  });
});
