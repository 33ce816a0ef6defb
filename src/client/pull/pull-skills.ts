import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { OMITTED_FILES_PATH } from '../../formats/omitted-files.ts';
import { type Connection, SkillgraphError } from '../connection.ts';
import { type AppliedChanges, applyPullPlan } from './apply-pull-plan.ts';
import { buildPullSource, describeSourceMismatch, isTokenRejection } from './credential.ts';
import { downloadFiles, listGrantedFiles } from './download.ts';
import { getSkillNameFromPath } from './file-system.ts';
import { type GrantedFile, type PullPlan, planPull } from './plan-pull.ts';
import { type PullRecord, readPullManifest } from './pull-manifest.ts';
import { PullError, type PullReport } from './report.ts';
import { acquireTemporaryDirectory } from './temporary-directory.ts';

const LOCK_TIMEOUT_MS = 60_000;

/**
 * Synchronizes `directory` with the credential's grant. No file changes until every download is
 * verified. If the server rejects the token that `directory` was pulled with, removes the pulled
 * skills and throws a `PullError`.
 */
export async function pullSkills(connection: Connection, directory: string): Promise<PullReport> {
  const root = resolve(directory);
  for (const deadline = Date.now() + LOCK_TIMEOUT_MS; Date.now() < deadline;) {
    const report = await attemptPull(connection, root);
    if (report) return report;
    await sleep(100 + Math.random() * 400);
  }
  const message = `another pull is writing to ${root}; pull again when it has finished`;
  throw new SkillgraphError('CONFLICT', message);
}

/** Returns undefined if another pull is writing to `root`. */
async function attemptPull(connection: Connection, root: string): Promise<PullReport | undefined> {
  const record = readPullManifest(root);
  try {
    return await synchronizeDirectory(connection, root, record, await listGrantedFiles(connection));
  } catch (error) {
    if (!isTokenRejection(error) || record.files.size === 0) throw error;
    const mismatch = describeSourceMismatch(record.source, buildPullSource(connection));
    if (mismatch) {
      const message = `${error.message}\nnothing was removed from ${root}, because ${mismatch}`;
      throw new SkillgraphError(error.code, message, { cause: error });
    }
    const report = await synchronizeDirectory(connection, root, record, []);
    if (!report) return undefined;
    const message = `${error.message}\nthe skills that were pulled into ${root} with this token were removed`;
    throw new PullError(error.code, message, report, { cause: error });
  }
}

/** Makes `root` contain `grantedFiles`. Returns undefined if another pull is writing to it. */
async function synchronizeDirectory(
  connection: Connection,
  root: string,
  record: PullRecord,
  grantedFiles: GrantedFile[],
): Promise<PullReport | undefined> {
  // Another pull may have finished while the grant was being listed.
  if (!isDeepStrictEqual(readPullManifest(root), record)) return undefined;
  const source = buildPullSource(connection);
  const plan = planPull(root, grantedFiles, record.files);
  const isUpToDate = plan.filesToWrite.length + plan.revokedFiles.size === 0;
  const isSourceCurrent = record.files.size === 0 || isDeepStrictEqual(record.source, source);
  if (isUpToDate && isSourceCurrent && isDeepStrictEqual(plan.currentManifest, record.files)) {
    return buildReport(grantedFiles, plan, {
      changedPaths: [],
      skippedFiles: [],
      moved: [],
      moveErrors: [],
    });
  }
  using temporaryDirectory = acquireTemporaryDirectory(root);
  if (!temporaryDirectory || !isDeepStrictEqual(readPullManifest(root), record)) return undefined;
  await downloadFiles(connection, plan.filesToWrite, temporaryDirectory.path);
  const sources = { previous: record.source, next: source };
  const changes = applyPullPlan(root, temporaryDirectory.path, plan, sources);
  const report = buildReport(grantedFiles, plan, changes);
  if (changes.moveErrors.length === 0) return report;
  const hint = 'set XDG_STATE_HOME to a writable directory that no host reads, and pull again';
  const cause = `revoked content with local changes remains: ${changes.moveErrors.join('; ')}`;
  throw new PullError('CONFLICT', `${cause}; ${hint}`, report);
}

function buildReport(
  grantedFiles: GrantedFile[],
  plan: PullPlan,
  changes: AppliedChanges,
): PullReport {
  const { changedPaths, moved } = changes;
  const getSkillName = ({ path }: { path: string }): string => path.split('/')[0] ?? path;
  const kept = [...plan.skippedFiles, ...changes.skippedFiles];
  const grantedSkills = new Set(grantedFiles.map(getSkillName));
  const changedSkills = new Set([
    ...changedPaths.map(getSkillNameFromPath),
    ...moved.map(getSkillName),
  ]);
  const skippedSkills = new Set(kept.map(getSkillName));
  const existingSkills = new Set(plan.currentManifest.keys().map(getSkillNameFromPath));
  const writtenSkills = [...changedSkills].filter((name) => grantedSkills.has(name));
  return {
    added: writtenSkills.filter((name) => !existingSkills.has(name)),
    updated: writtenSkills.filter((name) => existingSkills.has(name)),
    removed: [...changedSkills.difference(grantedSkills).difference(skippedSkills)].sort(),
    unchanged: [...grantedSkills.difference(changedSkills).difference(skippedSkills)],
    kept,
    moved,
    incomplete: grantedFiles
      .filter(({ path }) => path === `${getSkillNameFromPath(path)}/${OMITTED_FILES_PATH}`)
      .map(getSkillName),
  };
}
