import { randomInt } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { portNumbers } from 'get-port';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import { logger } from '../platform/logger.ts';
import { ClassArchive } from './class-archive.ts';
import {
  findDatabasePid,
  type LaunchOptions,
  launchDatabase,
  stopDatabase,
} from './database-process.ts';
import { ensureDistribution } from './distribution.ts';
import { requireJavaRuntime } from './java-runtime.ts';
import { lockDataDirectory } from './lock-data-directory.ts';
import { monitorDatabasePanic } from './panic-monitor.ts';
import type { Neo4jSettings } from './settings.ts';
import { MANAGED_USERNAME, prepareStore } from './store.ts';

const INITIAL_RESTART_DELAY_MS = 250;
const MAX_RESTART_DELAY_MS = 10_000;
/** By then the server has run its first statements, so the classes that they need are loaded. */
const CLASS_ARCHIVE_DELAY_MS = 30_000;

/** A running managed database. */
export interface ManagedNeo4j {
  uri: string;
  username: string;
  password: string;
  /** Writes the class archive now, if it is missing, instead of after a delay. */
  saveClassArchive(): Promise<void>;
  /** Stops the database and unlocks the data directory. */
  stop(): Promise<void>;
}

export interface ManagedNeo4jOptions {
  dataDirectory: string;
  /** Called before each slow step. */
  onProgress: (message: string) => void;
  /** Aborts the start and kills its process. It has no effect once the database is running. */
  signal?: AbortSignal;
  /** Overrides the default settings. */
  settings?: Neo4jSettings;
}

/**
 * Runs Neo4j on the files under `dataDirectory`, on a free loopback port, and restarts it on that
 * port whenever it exits or panics before `stop` is called.
 */
export async function startManagedNeo4j(options: ManagedNeo4jOptions): Promise<ManagedNeo4j> {
  try {
    return await startSupervisedDatabase(options);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new ApplicationError(
      'UNAVAILABLE',
      `The managed Neo4j cannot use its files (${error.message}); ` +
        'make that path writable and free disk space, or choose another directory with --data',
      { cause: error },
    );
  }
}

async function startSupervisedDatabase({
  dataDirectory,
  onProgress,
  signal,
  settings,
}: ManagedNeo4jOptions): Promise<ManagedNeo4j> {
  const java = await requireJavaRuntime();
  const homeDirectory = join(resolve(dataDirectory), 'neo4j');
  await mkdir(homeDirectory, { recursive: true, mode: 0o700 });
  const releaseLock = await lockDataDirectory(resolve(dataDirectory));

  const controller = new AbortController();
  const forwardAbort = (): void => controller.abort(signal?.reason);
  let stopPromise: Promise<void> | undefined;
  let classArchive: ClassArchive | undefined;
  let archivePromise: Promise<void> | undefined;
  const saveClassArchive = async (): Promise<void> => {
    archivePromise ??= classArchive?.saveToCache(controller.signal);
    await archivePromise;
  };
  const shutDown = async (): Promise<void> => {
    await stopDatabase(homeDirectory);
    await archivePromise;
    await classArchive?.removeClassLists();
  };
  const stop = (): Promise<void> => {
    controller.abort();
    // This runs once, because another server may have locked the directory before a second call.
    stopPromise ??= shutDown().finally(releaseLock);
    return stopPromise;
  };

  signal?.addEventListener('abort', forwardAbort);
  try {
    signal?.throwIfAborted();
    if (findDatabasePid(homeDirectory) !== undefined) {
      onProgress('Stopping the database that an earlier server left running');
      await stopDatabase(homeDirectory);
    }
    const jarDirectory = await ensureDistribution(onProgress, controller.signal);
    const store = await prepareStore(homeDirectory);
    onProgress(
      store.isNew ? `Creating a database in ${homeDirectory} (about 10 s)` : 'Starting Neo4j',
    );
    const port = await findFreePort();
    classArchive = new ClassArchive(java, jarDirectory, homeDirectory);
    await superviseProcess(
      { javaCommand: java.command, jarDirectory, classArchive, homeDirectory, port, settings },
      controller.signal,
    );
    await store.markInitialized();
    sleep(CLASS_ARCHIVE_DELAY_MS, undefined, { signal: controller.signal }).then(
      saveClassArchive,
      () => {},
    );
    const connection = {
      uri: `bolt://127.0.0.1:${port}`,
      username: MANAGED_USERNAME,
      password: store.password,
    };
    void monitorDatabasePanic(
      connection,
      () => killPanickedDatabase(homeDirectory),
      controller.signal,
    );
    return { ...connection, saveClassArchive, stop };
  } catch (error) {
    await stop();
    throw error;
  } finally {
    signal?.removeEventListener('abort', forwardAbort);
  }
}

/** Avoids the ephemeral range, where an outgoing connection could take the port during start-up. */
function findFreePort(): Promise<number> {
  return getPort({ host: '127.0.0.1', port: portNumbers(randomInt(20_000, 32_000), 32_767) });
}

function superviseProcess(options: LaunchOptions, signal: AbortSignal): Promise<void> {
  return launchDatabase(options, () => void restartWithBackoff(options, signal), signal);
}

async function restartWithBackoff(options: LaunchOptions, signal: AbortSignal): Promise<void> {
  let delayMs = INITIAL_RESTART_DELAY_MS;
  while (!signal.aborted) {
    try {
      await sleep(delayMs, undefined, { signal });
      logger.warn('The managed Neo4j has exited; restarting it');
      await superviseProcess(options, signal);
      logger.info('The managed Neo4j is running again');
      return;
    } catch (error) {
      if (!signal.aborted) logger.error(getErrorMessage(error));
      delayMs = Math.min(delayMs * 2, MAX_RESTART_DELAY_MS);
    }
  }
}

/** The exit of the process triggers the restart, which recovers from the transaction log. */
async function killPanickedDatabase(homeDirectory: string): Promise<void> {
  logger.error(
    `The managed Neo4j reported a critical error; check the free disk space of ${homeDirectory}`,
  );
  await stopDatabase(homeDirectory);
}
