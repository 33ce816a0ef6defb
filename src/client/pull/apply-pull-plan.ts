import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getParentDirectory } from '../../common/relative-path.ts';
import type { PullSource } from './credential.ts';
import { findFileStats, getSkillNameFromPath, readFileDigest } from './file-system.ts';
import { MODIFIED_FILE, type PullPlan, type SkippedFile, UNTRACKED_FILE } from './plan-pull.ts';
import { type PullManifest, writePullManifest } from './pull-manifest.ts';
import { quarantinePaths } from './quarantine.ts';
import type { MovedCopy } from './report.ts';

export interface AppliedChanges {
  changedPaths: string[];
  skippedFiles: SkippedFile[];
  moved: MovedCopy[];
  moveErrors: string[];
}

/**
 * Moves replaced files into `temporaryDirectory` and downloaded files into `root`, and rolls back
 * if a move fails. Each file's digest is checked again, since the user may have saved it during the
 * download. Finally moves local changes to revoked content out of `root`.
 */
export function applyPullPlan(
  root: string,
  temporaryDirectory: string,
  plan: PullPlan,
  sources: { previous: PullSource | undefined; next: PullSource },
): AppliedChanges {
  const { filesToWrite, pathsToRemove, currentManifest, revokedFiles, revokedPaths } = plan;
  // Revoked files stay in the manifest until they are removed, so that the next pull retries.
  const saveManifest = (source: PullSource | undefined, files: PullManifest): void =>
    writePullManifest(root, temporaryDirectory, {
      source,
      files: new Map([...revokedFiles, ...files]),
    });
  const nextManifest = new Map(currentManifest);
  const changedPaths: string[] = [];
  const skippedFiles: SkippedFile[] = [];
  const rollbackSteps: (() => void)[] = [];
  const removeUnmodifiedFile = (path: string): boolean => {
    const digest = readFileDigest(root, path);
    if (digest !== undefined && !currentManifest.get(path)?.includes(digest)) {
      const reason = currentManifest.has(path) ? MODIFIED_FILE : UNTRACKED_FILE;
      if (!revokedFiles.has(path)) skippedFiles.push({ path, reason });
      return false;
    }
    if (digest !== undefined) {
      const backupPath = join(temporaryDirectory, `old-${rollbackSteps.length}`);
      renameSync(join(root, path), backupPath);
      rollbackSteps.push(() => moveFile(backupPath, join(root, path)));
    }
    nextManifest.delete(path);
    changedPaths.push(path);
    return true;
  };

  const pendingManifest = new Map(currentManifest);
  for (const { path, sha256 } of filesToWrite) {
    pendingManifest.set(path, [...(currentManifest.get(path) ?? []), sha256]);
  }
  saveManifest(sources.next, pendingManifest);
  try {
    for (const path of pathsToRemove) {
      if (removeUnmodifiedFile(path)) removeEmptyDirectories(root, getParentDirectory(path));
    }
    for (const [index, { path, sha256 }] of filesToWrite.entries()) {
      if (!removeUnmodifiedFile(path)) continue;
      rollbackSteps.push(() => removeEmptyDirectories(root, getParentDirectory(path)));
      moveFile(join(temporaryDirectory, String(index)), join(root, path));
      rollbackSteps.push(() => rmSync(join(root, path)));
      nextManifest.set(path, [sha256]);
    }
    saveManifest(sources.next, nextManifest);
  } catch (error) {
    for (const rollBack of rollbackSteps.toReversed()) rollBack();
    saveManifest(sources.previous, currentManifest);
    throw error;
  }

  const { moved, errorsByPath } = quarantinePaths(root, revokedPaths);
  for (const { path } of moved) removeEmptyDirectories(root, getParentDirectory(path));
  for (const [path, reason] of errorsByPath) skippedFiles.push({ path, reason });
  for (const [path, digests] of revokedFiles) {
    const isStillOnDisk = errorsByPath.has(path) || errorsByPath.has(getSkillNameFromPath(path));
    if (isStillOnDisk) nextManifest.set(path, digests);
    else nextManifest.delete(path);
  }
  if (revokedFiles.size > 0) {
    writePullManifest(root, temporaryDirectory, { source: sources.next, files: nextManifest });
  }
  return { changedPaths, skippedFiles, moved, moveErrors: [...errorsByPath.values()] };
}

function moveFile(source: string, destination: string): void {
  mkdirSync(dirname(destination), { recursive: true });
  renameSync(source, destination);
}

/** Removes `directory` and its ancestors below `root`, up to the first that is not empty. */
function removeEmptyDirectories(root: string, directory: string): void {
  for (let path = directory; path !== ''; path = getParentDirectory(path)) {
    const absolutePath = join(root, path);
    if (!findFileStats(absolutePath)?.isDirectory() || readdirSync(absolutePath).length > 0) return;
    rmdirSync(absolutePath);
  }
}
