import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { getErrorMessage } from '../../common/errors.ts';
import { createErrorDiagnostic } from '../../formats/diagnostic.ts';
import type { ImportOptions, ImportReport } from '../../formats/import/protocol.ts';
import { type ImportTransport, uploadSources } from '../../sources/upload-sources.ts';
import { discoverSources, type SourceLocation } from '../sources/discover-sources.ts';
import { isGitUrl, parseGitIdentity } from '../sources/git-source.ts';
import {
  createDisposableSource,
  type DisposableSource,
  openSource,
} from '../sources/open-source.ts';
import type { SyncConfig } from '../sources/sync-config.ts';

export interface SyncResult {
  report: ImportReport;
  /** The local files and directories whose modification requires another sync. */
  watchedPaths: string[];
}

/** Synchronizes the library with the current content of the sources in `config`. */
export async function syncSources(
  config: SyncConfig,
  options: Pick<ImportOptions, 'dryRun' | 'force'>,
  transport: ImportTransport,
): Promise<SyncResult> {
  const { locations, pluginPaths, diagnostics, isIncomplete } = await discoverSources(config);
  await using openedSources = new AsyncDisposableStack();
  const sources = await Promise.all(
    locations
      .filter(({ location, optional }) => !optional || existsSync(location))
      .map(async (location) => openedSources.use(await openSourceWithFallback(location))),
  );
  // Two locations can resolve to the same directory through a symbolic link.
  const uniqueSources = sources.filter(
    (source, index) =>
      sources.findIndex(({ id, commit }) => id === source.id && commit === source.commit) === index,
  );
  const importOptions = {
    ...options,
    to: config.to ?? `/library/${config.name ?? basename(dirname(config.file))}`,
    grant: config.grant,
    sync: config.name ?? config.file,
    partial: isIncomplete,
  };
  const report = await uploadSources(uniqueSources, importOptions, transport);
  const localPaths = locations.flatMap(({ location }) => (isGitUrl(location) ? [] : location));
  return {
    report: { ...report, diagnostics: [...diagnostics, ...report.diagnostics] },
    watchedPaths: [config.file, ...pluginPaths, ...localPaths],
  };
}

/** If opening fails, returns a source with an error and no files, so its skills are not pruned. */
async function openSourceWithFallback({
  location,
  ref,
}: SourceLocation): Promise<DisposableSource> {
  try {
    return await openSource(location, ref);
  } catch (error) {
    const { id } = isGitUrl(location) ? parseGitIdentity(location) : { id: location };
    const message = `${getErrorMessage(error)} (its skills retain their last valid version)`;
    const diagnostics = [createErrorDiagnostic('.', 1, message)];
    return createDisposableSource({ id, name: '', files: [], diagnostics });
  }
}
