import type { Caller } from '../../access/caller.ts';
import type { ImportOptions, ImportReport } from '../../formats/import/protocol.ts';
import type { Origin } from '../../model/node.ts';
import { readDirectory } from '../../sources/directory.ts';
import type { ImportSource } from '../../sources/source.ts';
import { uploadSources } from '../../sources/upload-sources.ts';
import { receiveImport, receivePlanRequest } from './receive-import.ts';

type LocalImportOptions = ImportOptions & { origin?: Origin };

/**
 * Imports a directory that ships with the server. `directory` must never come from a client.
 * Errors are returned in the report, whose `ok` is then false. An unchanged source writes nothing.
 */
export function installDirectory(
  caller: Caller,
  directory: string,
  options: LocalImportOptions = {},
): Promise<ImportReport> {
  const source = readDirectory(directory, { keepIgnored: true });
  // The source id must not depend on the server's installation path.
  return importLocalSource(caller, { ...source, id: `seed:${source.name}` }, options);
}

/** Imports `source` through the same two requests as an upload, but without HTTP. */
export function importLocalSource(
  caller: Caller,
  source: ImportSource,
  { origin, ...options }: LocalImportOptions,
): Promise<ImportReport> {
  return uploadSources([source], options, {
    requestPlan: (body) => receivePlanRequest(caller, body),
    sendUpload: (body) => receiveImport(caller, body, origin),
  });
}
