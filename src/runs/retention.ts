import { DAY_MS } from '../common/time.ts';
import type { Database, QueryRunner } from '../storage/database.ts';
import { deleteExpiredRunData } from '../storage/repositories/run-repository.ts';
import { listTenants } from '../storage/repositories/tenant-repository.ts';
import { MAX_USAGE_DAYS } from '../usage/usage-queries.ts';

/**
 * Deletes the runs that started before `runCutoffMs`, with their turns, events and attachments.
 * Usage totals are retained.
 */
export async function purgeRuns(
  database: QueryRunner,
  tenant: string,
  runCutoffMs: number,
  signal?: AbortSignal,
): Promise<void> {
  const cutoffs = { runCutoffMs, usageCutoffMs: Date.now() - MAX_USAGE_DAYS * DAY_MS };
  while (!signal?.aborted) {
    if ((await deleteExpiredRunData(database, tenant, cutoffs)) === 0) return;
  }
}

export async function purgeAllTenants(
  database: Database,
  runCutoffMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (const { name } of await listTenants(database)) {
    await purgeRuns(database, name, runCutoffMs, signal);
  }
}
