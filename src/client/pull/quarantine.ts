import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { getErrorMessage } from '../../common/errors.ts';
import { findFileStats, NOT_A_REGULAR_FILE, readFileDigest } from './file-system.ts';
import type { MovedCopy } from './report.ts';

export interface QuarantineResult {
  moved: MovedCopy[];
  /** The cause for each path that is still in the pull directory. */
  errorsByPath: Map<string, string>;
}

/**
 * Moves what remains at each of `paths` under `root` into a new directory in the user's state
 * directory. Hosts may scan `root` recursively, so the destination must be outside it.
 */
export function quarantinePaths(root: string, paths: string[]): QuarantineResult {
  const result: QuarantineResult = { moved: [], errorsByPath: new Map() };
  let quarantineDirectory: string | undefined;
  for (const path of paths) {
    const source = join(root, path);
    let destination: string | undefined;
    try {
      // A nested path is moved only if it is a regular file that is reached through no link.
      if (path.includes('/') && !isRegularFile(root, path)) continue;
      if (!findFileStats(source)) continue;
      if (isEmptyTree(source)) {
        removeEmptyTree(source);
        continue;
      }
      quarantineDirectory ??= createQuarantineDirectory(root);
      destination = join(quarantineDirectory, path);
      fs.mkdirSync(dirname(destination), { recursive: true });
      moveEntry(source, destination);
      result.moved.push({ path, destination });
    } catch (error) {
      const target = destination ?? 'the state directory';
      const message = `cannot move ${source} to ${target} (${getErrorMessage(error)})`;
      result.errorsByPath.set(path, message);
    }
  }
  return result;
}

function isRegularFile(root: string, path: string): boolean {
  const digest = readFileDigest(root, path);
  return digest !== undefined && digest !== NOT_A_REGULAR_FILE;
}

/** The directory is new for each pull, so that a repeated revocation overwrites nothing. */
function createQuarantineDirectory(root: string): string {
  const { XDG_STATE_HOME: stateHome = '' } = process.env;
  const stateDirectory = isAbsolute(stateHome) ? stateHome : join(homedir(), '.local', 'state');
  const parent = join(stateDirectory, 'skillgraph', 'revoked');
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (`${fs.realpathSync(parent)}${sep}`.startsWith(join(fs.realpathSync(root), sep))) {
    throw new Error(`${parent} is inside the pull directory`);
  }
  return fs.mkdtempSync(join(parent, `${new Date().toISOString().slice(0, 10)}-`));
}

function moveEntry(source: string, destination: string): void {
  if (fs.lstatSync(source).isSymbolicLink()) {
    // A relative target would resolve to another path from `destination`.
    const target = resolve(fs.realpathSync(dirname(source)), fs.readlinkSync(source));
    fs.symlinkSync(target, destination);
    fs.unlinkSync(source);
    return;
  }
  try {
    fs.renameSync(source, destination);
  } catch (error) {
    if (!(error instanceof Error && 'code' in error && error.code === 'EXDEV')) throw error;
    moveAcrossFileSystems(source, destination);
  }
}

/** Unlinks each entry only after its copy exists, so that an interruption loses nothing. */
function moveAcrossFileSystems(source: string, destination: string): void {
  const stats = fs.lstatSync(source);
  if (stats.isDirectory()) {
    fs.mkdirSync(destination);
    for (const name of fs.readdirSync(source)) {
      moveAcrossFileSystems(join(source, name), join(destination, name));
    }
    fs.rmdirSync(source);
    return;
  }
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), destination);
  else if (stats.isFile()) fs.copyFileSync(source, destination, fs.constants.COPYFILE_EXCL);
  fs.unlinkSync(source);
}

function isEmptyTree(path: string): boolean {
  return (
    fs.lstatSync(path).isDirectory() &&
    fs.readdirSync(path).every((name) => isEmptyTree(join(path, name)))
  );
}

/** Uses `rmdir`, which fails instead of deleting a file that was saved in the meantime. */
function removeEmptyTree(directory: string): void {
  for (const name of fs.readdirSync(directory)) removeEmptyTree(join(directory, name));
  fs.rmdirSync(directory);
}
