import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import {
  buildCollisionKey,
  RelativePathSet,
  validateRelativePath,
} from '../common/path-validation.ts';
import {
  getFileName,
  getParentDirectory,
  isEnvFile,
  isIgnoredSystemFile,
  joinPath,
  stripDirectoryPrefix,
} from '../common/relative-path.ts';
import {
  createErrorDiagnostic,
  createWarningDiagnostic,
  type Diagnostic,
} from '../formats/diagnostic.ts';
import type { ImportSource, SourceFile } from './source.ts';

/** Symbolic links to directories can make a small tree exponentially large. */
const MAX_LINKED_ENTRIES = 50_000;

export interface FileTreeEntry {
  /** The real path, relative to the root of the tree. */
  path: string;
  kind: 'file' | 'directory' | 'symlink' | 'special';
  size: number;
  executable: boolean;
}

/** The operations that `walkFileTree` needs from a directory or an archive. */
export interface FileTree {
  listDirectory(path: string): FileTreeEntry[];
  /** Resolves a chain of symbolic links to its final target. */
  resolveSymlink(path: string): FileTreeEntry | 'outside' | 'missing';
  isIgnored(entry: FileTreeEntry): boolean;
  readFile(entry: FileTreeEntry): Promise<Uint8Array>;
}

/** Lists the files of `tree` in sorted order, and follows symbolic links that stay within it. */
export function walkFileTree(tree: FileTree): Pick<ImportSource, 'files' | 'diagnostics'> {
  const files: SourceFile[] = [];
  const diagnostics: Diagnostic[] = [];
  let linkedEntryCount = 0;

  function visitDirectory(realPath: string, logicalPath: string, ancestors: string[]): void {
    let entries: FileTreeEntry[];
    try {
      entries = tree.listDirectory(realPath);
    } catch (error) {
      const message = `the directory cannot be read (${getErrorMessage(error)}); check its permissions`;
      diagnostics.push(createErrorDiagnostic(logicalPath || '.', 1, message));
      return;
    }
    if (realPath !== logicalPath) linkedEntryCount += entries.length;
    if (linkedEntryCount > MAX_LINKED_ENTRIES) {
      const cause = 'links to directories add more than the limit of 50,000 entries';
      throw new ApplicationError(
        'LIMIT_EXCEEDED',
        `${logicalPath}: ${cause}; remove some of the links`,
      );
    }
    for (const entry of entries.sort((a, b) => (a.path < b.path ? -1 : 1))) {
      const name = getFileName(entry.path);
      if (!isIgnoredSystemFile(name))
        visitEntry(entry, joinPath(logicalPath, name), [...ancestors, realPath]);
    }
  }

  function visitEntry(entry: FileTreeEntry, path: string, ancestors: string[]): void {
    const target = findSkipReason(tree, entry) ?? resolveEntry(tree, entry, ancestors);
    if (typeof target === 'string') {
      diagnostics.push(createWarningDiagnostic(path, 1, `skipped: ${target}`));
    } else if (target.kind === 'directory') visitDirectory(target.path, path, ancestors);
    else {
      const { size, executable } = target;
      files.push({ path, size, executable, read: () => tree.readFile(target) });
    }
  }

  visitDirectory('', '', []);
  const { acceptedFiles, warnings } = filterValidFiles(files);
  return { files: acceptedFiles, diagnostics: [...diagnostics, ...warnings] };
}

/**
 * Omits each file whose path is invalid or collides within its directory. Directories that differ
 * only in letter case may be separate skills, so those are compared per skill at import.
 */
function filterValidFiles(files: SourceFile[]): {
  acceptedFiles: SourceFile[];
  warnings: Diagnostic[];
} {
  const pathSetsByDirectory = new Map<string, RelativePathSet>();
  const skillDirectories = new Set<string>();
  const errorsByPath = new Map<string, string>();
  // SKILL.md is added first, so that it is the file retained after a collision.
  const getPriority = ({ path }: SourceFile): number => Number(getFileName(path) === 'SKILL.md');
  for (const { path } of files.toSorted((a, b) => getPriority(b) - getPriority(a))) {
    const directory = getParentDirectory(path);
    const pathSet = pathSetsByDirectory.getOrInsertComputed(directory, () => new RelativePathSet());
    const pathError = validateRelativePath(path) ?? pathSet.tryAdd(getFileName(path));
    if (pathError) errorsByPath.set(path, pathError);
    if (buildCollisionKey(getFileName(path)) === 'skill.md') skillDirectories.add(directory);
  }
  const warnings = Array.from(errorsByPath, ([path, pathError]) => {
    let directory = getParentDirectory(path);
    while (directory !== '' && !skillDirectories.has(directory)) {
      directory = getParentDirectory(directory);
    }
    const skill = directory === '' ? '' : ` of the skill ${JSON.stringify(getFileName(directory))}`;
    const file = JSON.stringify(stripDirectoryPrefix(directory, path));
    const cause = `the file ${file}${skill} is omitted because its path ${pathError}`;
    return createWarningDiagnostic(path, 1, `${cause}; rename it`);
  });
  return { acceptedFiles: files.filter(({ path }) => !errorsByPath.has(path)), warnings };
}

function findSkipReason(tree: FileTree, entry: FileTreeEntry): string | undefined {
  if (entry.kind === 'special') return 'it is not a regular file; replace it with one';
  if (entry.kind !== 'directory' && isEnvFile(getFileName(entry.path))) {
    return 'it may contain secrets; name it .env.example if it is meant to be shared';
  }
  if (tree.isIgnored(entry)) return 'git ignores it; remove it from .gitignore to import it';
  return undefined;
}

/** Returns `entry`, or for a symbolic link its target or the reason for skipping it. */
function resolveEntry(
  tree: FileTree,
  entry: FileTreeEntry,
  ancestors: string[],
): FileTreeEntry | string {
  if (entry.kind !== 'symlink') return entry;
  const target = tree.resolveSymlink(entry.path);
  if (target === 'outside') return 'the link leaves the source; copy its target into the source';
  if (target === 'missing') return 'the target of the link does not exist; repair or remove it';
  if (ancestors.includes(target.path)) return 'the link points to an ancestor directory; remove it';
  for (let ancestor = target; ancestor.path !== '';) {
    const name = getFileName(ancestor.path);
    if (isIgnoredSystemFile(name) || validateRelativePath(name) || findSkipReason(tree, ancestor)) {
      return `the link points to ${target.path}, which is skipped; replace the link with a copy`;
    }
    ancestor = { ...ancestor, kind: 'directory', path: getParentDirectory(ancestor.path) };
  }
  return target;
}
