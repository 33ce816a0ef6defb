import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanups = [];

/** Registers `cleanup` to run when the benchmark ends, in reverse order of registration. */
export function registerCleanup(cleanup) {
  cleanups.push(cleanup);
}

/** Runs every registered cleanup. A failure is logged and does not stop the others. */
export async function runCleanups() {
  while (cleanups.length > 0) await Promise.try(cleanups.pop()).catch(console.error);
}

/** Creates an empty directory that `runCleanups` removes. */
export function createTemporaryDirectory(parentDirectory = tmpdir()) {
  const directory = mkdtempSync(join(parentDirectory, 'skillgraph-bench-'));
  registerCleanup(() => rm(directory, { recursive: true, force: true }));
  return directory;
}
