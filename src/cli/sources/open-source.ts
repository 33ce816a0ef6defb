import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ApplicationError } from '../../common/errors.ts';
import { readDirectory, readSingleFile } from '../../sources/directory.ts';
import type { ImportSource } from '../../sources/source.ts';
import { isGitUrl, openGitSource } from './git-source.ts';

/** A source whose disposal releases its file handle or temporary directory. */
export type DisposableSource = ImportSource & AsyncDisposable;

export function createDisposableSource(
  source: ImportSource,
  dispose = async (): Promise<void> => {},
): DisposableSource {
  return { ...source, [Symbol.asyncDispose]: dispose };
}

/** Opens a directory, an archive, a single file or a git URL (`URL#ref`). */
export async function openSource(location: string, ref?: string): Promise<DisposableSource> {
  if (isGitUrl(location)) {
    const [url = '', fragment] = location.split('#');
    return openGitSource(url, ref ?? fragment);
  }
  if (!existsSync(location)) {
    const hint = 'pass a directory, a .zip or .rap file, or a git URL';
    throw new ApplicationError('NOT_FOUND', `${location} does not exist; ${hint}`);
  }
  const isBareRepository = ['HEAD', 'objects', 'refs'].every((name) =>
    existsSync(join(location, name)),
  );
  if (ref !== undefined || isBareRepository) return openGitSource(location, ref);
  if (statSync(location).isDirectory()) return createDisposableSource(readDirectory(location));
  if (/^(skill\.md|\.node\.ya?ml)$/i.test(basename(location))) {
    return createDisposableSource(readDirectory(dirname(location)));
  }
  if (/\.(md|ya?ml|txt)$/i.test(location)) return createDisposableSource(readSingleFile(location));
  const { openArchive } = await import('../../sources/archive.ts');
  const archive = await openArchive(location);
  return createDisposableSource(archive, archive.close);
}
