import { LRUCache } from 'lru-cache';
import { createBatcher } from '../common/batcher.ts';
import { sliceCodePoints } from '../common/code-points.ts';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import { isAttachedSkill } from '../formats/attached-skill.ts';
import type { ActiveRun } from '../model/active-run.ts';
import { buildStorageKey } from '../model/address.ts';
import { getVersionId } from '../model/node.ts';
import type { ExclusionRecord, RunEvent, SkillRef, StoredTurn, Turn } from '../model/run-record.ts';
import { computeSha256 } from '../platform/hash.ts';
import type { QueryRunner } from '../storage/database.ts';
import {
  buildRunEntryKey,
  buildRunRow,
  commitRunUpdates,
  type RunUpdateRows,
} from '../storage/repositories/run-repository.ts';
import type { UsageIncrement } from '../storage/repositories/usage-repository.ts';
import { mergeIncrement } from './usage-counter.ts';

/** The length of the first message in run listings. The turn stores the complete message. */
const MAX_MESSAGE_PREVIEW_LENGTH = 2_000;

/** What one request adds to a run. */
export interface RunUpdate {
  isNewRun?: boolean;
  turn?: Turn;
  events?: RunEvent[];
  /** The skills whose instructions the model received. Each counts as one load. */
  usedSkills?: SkillRef[];
  /** Replaces `run.promptSkills`. */
  promptSkills?: string[];
  /** Is appended to `run.loadedSkills`. */
  loadedSkills?: string[];
  /** Replaces the run's invocations; in JSON. */
  invocations?: string;
  uploadKey?: string;
}

type SnapshotRow = RunUpdateRows['snapshots'][number] & { day: string };

/** The rows of one commit, with snapshots and usage deduplicated by key. */
interface PendingCommit extends Omit<RunUpdateRows, 'snapshots' | 'usage'> {
  snapshots: Map<string, SnapshotRow>;
  usage: Map<string, UsageIncrement>;
}

/** Persists run updates. The updates that arrive during one commit share the next commit. */
export class RunEventWriter {
  readonly #database: QueryRunner;
  /** The keys of stored snapshots, and `day + versionKey` for each version that one links to. */
  readonly #storedKeys = new LRUCache<string, true>({ max: 50_000 });
  readonly #enqueueUpdate = createBatcher((items: { run: ActiveRun; update: RunUpdate }[]) => {
    const commit = createPendingCommit();
    for (const { run, update } of items) this.#addUpdate(commit, run, update);
    return this.#writeCommit(commit);
  });

  constructor(database: QueryRunner) {
    this.#database = database;
  }

  /** Persists `update` and applies it to `run`, so that the rest of the request observes it. */
  async writeUpdate(run: ActiveRun, update: RunUpdate): Promise<void> {
    await this.#enqueueUpdate({ run, update });
    run.promptSkills = update.promptSkills ?? run.promptSkills;
    run.loadedSkills = [...run.loadedSkills, ...(update.loadedSkills ?? [])];
  }

  /** Persists loads outside runs, in a separate commit for which no request waits. */
  writeUsage(increments: UsageIncrement[]): Promise<void> {
    const commit = createPendingCommit();
    for (const increment of increments) mergeIncrement(commit.usage, increment);
    return this.#writeCommit(commit);
  }

  async #writeCommit(commit: PendingCommit): Promise<void> {
    const snapshots = [...commit.snapshots.values()];
    const usage = [...commit.usage.values()];
    await commitRunUpdates(this.#database, { ...commit, snapshots, usage });
    for (const { key, day, versionKeys } of snapshots) {
      this.#storedKeys.set(key, true);
      for (const versionKey of versionKeys) this.#storedKeys.set(day + versionKey, true);
    }
  }

  #addUpdate(commit: PendingCommit, run: ActiveRun, update: RunUpdate): void {
    const { events = [], turn } = update;
    addRunState(commit, run, update);
    addUsage(commit, run, update);
    for (const event of events) {
      const key = buildRunEntryKey(run.key, 'event', event.id);
      commit.entries.push({ key, record: JSON.stringify(event) });
    }
    if (!turn) return;
    const storedTurn: StoredTurn = {
      ...turn,
      listed: this.#addSnapshot(commit, run, turn.listed, turn.listed),
      excluded: this.#addSnapshot(commit, run, turn.excluded, []),
    };
    const key = buildRunEntryKey(run.key, 'turn', turn.id);
    commit.entries.push({ key, record: JSON.stringify(storedTurn) });
  }

  /** Returns the id of the snapshot of `items`, which retains the versions of `linkedSkills`. */
  #addSnapshot(
    commit: PendingCommit,
    run: ActiveRun,
    items: SkillRef[] | ExclusionRecord[],
    linkedSkills: SkillRef[],
  ): string {
    const { record, hash } = serializeSnapshot(items);
    // A snapshot is shared by the runs of one day only, so that it can be purged by its key.
    const day = run.record.startedAt.slice(0, 10);
    const id = `${day}.${hash}`;
    const key = buildStorageKey(run.tenant, id);
    if (!this.#storedKeys.get(key) && !commit.snapshots.has(key)) {
      // One link for each day retains a version, because a day's snapshots are purged together.
      const versionKeys = linkedSkills
        .map((skill) => buildStorageKey(run.tenant, getVersionId(skill)))
        .filter((versionKey) => !this.#storedKeys.get(day + versionKey));
      commit.snapshots.set(key, { key, record, day, versionKeys });
    }
    return id;
  }
}

const serializeSnapshot = memoizeByObject((items: object) => {
  const record = JSON.stringify(items);
  return { record, hash: computeSha256(record).slice(0, 32) };
});

function createPendingCommit(): PendingCommit {
  return {
    newRuns: [],
    stateChanges: [],
    entries: [],
    snapshots: new Map(),
    usedVersions: [],
    usage: new Map(),
  };
}

function addRunState(commit: PendingCommit, run: ActiveRun, update: RunUpdate): void {
  const { turn, promptSkills, loadedSkills = [], invocations, uploadKey } = update;
  const state = {
    pulled: promptSkills,
    loaded: loadedSkills.filter((skill) => !run.loadedSkills.includes(skill)),
    uploads: uploadKey ? [uploadKey] : [],
    invocations,
    message:
      turn?.message === undefined
        ? null
        : JSON.stringify(sliceCodePoints(turn.message, 0, MAX_MESSAGE_PREVIEW_LENGTH)),
  };
  if (update.isNewRun) {
    commit.newRuns.push({ ...buildRunRow(run.tenant, run.record), ...state });
  } else if (turn || uploadKey || state.loaded.length > 0) {
    commit.stateChanges.push({ key: run.key, ...state });
  }
}

function addUsage(commit: PendingCommit, run: ActiveRun, update: RunUpdate): void {
  const { usedSkills = [], loadedSkills, turn } = update;
  const { tenant } = run;
  const { agentId } = run.record;
  const isRepeatedLoad = !turn && loadedSkills?.every((skill) => run.loadedSkills.includes(skill));
  for (const skill of usedSkills) {
    if (isAttachedSkill(skill)) continue;
    mergeIncrement(commit.usage, { tenant, skillId: skill.id, agentId, loads: 1, at: Date.now() });
    if (isRepeatedLoad) continue;
    const versionKey = buildStorageKey(tenant, getVersionId(skill));
    commit.usedVersions.push({ runKey: run.key, versionKey });
  }
}
