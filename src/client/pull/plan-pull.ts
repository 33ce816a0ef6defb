import { join } from 'node:path';
import {
  findFileStats,
  getSkillNameFromPath,
  NOT_A_REGULAR_FILE,
  readFileDigest,
} from './file-system.ts';
import type { PullManifest } from './pull-manifest.ts';

/** A file of the grant. `path` has the form `skill/path`. */
export interface GrantedFile {
  path: string;
  sha256: string;
  size: number;
  executable: boolean;
}

/** A path that differs from the grant and that `pull` did not modify. */
export interface SkippedFile {
  path: string;
  reason: string;
}

export interface PullPlan {
  filesToWrite: GrantedFile[];
  pathsToRemove: string[];
  /** The manifest entries that are no longer granted, whether or not their files exist. */
  revokedFiles: PullManifest;
  /** The revoked skills, and the revoked files of granted skills, that must not remain. */
  revokedPaths: string[];
  skippedFiles: SkippedFile[];
  /** The manifest entries whose files exist before the plan is applied. */
  currentManifest: PullManifest;
}

export const MODIFIED_FILE = 'it was edited; delete it to get the granted version';
export const UNTRACKED_FILE = 'pull did not write it; move it away to get the granted version';
const REPLACED_AND_REVOKED =
  'it is no longer granted, and a link or directory replaced it; delete it yourself';

/** Compares `grantedFiles` with `root`. Only files that match `manifest` may be changed. */
export function planPull(
  root: string,
  grantedFiles: GrantedFile[],
  manifest: PullManifest,
): PullPlan {
  const plan: PullPlan = {
    filesToWrite: [],
    pathsToRemove: [],
    revokedFiles: new Map(),
    revokedPaths: [],
    skippedFiles: [],
    currentManifest: new Map(),
  };
  const grantedPaths = new Set(grantedFiles.map(({ path }) => path));
  const diskDigestsByPath = new Map(
    manifest.keys().map((path) => [path, readFileDigest(root, path)]),
  );

  const grantedSkills = new Set(grantedPaths.values().map(getSkillNameFromPath));
  const revokedPaths = new Set<string>();
  for (const [path, digests] of manifest) {
    const diskDigest = diskDigestsByPath.get(path);
    const isSkillGranted = grantedSkills.has(getSkillNameFromPath(path));
    if (!grantedPaths.has(path) && !(isSkillGranted && diskDigest === NOT_A_REGULAR_FILE)) {
      plan.revokedFiles.set(path, digests);
      revokedPaths.add(isSkillGranted ? path : getSkillNameFromPath(path));
    }
    if (diskDigest === undefined) continue;
    const isUnmodified = digests.includes(diskDigest);
    plan.currentManifest.set(path, isUnmodified ? [diskDigest] : digests);
    if (grantedPaths.has(path)) continue;
    if (isUnmodified) plan.pathsToRemove.push(path);
    else if (!plan.revokedFiles.has(path)) {
      plan.skippedFiles.push({ path, reason: REPLACED_AND_REVOKED });
    }
  }
  plan.revokedPaths = [...revokedPaths];

  const skillsWithRemovals = new Set(plan.pathsToRemove.map(getSkillNameFromPath));
  const untrackedSkills = listUntrackedSkills(root, grantedFiles, manifest);
  for (const path of untrackedSkills) plan.skippedFiles.push({ path, reason: UNTRACKED_FILE });
  for (const file of grantedFiles) {
    const { path, sha256 } = file;
    if (untrackedSkills.has(getSkillNameFromPath(path))) continue;
    const digests = manifest.get(path);
    const diskDigest = digests ? diskDigestsByPath.get(path) : readFileDigest(root, path);
    // A conflict between a file and a directory may be resolved by the planned removals.
    const isConflictResolvable =
      diskDigest === NOT_A_REGULAR_FILE && skillsWithRemovals.has(getSkillNameFromPath(path));
    if (digests && diskDigest === sha256 && !isMissingExecutableBit(root, file)) {
      plan.currentManifest.set(path, [sha256]);
    } else if (diskDigest === undefined || digests?.includes(diskDigest) || isConflictResolvable) {
      plan.filesToWrite.push(file);
    } else {
      plan.skippedFiles.push({ path, reason: digests ? MODIFIED_FILE : UNTRACKED_FILE });
    }
  }
  return plan;
}

/** Lists the granted skills whose directory `pull` did not create. No file is written to them. */
function listUntrackedSkills(
  root: string,
  grantedFiles: GrantedFile[],
  manifest: PullManifest,
): Set<string> {
  const trackedSkills = new Set(manifest.keys().map(getSkillNameFromPath));
  const newSkills = new Set(grantedFiles.map(({ path }) => getSkillNameFromPath(path))).difference(
    trackedSkills,
  );
  return new Set(
    newSkills.values().filter((name) => readFileDigest(root, `${name}/SKILL.md`) !== undefined),
  );
}

function isMissingExecutableBit(root: string, { path, executable }: GrantedFile): boolean {
  if (!executable || process.platform === 'win32') return false;
  return ((findFileStats(join(root, path))?.mode ?? 0) & 0o100) === 0;
}
