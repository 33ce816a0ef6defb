import { mkdirSync, mkdtempDisposableSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findFileStats } from './file-system.ts';

const DIRECTORY_PREFIX = '.skillgraph-pull-';
const DIRECTORY_PATTERN = new RegExp(`^${RegExp.escape(DIRECTORY_PREFIX)}(\\d+)-\\w{6}$`);
/** A lock that is unmodified for this long is stale even if its pid exists, since pids are reused. */
const STALE_LOCK_TIMEOUT_MS = 10 * 60_000;

/**
 * Creates a download directory inside `root`, so that a rename to the final path is atomic. The
 * directory is also the lock on `root`: returns undefined while another pull has one. Removes the
 * directories of killed pulls.
 */
export function acquireTemporaryDirectory(
  root: string,
): (Disposable & { path: string }) | undefined {
  mkdirSync(root, { recursive: true });
  const directory = mkdtempDisposableSync(join(root, `${DIRECTORY_PREFIX}${process.pid}-`));
  for (const name of readdirSync(root)) {
    const pid = DIRECTORY_PATTERN.exec(name)?.[1];
    if (!pid || name === basename(directory.path)) continue;
    const idleMs = Date.now() - (findFileStats(join(root, name))?.mtimeMs ?? 0);
    if (idleMs < STALE_LOCK_TIMEOUT_MS && isProcessRunning(Number(pid))) {
      directory.remove();
      return undefined;
    }
    rmSync(join(root, name), { recursive: true, force: true });
  }
  return directory;
}

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error instanceof Error && 'code' in error && error.code === 'EPERM';
  }
}
