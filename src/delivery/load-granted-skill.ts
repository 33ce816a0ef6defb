import type { Caller } from '../access/caller.ts';
import { countCodePoints, sliceCodePoints } from '../common/code-points.ts';
import { ApplicationError } from '../common/errors.ts';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import type { ExclusionReason } from '../grants/candidate-collector.ts';
import type { Grant } from '../grants/grant.ts';
import { parseLimitProperty } from '../grants/render-index.ts';
import { type FileContent, listBundledFiles, readNodeFile } from '../library/files.ts';
import { type FileRef, getDescription, type StoredVersion } from '../model/node.ts';

const DEFAULT_MAX_BODY_LENGTH = 20_000;

export interface LoadFailure {
  success: false;
  reason: 'no_grant' | 'disabled' | 'not_found' | 'not_granted';
  name?: string;
  available?: string[];
}

export interface LoadedSkill {
  success: true;
  name: string;
  description: string;
  body: string;
  version: number;
  files: FileRef[];
}

export type SkillFileResult = LoadFailure | { success: true; name: string; file: FileContent };

const NO_GRANT_FAILURE: LoadFailure = { success: false, reason: 'no_grant' };

/**
 * Loads the skill `requestedName` if it is in `loadableSkills`. `grant` must be the caller's own.
 */
export async function loadGrantedSkill(
  caller: Caller,
  grant: Grant | null,
  requestedName: string,
  offset = 0,
  loadableSkills = grant?.loadableSkills,
): Promise<LoadedSkill | LoadFailure> {
  if (offset < 0) throw new ApplicationError('BAD_INPUT', `offset is ${offset}; pass 0 or more`);
  if (!grant) return NO_GRANT_FAILURE;
  const name = requestedName.trim();
  const skill = loadableSkills?.get(name)?.skill;
  const version = skill && (await caller.loadVersion(skill));
  if (!skill || !version) return buildLoadFailure(grant, name);
  return {
    success: true,
    name,
    description: getDescription(skill),
    body: getBodyChunk(version, getMaxBodyLength(grant), offset),
    version: version.number,
    files: listBundledFiles(version),
  };
}

/** Reads the file at `path` of a skill, under the same conditions as `loadGrantedSkill`. */
export async function readGrantedSkillFile(
  caller: Caller,
  grant: Grant | null,
  requestedName: string,
  path: string,
  loadableSkills = grant?.loadableSkills,
): Promise<SkillFileResult> {
  if (!grant) return NO_GRANT_FAILURE;
  const name = requestedName.trim();
  const skill = loadableSkills?.get(name)?.skill;
  if (!skill) return buildLoadFailure(grant, name);
  const file = await readNodeFile(caller, skill, path);
  return file ? { success: true, name, file } : { success: false, reason: 'not_found', name };
}

export const getMaxBodyLength = memoizeByObject(({ agent }: Grant) =>
  parseLimitProperty(agent.properties, 'max_body_chars', DEFAULT_MAX_BODY_LENGTH),
);

/** Cached because nearly every load requests this chunk, and truncation takes several passes. */
const getDefaultBodyChunk = memoizeByObject(({ body }: StoredVersion) =>
  truncateBody(body, DEFAULT_MAX_BODY_LENGTH),
);

function getBodyChunk(version: StoredVersion, maxLength: number, offset: number): string {
  const isDefaultChunk = offset === 0 && maxLength === DEFAULT_MAX_BODY_LENGTH;
  return isDefaultChunk
    ? getDefaultBodyChunk(version)
    : truncateBody(version.body, maxLength, offset);
}

/** Returns up to `maxLength` code points from `offset`, and a truncation marker if more follow. */
export function truncateBody(body: string, maxLength: number, offset = 0): string {
  if (offset === 0 && body.length <= maxLength) return body;
  const totalLength = countCodePoints(body);
  const end = offset + maxLength;
  const chunk = sliceCodePoints(body, offset, end);
  if (end >= totalLength) return chunk;
  const range = offset === 0 ? `first ${maxLength}` : `${offset + 1} to ${end}`;
  return `${chunk}\n[truncated: ${range} of ${totalLength} characters shown]`;
}

function buildLoadFailure(grant: Grant, name: string): LoadFailure {
  const hasExclusion = (...reasons: ExclusionReason[]): boolean =>
    grant.excluded.some(
      (exclusion) => exclusion.name === name && reasons.includes(exclusion.reason),
    );
  let reason: LoadFailure['reason'] = 'not_granted';
  if (hasExclusion('DISABLED', 'HIDDEN_BY_LOCAL')) reason = 'disabled';
  else if (hasExclusion('DANGLING', 'UNREADABLE')) reason = 'not_found';
  return { success: false, reason, name, available: [...grant.loadableSkills.keys()] };
}
