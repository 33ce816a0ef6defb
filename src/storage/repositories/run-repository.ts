import { formatIsoDate } from '../../common/time.ts';
import { buildStorageKey } from '../../model/address.ts';
import type { RunCompletion, RunOutcome, RunRecord } from '../../model/run-record.ts';
import { computeSha256 } from '../../platform/hash.ts';
import { buildSortableIdBound, ID_UPPER_BOUND } from '../../platform/ids.ts';
import type { QueryRunner, TenantQueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';
import { buildUsageRow, type UsageIncrement } from './usage-repository.ts';

interface RunRow {
  record: string;
  message: string | null;
  outcome: RunOutcome | null;
  completion: string | null;
  activeSkills: string[];
}

interface RecordRow {
  key: string;
  record: string;
}

const GET_BY_KEYS = loadStatement<RunRow>('runs/get-by-keys');
const LIST_RUNS = loadStatement<RunRow>('runs/list-runs');
const FINISH_RUN = loadStatement<RunRow>('runs/finish-run');
const READ_INVOCATIONS = loadStatement<{ invocations: string | null }>('runs/read-invocations');
const LIST_ENTRIES = loadStatement<{ record: string }>('runs/list-entries');
const GET_SKILL_LIST_SNAPSHOTS = loadStatement<RecordRow>('runs/get-skill-list-snapshots');
const COMMIT_UPDATES = loadStatement('runs/commit-updates');
const PURGE_RUNS = loadStatement<{ deletedCount: number }>('runs/purge-runs');

const MAX_CURSOR_LENGTH = 64;

export type RunStatus = RunOutcome | 'RUNNING' | 'EXPIRED';
export type RunEntryKind = 'turn' | 'event';

export interface StoredRun extends Partial<RunCompletion> {
  record: RunRecord;
  /** A prefix of the first message. */
  message?: string;
  outcome: RunOutcome | null;
  /** In the format of `formatActiveSkill`. */
  activeSkills: string[];
}

export interface RunRangeQuery {
  /** The index ranges to read: every run of the tenant, or the runs of these agents and this user. */
  scope: 'tenant' | { agentIds: string[]; user?: string };
  agentId?: string;
  user?: string;
  status?: RunStatus | null;
  after?: string | null;
  limit: number;
}

/**
 * The mutable properties of a `Run` node, under their stored names. Text from users is stored as
 * JSON, which escapes the lone surrogates that UTF-8 cannot encode.
 */
export interface RunStateProperties {
  pulled?: string[];
  loaded: string[];
  uploads: string[];
  invocations?: string;
  message: string | null;
}

/** The rows that one transaction writes. */
export interface RunUpdateRows {
  newRuns: (ReturnType<typeof buildRunRow> & RunStateProperties)[];
  stateChanges: ({ key: string } & RunStateProperties)[];
  entries: RecordRow[];
  snapshots: (RecordRow & { versionKeys: string[] })[];
  usedVersions: { runKey: string; versionKey: string }[];
  /** At most one increment for each skill and agent. */
  usage: UsageIncrement[];
}

/** Returns the runs that exist, in the order of `ids`. */
export async function findStoredRuns(
  runner: TenantQueryRunner,
  ids: string[],
): Promise<StoredRun[]> {
  const keys = ids.map((id) => buildStorageKey(runner.tenant, id));
  return (await runner.runStatement(GET_BY_KEYS, { keys })).map(parseRunRow);
}

/** Returns up to `limit` runs of `scope` that match the filters, newest first. */
export async function listStoredRuns(
  runner: TenantQueryRunner,
  { scope, agentId, user, status, after, limit }: RunRangeQuery,
): Promise<StoredRun[]> {
  const { tenant } = runner;
  const buildRange = (prefix: string) => ({ from: prefix, to: prefix + (after || ID_UPPER_BOUND) });
  const { agentIds = [], user: scopeUser } = scope === 'tenant' ? {} : scope;
  const rows = await runner.runStatement(LIST_RUNS, {
    tenantRanges: scope === 'tenant' ? [buildRange(buildStorageKey(tenant, ''))] : [],
    agentRanges: agentIds.map((id) => buildRange(buildStorageKey(tenant, id, ''))),
    userRanges: scopeUser === undefined ? [] : [buildRange(buildUserRunKey(tenant, scopeUser, ''))],
    agentPrefix: agentId ? buildStorageKey(tenant, agentId, '') : null,
    userPrefix: user === undefined ? null : buildUserRunKey(tenant, user, ''),
    status: status ?? null,
    now: new Date().toISOString(),
    limit: BigInt(limit),
  });
  return rows.map(parseRunRow);
}

/** Returns the updated run, or undefined if the run has an outcome already. */
export async function setRunOutcome(
  runner: TenantQueryRunner,
  id: string,
  outcome: RunOutcome,
  completion: RunCompletion,
): Promise<StoredRun | undefined> {
  const [row] = await runner.runStatement(FINISH_RUN, {
    key: buildStorageKey(runner.tenant, id),
    outcome,
    completion: JSON.stringify(completion),
  });
  return row && parseRunRow(row);
}

export async function readRunInvocations<Invocation>(
  runner: QueryRunner,
  runKey: string,
): Promise<Invocation[]> {
  const [row] = await runner.runStatement(READ_INVOCATIONS, { key: runKey });
  return JSON.parse(row?.invocations ?? '[]');
}

/** Returns up to `limit` turns or events whose id is greater than `after`, oldest first. */
export async function listRunEntries<Entry>(
  runner: TenantQueryRunner,
  runId: string,
  kind: RunEntryKind,
  { after, limit }: { after?: string | null; limit: number },
): Promise<Entry[]> {
  const runKey = buildStorageKey(runner.tenant, runId);
  const rows = await runner.runStatement(LIST_ENTRIES, {
    from: buildRunEntryKey(runKey, kind, (after ?? '').slice(0, MAX_CURSOR_LENGTH)),
    to: buildRunEntryKey(runKey, kind, ID_UPPER_BOUND),
    limit: BigInt(limit),
  });
  return rows.map(({ record }) => JSON.parse(record));
}

/** Loads the snapshots with these `ids`, and returns a function that gets the items of one. */
export async function loadSkillListSnapshots(
  runner: TenantQueryRunner,
  ids: string[],
): Promise<<Item>(id: string) => Item[]> {
  const keys = [...new Set(ids)].map((id) => buildStorageKey(runner.tenant, id));
  const rows = await runner.runStatement(GET_SKILL_LIST_SNAPSHOTS, { keys });
  const itemsByKey = new Map(rows.map(({ key, record }) => [key, JSON.parse(record)]));
  return (id) => itemsByKey.get(buildStorageKey(runner.tenant, id)) ?? [];
}

export async function commitRunUpdates(runner: QueryRunner, rows: RunUpdateRows): Promise<void> {
  await runner.runStatement(COMMIT_UPDATES, {
    rows: {
      ...rows,
      // Every server acquires its locks in key order, so two commits cannot deadlock.
      stateChanges: rows.stateChanges.toSorted(compareByKey),
      snapshots: rows.snapshots.toSorted(compareByKey),
      usage: rows.usage.map(buildUsageRow).sort(compareByKey),
    },
  });
}

/** Deletes one batch of the run data and daily usage before the cutoffs. Returns the node count. */
export async function deleteExpiredRunData(
  runner: QueryRunner,
  tenant: string,
  { runCutoffMs, usageCutoffMs }: { runCutoffMs: number; usageCutoffMs: number },
): Promise<number> {
  const [row] = await runner.runStatement(PURGE_RUNS, {
    tenant,
    from: buildStorageKey(tenant, ''),
    to: buildStorageKey(tenant, buildSortableIdBound(runCutoffMs)),
    snapshotsTo: buildStorageKey(tenant, formatIsoDate(runCutoffMs)),
    usageTo: formatIsoDate(usageCutoffMs),
  });
  return row?.deletedCount ?? 0;
}

export function buildRunEntryKey(runKey: string, kind: RunEntryKind, id: string): string {
  return `${runKey}.${kind}.${id}`;
}

/** Returns the immutable properties of a `Run` node. */
export function buildRunRow(tenant: string, record: RunRecord) {
  const { id, agentId, user, expiresAt } = record;
  return {
    key: buildStorageKey(tenant, id),
    byAgent: buildStorageKey(tenant, agentId, id),
    byUser: user === undefined ? null : buildUserRunKey(tenant, user, id),
    record: JSON.stringify(record),
    expiresAt,
  };
}

/** `user` is hashed because a `user_id` may exceed the maximum size of an index key. */
function buildUserRunKey(tenant: string, user: string, runId: string): string {
  return buildStorageKey(tenant, computeSha256(user).slice(0, 32), runId);
}

function parseRunRow({ record, message, outcome, completion, activeSkills }: RunRow): StoredRun {
  return {
    ...JSON.parse(completion ?? '{}'),
    record: JSON.parse(record),
    message: message === null ? undefined : JSON.parse(message),
    outcome,
    activeSkills,
  };
}

function compareByKey(left: { key: string }, right: { key: string }): number {
  return left.key < right.key ? -1 : Number(left.key > right.key);
}
