import { buildStorageKey } from '../../model/address.ts';
import type { RunRecord } from '../../model/run-record.ts';
import type { TenantQueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

const LIST_UNFINISHED_RUNS = loadStatement<{ record: string; suspendedAt: string | null }>(
  'suspension/list-unfinished-runs',
);
const SET_RUNS_SUSPENDED = loadStatement('suspension/set-run-suspended');

/** Lists the unexpired runs without an outcome whose suspension state equals `isSuspended`. */
export async function listUnfinishedRuns(
  runner: TenantQueryRunner,
  { isSuspended }: { isSuspended: boolean },
): Promise<RunRecord[]> {
  const parameters = { prefix: buildStorageKey(runner.tenant), now: new Date().toISOString() };
  return (await runner.runStatement(LIST_UNFINISHED_RUNS, parameters))
    .filter(({ suspendedAt }) => Boolean(suspendedAt) === isSuspended)
    .map(({ record }) => JSON.parse(record));
}

/** Sets `suspendedAt` on `runs`, or removes it if it is undefined. */
export async function setRunSuspension(
  runner: TenantQueryRunner,
  runs: RunRecord[],
  suspendedAt: string | undefined,
): Promise<void> {
  const keys = runs.map(({ id }) => buildStorageKey(runner.tenant, id));
  await runner.runStatement(SET_RUNS_SUSPENDED, { keys, suspendedAt: suspendedAt ?? null });
}
