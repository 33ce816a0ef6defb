import { RelativePathSet } from '../../common/path-validation.ts';
import { isIgnoredSystemFile } from '../../common/relative-path.ts';
import { DEFINITION_FILE_TOO_LARGE_MESSAGE, MAX_DEFINITION_FILE_BYTES } from '../text-decoding.ts';
import type { ImportItem } from './item.ts';

const BYTES_PER_MIB = 1024 * 1024;
export const MAX_FILE_BYTES = 32 * BYTES_PER_MIB;
const MAX_FILES_PER_SKILL = 2000;
const MAX_SKILL_BYTES = 256 * BYTES_PER_MIB;

/**
 * A package or a strict import is one transaction, which is buffered in memory until it commits.
 */
export const MAX_ATOMIC_NODES = 10_000;
export const MAX_ATOMIC_TEXT_BYTES = 128 * BYTES_PER_MIB;

/**
 * Returns an error message if the item exceeds a limit or has an invalid path. It checks the
 * declared sizes, so the code that reads the files must enforce them.
 */
export function validateItemLimits({
  kind,
  definitionFile,
  files,
}: ImportItem): string | undefined {
  if (files.length > MAX_FILES_PER_SKILL) {
    return `the item's ${files.length} files are over the limit of 2,000 files per skill; remove some`;
  }
  let totalBytes = 0;
  for (const { path, size } of files) {
    if (path === definitionFile && kind !== 'document' && size > MAX_DEFINITION_FILE_BYTES) {
      return DEFINITION_FILE_TOO_LARGE_MESSAGE;
    }
    if (size > MAX_FILE_BYTES) {
      return `${path} (${size} bytes) is over the limit of 32 MiB per file; remove or split it`;
    }
    totalBytes += size;
  }
  if (totalBytes > MAX_SKILL_BYTES) {
    return `the item's files (${totalBytes} bytes) are over the limit of 256 MiB per skill; remove some`;
  }
  return validateItemPaths(files.map(({ path }) => path));
}

/** Every stored path must be safe to write to a file system on export and pull. */
function validateItemPaths(paths: string[]): string | undefined {
  const pathSet = new RelativePathSet();
  const errors = paths.flatMap((path) => {
    const isMetadata = path.split(/[/\\]/).some(isIgnoredSystemFile);
    const pathError = pathSet.tryAdd(path) ?? (isMetadata ? 'is file manager metadata' : undefined);
    return pathError ? `the path ${JSON.stringify(path)} ${pathError}` : [];
  });
  return errors.length > 0
    ? `${errors.join(', and ')}; rename or remove each such file`
    : undefined;
}
