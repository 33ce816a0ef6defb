import { isUtf8 } from 'node:buffer';
import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import {
  getParentDirectory,
  isSafeRelativePath,
  joinPath,
  stripExtension,
} from '../common/relative-path.ts';
import { type FileTree, type FileTreeEntry, walkFileTree } from './file-tree.ts';
import type { ClosableSource } from './source.ts';

const UTF8_FLAG = 0x800;
const FILE_TYPE_MASK = 0o170000;
const SYMLINK_FILE_TYPE = 0o120000;
const MAX_PATH_BYTES = 1024;
const MAX_SYMLINK_HOPS = 40;

type ArchiveSource = ClosableSource & AsyncDisposable;

interface ArchiveMember extends FileTreeEntry {
  entry?: Entry;
  linkTarget?: string;
  children: ArchiveMember[];
}

const ZIP_READ_OPTIONS = { lazyEntries: true, autoClose: false, decodeStrings: false };

/** Opens a `.zip` or `.rap` file without extracting it to disk. */
export async function openArchive(file: string): Promise<ArchiveSource> {
  const id = realpathSync(file);
  return createArchiveSource(yauzl.openPromise(file, ZIP_READ_OPTIONS), id, basename(file));
}

/** Opens an archive that is already in memory. */
export async function openArchiveBytes(bytes: Buffer, fileName: string): Promise<ArchiveSource> {
  return createArchiveSource(yauzl.fromBufferPromise(bytes, ZIP_READ_OPTIONS), fileName, fileName);
}

async function createArchiveSource(
  zipPromise: Promise<ZipFile>,
  id: string,
  fileName: string,
): Promise<ArchiveSource> {
  let zip: ZipFile | undefined;
  const close = async (): Promise<void> => zip?.close();
  try {
    zip = await zipPromise;
    const listing = walkFileTree(createArchiveFileTree(zip, await readArchiveMembers(zip)));
    return { id, name: stripExtension(fileName), ...listing, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    if (error instanceof ApplicationError) throw error;
    const message = `${fileName} cannot be read as a zip archive (${getErrorMessage(error)}); pack it again`;
    throw new ApplicationError('BAD_INPUT', message, { cause: error });
  }
}

async function readArchiveMembers(zip: ZipFile): Promise<Map<string, ArchiveMember>> {
  const members = new Map<string, ArchiveMember>();

  function addMember(member: ArchiveMember): ArchiveMember {
    if (members.has(member.path)) throw new Error(`it contains ${member.path} twice`);
    if (member.path !== '') ensureDirectory(getParentDirectory(member.path)).children.push(member);
    members.set(member.path, member);
    return member;
  }

  function ensureDirectory(path: string): ArchiveMember {
    const existingMember = members.get(path);
    if (existingMember?.kind === 'directory') return existingMember;
    return addMember({ path, kind: 'directory', size: 0, executable: false, children: [] });
  }

  ensureDirectory('');
  for await (const entry of zip.eachEntry()) {
    const path = parseEntryPath(entry);
    if (path === undefined) continue;
    const mode = entry.externalFileAttributes >>> 16;
    const size = entry.uncompressedSize;
    const file = { path, size, executable: (mode & 0o100) !== 0, entry, children: [] };
    if ((mode & FILE_TYPE_MASK) === SYMLINK_FILE_TYPE && size <= MAX_PATH_BYTES) {
      addMember({
        ...file,
        kind: 'symlink',
        linkTarget: (await inflateEntry(zip, entry)).toString(),
      });
    } else addMember({ ...file, kind: 'file' });
  }
  return members;
}

/** Returns the path of a file entry, or undefined for a directory entry. */
function parseEntryPath({
  generalPurposeBitFlag,
  fileNameRaw,
  extraFields,
}: Entry): string | undefined {
  // macOS writes UTF-8 names without setting UTF8_FLAG.
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  const name = yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
  if (name.endsWith('/')) return undefined;
  if (fileNameRaw.length > MAX_PATH_BYTES) {
    throw new Error(`a path of ${fileNameRaw.length} bytes is over the limit of 1,024 bytes`);
  }
  const path = name.replace(/^(\.\/)+/, '');
  if (yauzl.validateFileName(path) === null && isSafeRelativePath(path)) return path;
  const cause = `the path ${JSON.stringify(name)} leaves the archive`;
  throw new ApplicationError('BAD_INPUT', `${cause}; pack it again with relative paths`);
}

/** yauzl fails the stream as soon as it exceeds the declared size of `entry`. */
async function inflateEntry(zip: ZipFile, entry: Entry): Promise<Buffer> {
  const bytes = await buffer(await zip.openReadStreamPromise(entry));
  if (crc32(bytes) !== entry.crc32) throw new Error('its CRC-32 does not match its content');
  return bytes;
}

function createArchiveFileTree(zip: ZipFile, members: Map<string, ArchiveMember>): FileTree {
  return {
    listDirectory: (directory) => members.get(directory)?.children ?? [],
    resolveSymlink: (linkPath) => resolveArchiveSymlink(members, linkPath),
    isIgnored: () => false,
    readFile: async ({ path }) => {
      const entry = members.get(path)?.entry;
      if (!entry) throw new Error(`${path} is not a file of the archive`);
      return inflateEntry(zip, entry);
    },
  };
}

function resolveArchiveSymlink(
  members: Map<string, ArchiveMember>,
  linkPath: string,
): ReturnType<FileTree['resolveSymlink']> {
  const remainingSegments = linkPath.split('/');
  let path = '';
  let hopCount = 0;
  while (remainingSegments.length > 0) {
    const segment = remainingSegments.shift() ?? '';
    if (segment === '..' && path === '') return 'outside';
    if (segment === '..') path = getParentDirectory(path);
    else if (segment !== '.') path = joinPath(path, segment);
    const target = members.get(path)?.linkTarget;
    if (target === undefined) continue;
    if (target.startsWith('/')) return 'outside';
    if (++hopCount > MAX_SYMLINK_HOPS) return 'missing';
    remainingSegments.unshift(...target.split('/'));
    path = getParentDirectory(path);
  }
  return members.get(path) ?? 'missing';
}
