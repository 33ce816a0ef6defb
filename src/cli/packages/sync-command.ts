import { existsSync } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FSWatcher, watch } from 'chokidar';
import ms, { type StringValue } from 'ms';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import { DAY_MS } from '../../common/time.ts';
import { connectToServer } from '../connect.ts';
import { formatDiagnosticLines, formatImportReport } from '../formatting/format-import-report.ts';
import { resolveAgentPath } from '../node-paths.ts';
import { type JsonOption, printResult, sanitizeTerminalText } from '../output.ts';
import { readSyncConfig } from '../sources/sync-config.ts';
import { createHttpTransport } from './http-transport.ts';
import { type SyncResult, syncSources } from './sync-sources.ts';

/** Editors and git change several files in quick succession. */
const DEBOUNCE_DELAY_MS = 200;
/** The delay before a sync that failed with `UNAVAILABLE` is retried. */
const RETRY_DELAY_MS = 5_000;
/** A timer's delay must fit in a signed 32-bit integer, which is under 25 days. */
const MAX_INTERVAL_MS = 24 * DAY_MS;

interface SyncCommandOptions extends JsonOption {
  config: string;
  watch?: boolean;
  every?: string;
  dryRun?: boolean;
  force?: boolean;
}

export async function runSyncCommand(options: SyncCommandOptions): Promise<void> {
  const intervalMs = options.every === undefined ? undefined : parseSyncInterval(options.every);
  const initialResult = await syncAndPrintReport(options);
  if (options.watch || intervalMs) await runSyncLoop(options, initialResult, intervalMs);
  else if (!initialResult.report.ok) process.exitCode = 1;
}

/** With `previousResult`, prints the report only if it has a change or a new diagnostic. */
async function syncAndPrintReport(
  options: SyncCommandOptions,
  previousResult?: SyncResult,
): Promise<SyncResult> {
  const { dryRun, force, json } = options;
  const rawConfig = readSyncConfig(options.config);
  const config = { ...rawConfig, grant: rawConfig.grant.map(resolveAgentPath) };
  const transport = createHttpTransport(await connectToServer());
  const result = await syncSources(config, { dryRun, force }, transport);
  const { report } = result;
  const previousLines = new Set(formatDiagnosticLines(previousResult?.report.diagnostics ?? []));
  const newLines = new Set(formatDiagnosticLines(report.diagnostics)).difference(previousLines);
  if (!previousResult || newLines.size > 0 || report.changes.length > 0) {
    printResult({ json }, report, () => formatImportReport(report, options));
  }
  return result;
}

/** Syncs after each file change or interval until SIGINT or SIGTERM. Errors are only printed. */
async function runSyncLoop(
  options: SyncCommandOptions,
  initialResult: SyncResult,
  intervalMs?: number,
): Promise<void> {
  let isStopping = false;
  let delayController = new AbortController();
  const cancelDelay = (): void => delayController.abort();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      isStopping = true;
      cancelDelay();
    });
  }

  let watcher: FSWatcher | undefined;
  let watchedPaths: string[] = [];
  let previousResult = initialResult;
  let delayMs = intervalMs;
  while (!isStopping) {
    if (options.watch && previousResult.watchedPaths.join('\0') !== watchedPaths.join('\0')) {
      await watcher?.close();
      watchedPaths = previousResult.watchedPaths;
      // The sync on `ready` detects the changes that were made before the watcher started.
      watcher = watchPaths(watchedPaths).on('ready', cancelDelay).on('all', cancelDelay);
    }
    const { signal } = delayController;
    await sleep(delayMs ?? MAX_INTERVAL_MS, undefined, { signal }).catch(() => {});
    await sleep(DEBOUNCE_DELAY_MS);
    if (isStopping) break;
    delayController = new AbortController();
    try {
      previousResult = await syncAndPrintReport(options, previousResult);
      delayMs = intervalMs;
    } catch (error) {
      console.error(`error: ${sanitizeTerminalText(getErrorMessage(error))}`);
      const isOutage = error instanceof Error && 'code' in error && error.code === 'UNAVAILABLE';
      delayMs = isOutage ? Math.min(intervalMs ?? RETRY_DELAY_MS, RETRY_DELAY_MS) : intervalMs;
    }
  }
  await watcher?.close();
}

/** Watches the nearest existing ancestor of each path, to detect its creation or replacement. */
function watchPaths(paths: string[]): FSWatcher {
  const findExistingAncestor = (path: string): string =>
    existsSync(path) ? path : findExistingAncestor(dirname(path));
  const containsPath = (directory: string, path: string): boolean =>
    `${path}${sep}`.startsWith(directory.endsWith(sep) ? directory : `${directory}${sep}`);
  const isIgnored = (path: string): boolean =>
    ['.git', 'node_modules'].includes(basename(path)) ||
    !paths.some((target) => containsPath(target, path) || containsPath(path, target));
  const roots = [...new Set(paths.map((path) => findExistingAncestor(dirname(path))))];
  return watch(roots, { ignored: isIgnored, ignoreInitial: true }).on('error', (error) =>
    console.error(
      `warning: a directory cannot be watched (${getErrorMessage(error)}); add --every 1m`,
    ),
  );
}

/** Unlike `parseDuration`, accepts every unit spelling of `ms`, such as `10 minutes` or `1H`. */
function parseSyncInterval(text: string): number {
  const intervalMs = /[a-z]$/i.test(text) ? ms(text as StringValue) : Number.NaN;
  if (intervalMs >= 1000 && intervalMs <= MAX_INTERVAL_MS) return intervalMs;
  const cause = `--every ${text} is not a duration between 1 second and 24 days`;
  throw new ApplicationError('BAD_INPUT', `${cause}; use a value such as 30s, 10m or 2h`);
}
