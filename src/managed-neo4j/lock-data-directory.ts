import { randomInt, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationError } from '../common/errors.ts';
import { findRecordedPid, writeProcessRecord } from './process-record.ts';

const MAX_ATTEMPTS = 5;

/**
 * Locks `dataDirectory` until this process exits or calls the returned function.
 *
 * Each process writes its lock file before it checks for those of other running processes, so two
 * can never both acquire the lock, and the lock of a killed process needs no timeout.
 */
export async function lockDataDirectory(dataDirectory: string): Promise<() => void> {
  const lockDirectory = join(dataDirectory, 'holders');
  mkdirSync(lockDirectory, { recursive: true });
  const lockFile = join(lockDirectory, `${randomUUID()}.json`);
  const releaseLock = (): void => rmSync(lockFile, { force: true });

  for (let attempt = 1; ; attempt++) {
    writeProcessRecord(lockFile, process.pid);
    const otherLockFiles = readdirSync(lockDirectory)
      .map((name) => join(lockDirectory, name))
      .filter((file) => file.endsWith('.json') && file !== lockFile);
    const ownerPid = otherLockFiles.map(findRecordedPid).find((pid) => pid !== undefined);
    if (ownerPid === undefined) {
      for (const file of otherLockFiles) rmSync(file, { force: true });
      return releaseLock;
    }
    releaseLock();
    if (attempt === MAX_ATTEMPTS) {
      throw new ApplicationError(
        'CONFLICT',
        `The data directory ${dataDirectory} is in use by another Skillgraph server (process ${ownerPid}); ` +
          'stop that server, or choose another directory with --data',
      );
    }
    // Concurrent processes all back off, so a random delay lets one of them retry first.
    await sleep(randomInt(10, 80));
  }
}
