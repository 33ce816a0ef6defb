import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';

/** The keys are an on-disk format: a new release must find the database that an old one started. */
const processRecordSchema = z.object({
  pid: z.int().positive(),
  /** From `getProcessStartTime`. */
  birth: z.string(),
  /** From `getParentDirectoryId`. */
  folder: z.string(),
});

/** Records in `file` that the process `pid` uses the parent directory of `file`. */
export function writeProcessRecord(file: string, pid: number): void {
  const record = { pid, birth: getProcessStartTime(pid), folder: getParentDirectoryId(file) };
  writeFileSync(`${file}.new`, JSON.stringify(record));
  renameSync(`${file}.new`, file);
}

/**
 * Returns the pid recorded in `file` if that process is still running. The pid alone does not
 * identify it: pids are reused, and a copy of a data directory contains the original's records.
 */
export function findRecordedPid(file: string): number | undefined {
  let record: z.infer<typeof processRecordSchema>;
  try {
    record = processRecordSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    // The file is absent, or was truncated by a power failure, which also ended the process.
    return undefined;
  }
  const isSameProcess =
    record.folder === getParentDirectoryId(file) &&
    record.birth === getProcessStartTime(record.pid);
  return isSameProcess ? record.pid : undefined;
}

/** The id persists when the directory is renamed, and differs in a copy. */
function getParentDirectoryId(file: string): string {
  const { dev, ino } = statSync(dirname(file), { bigint: true });
  return `${dev}:${ino}`;
}

/** Returns undefined if the process has exited, even if it has not been reaped. */
function getProcessStartTime(pid: number): string | undefined {
  try {
    if (process.platform === 'linux') return readStartTimeFromProc(pid);
    if (process.platform === 'win32') {
      const script = `(Get-Process -Id ${pid}).StartTime.Ticks`;
      return captureCommandOutput('powershell', ['-Command', script]);
    }
    const output = captureCommandOutput('ps', ['-o', 'stat=,lstart=', '-p', String(pid)]);
    return output?.match(/^[^Z]\S*\s+(.+)/)?.[1];
  } catch {
    return undefined;
  }
}

function readStartTimeFromProc(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // The fields of proc(5) from the third on; the second, the command, may contain spaces.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threadCount, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // A zombie keeps its files and their locks until its last thread has exited.
  if (state === 'Z' && Number(threadCount) <= 1) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}:${ticksSinceBoot}`;
}

function captureCommandOutput(command: string, args: string[]): string | undefined {
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  return execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe', env }).trim() || undefined;
}
