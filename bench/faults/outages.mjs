// Faults of one server and its database. Each is injected during writes, throws if a guarantee is
// violated, and returns the outcome of `writeDuring` with its timings in `result`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../harness/index.mjs';

const MAX_SMALL_DISK_BYTES = 2 ** 30;

/**
 * Waits until every writer has succeeded, lets them all write for `delayMs`, calls `injectFault`,
 * and waits until every writer has succeeded again.
 */
function injectDuringWrites(deployment, delayMs, injectFault) {
  return deployment.writeLog.writeDuring(async (waitForWrites) => {
    await waitForWrites({ pauseWriters: true });
    await sleep(delayMs);
    const { ms, result } = await bench.timeOnce(injectFault);
    await waitForWrites({ pauseWriters: true });
    return { ...result, 'ready again after s': ms / 1000 };
  });
}

export function killServer(deployment, { delayMs }) {
  return injectDuringWrites(deployment, delayMs, async () => {
    const orphanedPid = deployment.databasePid;
    await deployment.server.stop('SIGKILL');
    await deployment.restartServer();
    assert.match(
      deployment.server.getOutput(),
      /Stopping the database that an earlier server left running/,
    );
    assert.notEqual(deployment.databasePid, orphanedPid);
  });
}

export function killServerAndDatabase(deployment, { delayMs }) {
  return injectDuringWrites(deployment, delayMs, async () => {
    process.kill(deployment.databasePid, 'SIGKILL');
    await deployment.server.stop('SIGKILL');
    await deployment.restartServer();
  });
}

export function killDatabase(deployment, { delayMs }) {
  return injectDuringWrites(deployment, delayMs, async () => {
    process.kill(deployment.databasePid, 'SIGKILL');
    await deployment.waitForReadyStatus(503);
    const rejectionMs = await timeRejection(deployment.server);
    await deployment.waitForReadyStatus(200);
    return { 'rejected after ms': rejectionMs };
  });
}

/** Sends SIGTERM to the server and the database at the same time, as a service manager does. */
export function restartService(deployment, { delayMs }) {
  return injectDuringWrites(deployment, delayMs, async () => {
    process.kill(deployment.databasePid, 'SIGTERM');
    assert.equal(await deployment.server.stop('SIGTERM'), 0);
    assert.equal(deployment.databasePid, undefined);
    await deployment.restartServer();
  });
}

/** Suspends the database for at least `stallMs`, so that its connections stay open but idle. */
export function stallDatabase(deployment, { delayMs, stallMs = 0 }) {
  return injectDuringWrites(deployment, delayMs, async () => {
    const { databasePid, server } = deployment;
    const resumeTime = performance.now() + stallMs;
    const rejectionDurations = [];
    process.kill(databasePid, 'SIGSTOP');
    try {
      await deployment.waitForReadyStatus(503);
      do rejectionDurations.push(await timeRejection(server));
      while (performance.now() < resumeTime);
      assert.equal(await bench.fetchStatus(`${server.url}/healthz`), 200);
    } finally {
      process.kill(databasePid, 'SIGCONT');
    }
    await deployment.waitForReadyStatus(200);
    return { 'rejected after ms': Math.max(...rejectionDurations) };
  });
}

/** Times the rejection of a read. Even a cached result must be rejected, since it may be stale. */
async function timeRejection(server) {
  const readSkill = () =>
    server.executeQuery('{ skill(path: "/faults/counter") { version body } }');
  return (await bench.timeOnce(() => assert.rejects(readSkill, { code: 'UNAVAILABLE' }))).ms;
}

/**
 * Prevents every file from growing. With `isOnSmallDisk` it fills the file system of the data
 * directory; otherwise it sets a file size limit on the server and the database.
 */
export async function exhaustDiskSpace(deployment, { delayMs, isOnSmallDisk }) {
  const setDiskFull = isOnSmallDisk ? setFileSystemFull : setFileSizeLimit;
  const outcome = await injectDuringWrites(deployment, delayMs, async () => {
    const countLogEntries = () =>
      deployment.server.getOutput().split('check the free disk space').length - 1;
    const initialCount = countLogEntries();
    setDiskFull(deployment, true);
    try {
      await bench.waitUntil('a log entry about disk space', () => countLogEntries() > initialCount);
      await deployment.waitForReadyStatus(503);
    } finally {
      setDiskFull(deployment, false);
    }
    await deployment.waitForReadyStatus(200);
  });
  assert(
    outcome.failures.some((message) => message.includes('disk space')),
    `No error message contains "disk space":\n${[...new Set(outcome.failures)].join('\n')}`,
  );
  return outcome;
}

function setFileSizeLimit(deployment, isLimited) {
  const applyLimit = (pid) =>
    execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${isLimited ? 1 : 'unlimited'}:`], {
      stdio: 'pipe',
    });
  // Each database that the server starts inherits the server's limit.
  applyLimit(deployment.server.pid);
  const { databasePid } = deployment;
  try {
    if (databasePid) applyLimit(databasePid);
  } catch (error) {
    // The server kills a database that has reached the limit, so the process may be gone.
    if (deployment.databasePid === databasePid) throw error;
  }
}

function setFileSystemFull({ dataDirectory }, isFull) {
  const fillerPath = join(dataDirectory, 'filler');
  if (!isFull) return rmSync(fillerPath, { force: true });
  const { blocks, bsize } = statfsSync(dataDirectory);
  assert(
    blocks * bsize <= MAX_SMALL_DISK_BYTES,
    `--small-disk has ${blocks * bsize} bytes, but must have at most ${MAX_SMALL_DISK_BYTES}`,
  );
  const chunk = Buffer.alloc(2 ** 24);
  assert.throws(() => {
    for (let byteCount = 0; byteCount <= MAX_SMALL_DISK_BYTES; byteCount += chunk.length) {
      writeFileSync(fillerPath, chunk, { flag: 'a' });
    }
  }, /ENOSPC/);
}
