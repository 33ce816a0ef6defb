import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import yazl from 'yazl';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import {
  createErrorDiagnostic,
  type Diagnostic,
  isErrorDiagnostic,
} from '../../formats/diagnostic.ts';
import { getDefinitionFilePath } from '../../formats/import/item.ts';
import { parseManifestProperties } from '../../formats/import/package-manifest.ts';
import { parseItem } from '../../formats/import/parse-item.ts';
import { groupFilesByNode, readDefinitionFile } from '../../sources/group-files-by-node.ts';
import { validatePackageLocation } from '../../sources/import-location.ts';
import type { ImportSource, SourceFile } from '../../sources/source.ts';

/** A constant timestamp makes the archive reproducible. */
const ARCHIVE_MODIFICATION_TIME = new Date(2000, 0, 1);

/**
 * Writes `source` as a `.rap` (zip) archive. If it has an error, writes nothing: `file` is null.
 */
export async function writePackageArchive(
  source: ImportSource,
  outputFile?: string,
): Promise<{ file: string | null; diagnostics: Diagnostic[] }> {
  // Excludes the archive that a previous `pack` may have written to the source directory.
  const files = source.files.filter(({ path }) => !/^[^/]+\.(rap|zip)$/.test(path));
  const { items, diagnostics } = await groupFilesByNode(files);
  if (items[0]?.kind !== 'manifest') {
    const hint = 'pass a directory with manifest.yaml and content/';
    throw new ApplicationError('BAD_INPUT', `${source.name} is not a package; ${hint}`);
  }
  diagnostics.unshift(...source.diagnostics);
  let file = outputFile;
  for (const item of items) {
    const itemError = item.error ?? validatePackageLocation(item);
    if (itemError) {
      diagnostics.push(createErrorDiagnostic(getDefinitionFilePath(item), 1, itemError));
      continue;
    }
    const parsedItem = parseItem(item, await readDefinitionFile(item), true);
    diagnostics.push(...parsedItem.diagnostics);
    if (item.kind !== 'manifest' || !parsedItem.content) continue;
    const { name, version } = parseManifestProperties(parsedItem.content.properties);
    file ??= `${name}-${version}.rap`;
  }
  if (file === undefined || diagnostics.some(isErrorDiagnostic)) return { file: null, diagnostics };
  await writeZip(files, file);
  return { file, diagnostics };
}

async function writeZip(files: SourceFile[], outputFile: string): Promise<void> {
  const zip = new yazl.ZipFile();
  for (const { path, executable, read } of files) {
    const options = {
      mode: executable ? 0o100755 : 0o100644,
      mtime: ARCHIVE_MODIFICATION_TIME,
      forceDosTimestamp: true,
    };
    zip.addReadStreamLazy(path, options, (callback) => {
      read().then(
        (bytes) => callback(null, Readable.from([bytes])),
        (error: unknown) => zip.emit('error', error),
      );
    });
  }
  zip.end();
  const temporaryFile = `${outputFile}.partial`;
  const output = createWriteStream(temporaryFile);
  zip.on('error', (error) => output.destroy(error));
  try {
    await pipeline(zip.outputStream, output);
    await rename(temporaryFile, outputFile);
  } catch (cause) {
    await rm(temporaryFile, { force: true });
    const message = `${outputFile} cannot be written (${getErrorMessage(cause)}); check --out`;
    throw new ApplicationError('BAD_INPUT', message);
  }
}
