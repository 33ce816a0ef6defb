/** Joins relative paths, skipping empty ones. */
export function joinPath(...parts: string[]): string {
  return parts.filter((part) => part !== '').join('/');
}

/** Returns the directory of a relative path, which is empty at the top level. */
export function getParentDirectory(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

export function getFileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function stripExtension(path: string): string {
  return path.replace(/(?<=[^/])\.[^./]+$/, '');
}

/** Returns `path` relative to `directory`, which must be one of its ancestors. */
export function stripDirectoryPrefix(directory: string, path: string): string {
  return directory === '' ? path : path.slice(directory.length + 1);
}

/** Whether `path` resolves inside the directory that it is joined to, on every platform. */
export function isSafeRelativePath(path: string): boolean {
  const isNameSegment = (segment: string): boolean => !['', '.', '..'].includes(segment);
  return !path.includes('\0') && path.split(/[/\\]/).every(isNameSegment);
}

/** Whether `name` is metadata of git or of a file manager, which is never imported. */
export function isIgnoredSystemFile(name: string): boolean {
  return ['.git', '.DS_Store', '__MACOSX'].includes(name);
}

/** Whether `name` is `.env` or a variant that can contain secrets. Templates are excluded. */
export function isEnvFile(name: string): boolean {
  return /^\.env(\.|$)/.test(name) && !/\.(example|sample|template|dist)$/.test(name);
}
