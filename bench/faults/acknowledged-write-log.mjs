import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../harness/index.mjs';
import { WRITER_FACTORIES } from './writers.mjs';

const RETRY_DELAY_MS = 200;
const PAUSE_POLL_INTERVAL_MS = 25;

/** Runs every writer concurrently, and verifies the writes that were acknowledged. */
export class AcknowledgedWriteLog {
  /** The servers that receive the writes, round-robin. A scenario may replace them. */
  servers = [];
  #writers = [];

  /** `importSize` is the number of skills in each import. */
  static async create(server, importSize) {
    const log = new AcknowledgedWriteLog();
    log.servers = [server];
    for (const [name, createWriter] of Object.entries(WRITER_FACTORIES)) {
      const writer = await createWriter(server, { importSize, getServers: () => log.servers });
      log.#writers.push({ name, ...writer });
    }
    return log;
  }

  /**
   * Writes while `scenario(waitForWrites)` runs, then verifies all writes so far. Returns
   * `{ acknowledgedCount, failures, result }`.
   *
   * `waitForWrites()` resolves once every writer has one more write acknowledged. With
   * `pauseWriters`, each writer pauses after that write until then, which leaves the CPU to the
   * slower writers.
   */
  async writeDuring(scenario, { editorCount = 1, writeIntervalMs = 0 } = {}) {
    const state = {
      isStopped: false,
      writeIntervalMs,
      acknowledgedCount: 0,
      pendingWriters: new Set(),
      pauseWriters: false,
      failures: [],
      unexpectedError: undefined,
    };
    const writeLoops = this.#writers
      .flatMap((writer) => Array(writer.name === 'edits' ? editorCount : 1).fill(writer))
      .map((writer, serverIndex) => this.#runWriteLoop(writer, serverIndex, state));
    const waitForWrites = async ({ pauseWriters = false } = {}) => {
      Object.assign(state, { pendingWriters: new Set(this.#writers), pauseWriters });
      await bench.waitUntil('an acknowledged write of every writer', () => {
        if (state.unexpectedError) throw state.unexpectedError;
        return state.pendingWriters.size === 0;
      });
      state.pauseWriters = false;
    };
    let result;
    try {
      result = await scenario(waitForWrites);
    } finally {
      state.isStopped = true;
      await Promise.all(writeLoops);
    }
    if (state.unexpectedError) throw state.unexpectedError;
    await this.#verifyWrites();
    return { acknowledgedCount: state.acknowledgedCount, failures: state.failures, result };
  }

  async #verifyWrites() {
    for (const server of this.servers) {
      await Promise.all(this.#writers.map((writer) => writer.verifyWrites(server)));
    }
  }

  async #runWriteLoop(writer, serverIndex, state) {
    while (!state.isStopped) {
      if (state.pauseWriters && !state.pendingWriters.has(writer)) {
        await sleep(PAUSE_POLL_INTERVAL_MS);
        continue;
      }
      const server = this.servers[serverIndex++ % this.servers.length];
      try {
        await writer.performWrite(server);
        state.acknowledgedCount++;
        state.pendingWriters.delete(writer);
        await sleep(state.writeIntervalMs);
      } catch (error) {
        if (isOutageError(error)) state.failures.push(error.stderr ?? error.message);
        else state.unexpectedError ??= error;
        // Spawning commands that must fail would take CPU time from the restarting database.
        do await sleep(RETRY_DELAY_MS);
        while (!state.isStopped && (await bench.fetchStatus(`${server.url}/readyz`)) !== 200);
      }
    }
  }
}

/**
 * Whether `error` is a permitted failure: a connection error, `UNAVAILABLE`, or a command's error
 * line that is neither a stack trace nor an internal error.
 */
function isOutageError(error) {
  if (error instanceof assert.AssertionError) return false;
  if (error.stderr !== undefined) {
    const output = error.stdout + error.stderr;
    return /^error: /m.test(output) && !/\n +at |its log has the cause/.test(output);
  }
  return error.code === 'UNAVAILABLE' || ['fetch failed', 'terminated'].includes(error.message);
}
