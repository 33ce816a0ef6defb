import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import type { ImportOptions, ImportReport } from '../../formats/import/protocol.ts';
import { openArchiveBytes } from '../../sources/archive.ts';
import { requireImportPermission } from './diff-sources.ts';
import { importLocalSource } from './local-import.ts';

const MAX_ARCHIVE_BYTES = 128 * 2 ** 20;
const MAX_UNCOMPRESSED_BYTES = 1024 * 2 ** 20;

/** Imports a zip archive that is the body of a single request, as the console uploads it. */
export async function receiveArchive(
  caller: Caller,
  body: AsyncIterable<Uint8Array>,
  fileName: string,
  options: ImportOptions,
): Promise<ImportReport> {
  requireImportPermission(caller);
  const chunks: Uint8Array[] = [];
  let archiveBytes = 0;
  for await (const chunk of body) {
    archiveBytes += chunk.length;
    if (archiveBytes > MAX_ARCHIVE_BYTES) throw createArchiveLimitError('128 MiB');
    chunks.push(chunk);
  }
  // `splice` lets the chunks be garbage-collected during the import.
  await using source = await openArchiveBytes(Buffer.concat(chunks.splice(0)), fileName);
  // The declared sizes can be trusted, because no file is inflated beyond its declared size.
  const uncompressedBytes = source.files.reduce((sum, { size }) => sum + size, 0);
  if (uncompressedBytes > MAX_UNCOMPRESSED_BYTES)
    throw createArchiveLimitError('1 GiB uncompressed');
  return await importLocalSource(caller, { ...source, id: `upload:${source.name}` }, options);
}

function createArchiveLimitError(limit: string): ApplicationError {
  const cause = `the archive is over the limit of ${limit} for a single request`;
  return new ApplicationError(
    'LIMIT_EXCEEDED',
    `${cause}; use "skillgraph import", which streams it`,
  );
}
