const MAX_SEGMENT_BYTES = 255;
const SEPARATOR = /[/\\]/;
/** The names that resolve to `.git` on some file system. Its config file can name programs to run. */
const GIT_DIRECTORY = /^(\.git|git~1)[. ]*(:|$)/i;
const DRIVE_PREFIX = /^[a-z]:/i;
const encoder = new TextEncoder();

/**
 * Checks that `path` is valid in a URI, in a zip archive, and inside a directory on any file
 * system. Returns the error as a clause whose subject is the path, or undefined.
 */
export function validateRelativePath(path: string): string | undefined {
  if (/[\0\p{Surrogate}]/u.test(path)) return 'contains a NUL character or an unpaired surrogate';
  for (const segment of path.split(SEPARATOR)) {
    if (['', '.', '..'].includes(segment)) {
      return 'is absolute, or has an empty, "." or ".." segment';
    }
    // HFS+ ignores format characters when it compares names.
    if (GIT_DIRECTORY.test(segment.replace(/\p{Cf}/gu, ''))) {
      return `has the segment ${JSON.stringify(segment)}, which git reads as its ".git" directory`;
    }
    if (DRIVE_PREFIX.test(segment)) {
      return `has a segment that starts with the Windows drive prefix "${segment.slice(0, 2)}"`;
    }
    if (encoder.encode(segment).length > MAX_SEGMENT_BYTES) {
      return `has a segment over the limit of ${MAX_SEGMENT_BYTES} bytes`;
    }
  }
  return undefined;
}

/** Returns a key that is equal for paths that name one file on macOS or Windows. */
export function buildCollisionKey(path: string): string {
  return path.normalize('NFD').toLowerCase().replaceAll('ς', 'σ').replaceAll('\\', '/');
}

/** The file paths of one directory tree, all of which can be written to any file system together. */
export class RelativePathSet {
  readonly #pathsByFileKey = new Map<string, string>();
  readonly #pathsByDirectoryKey = new Map<string, string>();

  /** Adds `path`, or returns why it is invalid or which earlier path it collides with. */
  tryAdd(path: string): string | undefined {
    const pathError = validateRelativePath(path);
    if (pathError) return pathError;
    const key = buildCollisionKey(path);
    const directoryKeys = Array.from(key.matchAll(/\//g), ({ index }) => key.slice(0, index));
    const sameFile = this.#pathsByFileKey.get(key);
    if (sameFile === path) return 'is listed twice';
    if (sameFile !== undefined) {
      return `collides with ${JSON.stringify(sameFile)} on file systems that ignore letter case or Unicode normalization`;
    }
    const conflictingPath =
      this.#pathsByDirectoryKey.get(key) ??
      directoryKeys.map((directoryKey) => this.#pathsByFileKey.get(directoryKey)).find(Boolean);
    if (conflictingPath !== undefined) {
      return `collides with ${JSON.stringify(conflictingPath)}, because one name would be both a file and a directory`;
    }
    this.#pathsByFileKey.set(key, path);
    for (const directoryKey of directoryKeys) this.#pathsByDirectoryKey.set(directoryKey, path);
    return undefined;
  }
}
