import { execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { computeSha256 } from '../platform/hash.ts';
import { logger } from '../platform/logger.ts';
import type { JavaRuntime } from './java-runtime.ts';
import { buildJvmOptions, createJavaEnvironment } from './settings.ts';

const ARCHIVE_FILE_PREFIX = 'java-classes-';

/**
 * A class data sharing archive, because loading classes takes half of Neo4j's start-up time. The
 * database lists the classes that it loads, a separate Java process dumps them, and later launches
 * map that file. It is stored beside the jars, and is valid only for those jars and that Java build.
 */
export class ClassArchive {
  readonly #cachedPath: string;
  readonly #classListPath: string;
  readonly #snapshotPath: string;
  readonly #javaCommand: string;
  readonly #classPath: string;
  readonly #isSupported: boolean;
  #isWritingClassList = false;
  #hasStarted = false;

  constructor(java: JavaRuntime, jarDirectory: string, homeDirectory: string) {
    const cacheKey = `${java.vmDescription} ${jarDirectory} ${statSync(jarDirectory).mtimeMs}`;
    const fileName = `${ARCHIVE_FILE_PREFIX}${computeSha256(cacheKey).slice(0, 16)}.jsa`;
    this.#cachedPath = join(dirname(jarDirectory), fileName);
    this.#classListPath = join(homeDirectory, 'classes.lst');
    this.#snapshotPath = join(homeDirectory, 'classes-snapshot.lst');
    this.#javaCommand = java.command;
    this.#classPath = join(jarDirectory, '*');
    // A runtime without a default archive may fail to start with the archive options.
    this.#isSupported = /\bsharing\b/.test(java.vmDescription);
  }

  /** Returns the JVM options for the next launch. Java ignores an archive that it cannot use. */
  prepareLaunchOptions(): string[] {
    this.#isWritingClassList = this.isMissing;
    this.#hasStarted = false;
    if (this.#isWritingClassList) return [`-XX:DumpLoadedClassList=${this.#classListPath}`];
    return this.#isSupported ? [`-XX:SharedArchiveFile=${this.#cachedPath}`] : [];
  }

  /** Call when the database accepts connections. Until then, the class list is incomplete. */
  markStarted(): void {
    this.#hasStarted = true;
  }

  get isMissing(): boolean {
    return this.#isSupported && !existsSync(this.#cachedPath);
  }

  /** Dumps the classes loaded so far. The archive is renamed into place, and replaces older ones. */
  async saveToCache(signal?: AbortSignal): Promise<void> {
    if (!this.#isWritingClassList || !this.#hasStarted || !this.isMissing) return;
    const cacheDirectory = dirname(this.#cachedPath);
    const stagingPath = `${this.#cachedPath}.${process.pid}`;
    try {
      await this.#dumpArchive(stagingPath, signal);
      await rename(stagingPath, this.#cachedPath);
      for (const name of await readdir(cacheDirectory)) {
        const isOutdated =
          name.startsWith(ARCHIVE_FILE_PREFIX) && name !== basename(this.#cachedPath);
        if (isOutdated) await rm(join(cacheDirectory, name), { force: true });
      }
    } catch (error) {
      await rm(stagingPath, { force: true }).catch(() => {});
      if (signal?.aborted) return;
      logger.warn(
        { error },
        'The Java class archive could not be saved, so the next start is no faster',
      );
    }
  }

  async #dumpArchive(outputPath: string, signal?: AbortSignal): Promise<void> {
    // The database is still appending to the list, so its last line can be incomplete.
    const classList = await readFile(this.#classListPath);
    await writeFile(this.#snapshotPath, classList.subarray(0, classList.lastIndexOf('\n') + 1));
    const dumpOptions = [
      '-Xshare:dump',
      '-Xlog:disable',
      `-XX:SharedClassListFile=${this.#snapshotPath}`,
      `-XX:SharedArchiveFile=${outputPath}`,
    ];
    const javaArguments = [...buildJvmOptions(), ...dumpOptions, '-cp', this.#classPath];
    signal?.throwIfAborted();
    const dump = promisify(execFile)(this.#javaCommand, javaArguments, {
      env: createJavaEnvironment(),
    });
    // The `signal` option of execFile sends SIGTERM, and rejects before the process has exited.
    const killDump = (): boolean => dump.child.kill('SIGKILL');
    signal?.addEventListener('abort', killDump);
    try {
      if (dump.child.pid) setPriority(dump.child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // The process has already exited, or the system does not allow the change.
    }
    await dump.finally(() => signal?.removeEventListener('abort', killDump));
  }

  /** Removes the class lists from the data directory. */
  async removeClassLists(): Promise<void> {
    for (const path of [this.#classListPath, this.#snapshotPath]) await rm(path, { force: true });
  }
}
