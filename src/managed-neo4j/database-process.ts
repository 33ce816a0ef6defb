import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationError } from '../common/errors.ts';
import type { ClassArchive } from './class-archive.ts';
import { findRecordedPid, writeProcessRecord } from './process-record.ts';
import {
  buildJvmOptions,
  createJavaEnvironment,
  type Neo4jSettings,
  renderNeo4jConfig,
} from './settings.ts';

const MAX_RETAINED_OUTPUT_LENGTH = 32_000;

export interface LaunchOptions {
  javaCommand: string;
  jarDirectory: string;
  classArchive: ClassArchive;
  homeDirectory: string;
  port: number;
  settings: Neo4jSettings | undefined;
}

const getProcessRecordPath = (homeDirectory: string): string => join(homeDirectory, 'process.json');

/** Returns the pid of the Neo4j process on `homeDirectory`, even if another server started it. */
export function findDatabasePid(homeDirectory: string): number | undefined {
  return findRecordedPid(getProcessRecordPath(homeDirectory));
}

/** Starts Neo4j and resolves when it accepts connections. `onExit` is called if it exits later. */
export function launchDatabase(
  { javaCommand, jarDirectory, classArchive, homeDirectory, port, settings }: LaunchOptions,
  onExit: () => void,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const configDirectory = join(homeDirectory, 'conf');
  mkdirSync(configDirectory, { recursive: true });
  writeFileSync(join(configDirectory, 'neo4j.conf'), renderNeo4jConfig(port, settings));

  const javaArguments = [
    ...buildJvmOptions(),
    ...classArchive.prepareLaunchOptions(),
    '-cp',
    join(jarDirectory, '*'),
    'org.neo4j.server.CommunityEntryPoint',
    `--home-dir=${homeDirectory}`,
    `--config-dir=${configDirectory}`,
    '--console-mode',
  ];
  const child = spawn(...ignoreShutdownSignals(javaCommand, javaArguments), {
    cwd: homeDirectory,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: createJavaEnvironment(),
    // On Windows, a process without the server's console receives no Ctrl-C.
    windowsHide: true,
  });
  const killChild = (): boolean => child.kill('SIGKILL');
  process.once('exit', killChild);
  child.once('close', () => process.off('exit', killChild));

  return new Promise((resolve, reject) => {
    let output = '';
    let hasStarted = false;
    const onAbort = (): void => reject(signal.reason);
    const collectOutput = (text: string): void => {
      if (hasStarted) return;
      output = (output + text).slice(-MAX_RETAINED_OUTPUT_LENGTH);
      hasStarted = /INFO +Started\.$/m.test(output);
      if (!hasStarted) return;
      classArchive.markStarted();
      resolve();
    };
    signal.addEventListener('abort', onAbort);
    child.stdout.setEncoding('utf8').on('data', collectOutput);
    child.stderr.setEncoding('utf8').on('data', collectOutput);
    child.once('error', reject);
    child.once('close', (code, exitSignal) => {
      signal.removeEventListener('abort', onAbort);
      if (hasStarted) onExit();
      else reject(createStartupError(homeDirectory, output, exitSignal ?? `exit code ${code}`));
    });
    try {
      if (child.pid) writeProcessRecord(getProcessRecordPath(homeDirectory), child.pid);
    } catch (error) {
      // Without its record, nothing could stop this process later.
      child.kill('SIGKILL');
      reject(error);
    }
  });
}

/**
 * Wraps a command so that it ignores the signals that a terminal or a service manager sends to the
 * server's process group. Java installs no handler for an ignored signal, so none of them can
 * start the graceful shutdown that `stopDatabase` avoids.
 */
function ignoreShutdownSignals(command: string, args: string[]): [string, string[]] {
  if (process.platform === 'win32') return [command, args];
  return ['/bin/sh', ['-c', 'trap "" HUP INT TERM; exec "$0" "$@"', command, ...args]];
}

/**
 * Kills the Neo4j process on `homeDirectory` and waits until it has exited. The next start recovers
 * every committed transaction from the transaction log.
 *
 * Neo4j's graceful shutdown is never used. After a partial write to the transaction log, such as on
 * a full disk, it appends the same buffer again, which makes the log unreadable. A health check
 * before the shutdown would not help, because the write can fail after the check.
 */
export async function stopDatabase(homeDirectory: string): Promise<void> {
  const pid = findDatabasePid(homeDirectory);
  if (pid === undefined) return;
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    // It may have exited since it was looked up.
    if (findDatabasePid(homeDirectory) === pid) throw error;
  }
  while (findDatabasePid(homeDirectory) === pid) await sleep(25);
}

function createStartupError(
  homeDirectory: string,
  output: string,
  exitStatus: string,
): ApplicationError {
  const causes = [...output.matchAll(/^(?:Caused by: \S+|Error:?|\S+ \S+ ERROR) +(.+)$/gm)];
  return new ApplicationError(
    'UNAVAILABLE',
    `The managed Neo4j did not start (${causes.at(-1)?.[1] ?? exitStatus}); ` +
      `its logs are in ${join(homeDirectory, 'logs')}`,
  );
}
