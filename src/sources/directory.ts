import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { joinPath, stripExtension } from '../common/relative-path.ts';
import { type FileTree, type FileTreeEntry, walkFileTree } from './file-tree.ts';
import { createGitIgnoreMatcher } from './git-ignore.ts';
import type { ImportSource } from './source.ts';

// Calls are synchronous: over thousands of small files they are several times faster.

/** Lists the files under `directory`. Those that git ignores are skipped unless `keepIgnored`. */
export function readDirectory(directory: string, { keepIgnored = false } = {}): ImportSource {
  const root = realpathSync(directory);
  const isGitIgnored = keepIgnored ? () => false : createGitIgnoreMatcher(root);
  const tree: FileTree = {
    listDirectory: (path) =>
      readdirSync(join(root, path)).map((name) => statEntry(root, joinPath(path, name))),
    resolveSymlink: (linkPath) => resolveSymlink(root, linkPath),
    isIgnored: ({ path, kind }) => isGitIgnored(path, kind === 'directory'),
    readFile: async ({ path, size }) => readFileWithExpectedSize(join(root, path), size),
  };
  return { id: root, name: basename(resolve(directory)), ...walkFileTree(tree) };
}

/** Returns a source that contains only the file at `path`. */
export function readSingleFile(path: string): ImportSource {
  const realPath = realpathSync(path);
  const { size, executable } = statEntry(dirname(realPath), basename(realPath));
  const file = {
    path: basename(path),
    size,
    executable,
    read: async () => readFileWithExpectedSize(realPath, size),
  };
  return { id: realPath, name: stripExtension(file.path), files: [file], diagnostics: [] };
}

function statEntry(root: string, path: string): FileTreeEntry {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  const metadata = { path, size: stats?.size ?? 0, executable: ((stats?.mode ?? 0) & 0o100) !== 0 };
  if (stats?.isFile()) return { ...metadata, kind: 'file' };
  if (stats?.isDirectory()) return { ...metadata, kind: 'directory' };
  return { ...metadata, kind: stats?.isSymbolicLink() ? 'symlink' : 'special' };
}

function resolveSymlink(root: string, linkPath: string): ReturnType<FileTree['resolveSymlink']> {
  const file = join(root, linkPath);
  const exists = existsSync(file);
  const target = exists ? realpathSync.native(file) : resolve(dirname(file), readlinkSync(file));
  const segments = relative(root, target).split(sep);
  if (segments[0] === '..' || isAbsolute(segments.join(sep))) return 'outside';
  return exists ? statEntry(root, segments.join('/')) : 'missing';
}

function readFileWithExpectedSize(file: string, size: number): Uint8Array {
  const descriptor = openSync(file, 'r');
  try {
    // The extra byte detects a file that has grown.
    const buffer = Buffer.allocUnsafe(size + 1);
    const bytesRead = readSync(descriptor, buffer);
    if (bytesRead !== size) throw new Error('it changed while it was being read');
    return buffer.subarray(0, size);
  } finally {
    closeSync(descriptor);
  }
}
