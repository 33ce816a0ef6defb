import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSafeRelativePath } from '../../common/relative-path.ts';
import { coerceProperties, isProperties } from '../../formats/properties.ts';
import { isSkillName } from '../../formats/skill-name.ts';
import { SkillgraphError } from '../connection.ts';
import type { PullSource } from './credential.ts';
import { findFileStats, getSkillNameFromPath } from './file-system.ts';

const PULL_MANIFEST_FILE_NAME = '.skillgraph-pull.json';

/**
 * Maps each file that `pull` wrote, as `skill/path`, to its SHA-256. During a pull a file has both
 * its old and its new digest, so that the next pull can complete an interrupted one.
 */
export type PullManifest = Map<string, string[]>;

export interface PullRecord {
  /** Undefined in a manifest that release 0.1.0 wrote. */
  source: PullSource | undefined;
  files: PullManifest;
}

export function readPullManifest(root: string): PullRecord {
  const file = join(root, PULL_MANIFEST_FILE_NAME);
  const files: PullManifest = new Map();
  if (!findFileStats(file)) return { source: undefined, files };
  const createManifestError = (cause?: unknown): SkillgraphError => {
    const hint = 'restore it, or delete it together with the skill directories that were pulled';
    const message = `${file} is not a valid pull manifest; ${hint}`;
    return new SkillgraphError('BAD_INPUT', message, { cause });
  };
  let record: unknown;
  try {
    record = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw createManifestError(error);
  }
  if (!isProperties(record) || !isProperties(record.files)) throw createManifestError();
  for (const [path, digests] of Object.entries(record.files)) {
    // A recorded path is only ever removed, and may predate a rule of `validateRelativePath`.
    const isInsideSkill =
      path.includes('/') && isSkillName(getSkillNameFromPath(path)) && isSafeRelativePath(path);
    if (!isInsideSkill || typeof digests !== 'string') throw createManifestError();
    files.set(path, digests.split(' '));
  }
  if (record.source === undefined) return { source: undefined, files };
  const { url, credentialHash } = coerceProperties(record.source);
  if (typeof url !== 'string' || typeof credentialHash !== 'string') throw createManifestError();
  return { source: { url, credentialHash }, files };
}

/** Replaces the manifest atomically, by a rename from `temporaryDirectory`. */
export function writePullManifest(
  root: string,
  temporaryDirectory: string,
  { source, files: manifest }: PullRecord,
): void {
  const paths = [...manifest.keys()].sort();
  const files = Object.fromEntries(paths.map((path) => [path, manifest.get(path)?.join(' ')]));
  const temporaryFile = join(temporaryDirectory, PULL_MANIFEST_FILE_NAME);
  writeFileSync(temporaryFile, `${JSON.stringify({ source, files }, null, 2)}\n`);
  renameSync(temporaryFile, join(root, PULL_MANIFEST_FILE_NAME));
}
