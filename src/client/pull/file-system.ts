import { hash } from 'node:crypto';
import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { validateRelativePath } from '../../common/path-validation.ts';
import { getParentDirectory } from '../../common/relative-path.ts';
import { isSkillName } from '../../formats/skill-name.ts';

/** The digest of a path that is not a regular file, or whose ancestor is not a directory. */
export const NOT_A_REGULAR_FILE = 'not-a-regular-file';

/** Whether `path`, as `skill/path`, stays inside the skill's directory. The server is untrusted. */
export function isSafeSkillFilePath(path: string): boolean {
  const [skillName = '', ...segments] = path.split('/');
  return isSkillName(skillName) && validateRelativePath(segments.join('/')) === undefined;
}

export function getSkillNameFromPath(path: string): string {
  return path.slice(0, path.indexOf('/'));
}

export function computeFileDigest(bytes: Uint8Array): string {
  return hash('sha256', bytes);
}

export function findFileStats(file: string): Stats | undefined {
  return lstatSync(file, { throwIfNoEntry: false });
}

/**
 * Returns the SHA-256 of `path` under `root`, `NOT_A_REGULAR_FILE`, or undefined if it does not
 * exist. Follows no symbolic link.
 */
export function readFileDigest(root: string, path: string): string | undefined {
  const stats = statPathWithoutSymlinks(root, path);
  if (stats === undefined) return undefined;
  return stats !== NOT_A_REGULAR_FILE && stats.isFile()
    ? computeFileDigest(readFileSync(join(root, path)))
    : NOT_A_REGULAR_FILE;
}

function statPathWithoutSymlinks(
  root: string,
  path: string,
): Stats | typeof NOT_A_REGULAR_FILE | undefined {
  const parentDirectory = getParentDirectory(path);
  if (parentDirectory !== '') {
    const parentStats = statPathWithoutSymlinks(root, parentDirectory);
    if (parentStats === undefined) return undefined;
    if (parentStats === NOT_A_REGULAR_FILE || !parentStats.isDirectory()) return NOT_A_REGULAR_FILE;
  }
  return findFileStats(join(root, path));
}
