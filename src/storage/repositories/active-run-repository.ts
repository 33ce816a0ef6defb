import type { ActiveRun } from '../../model/active-run.ts';
import type { Database } from '../database.ts';
import { loadStatement } from '../statement.ts';

interface StoredRunState extends Omit<ActiveRun, 'tenant'> {
  isFinished: boolean;
  isSuspended: boolean;
}

const READ_ACTIVE_RUNS = loadStatement<Omit<StoredRunState, 'record'> & { record: string }>(
  'credentials/read-active-runs',
);

const READ_TIMEOUT_MS = 5_000;

/** Returns the state of each existing run among `keys`, by storage key. */
export async function readRunStates(
  database: Database,
  keys: string[],
): Promise<Map<string, StoredRunState>> {
  const parameters = { keys: [...new Set(keys)] };
  const rows = await database.runStatement(READ_ACTIVE_RUNS, parameters, READ_TIMEOUT_MS);
  return new Map(rows.map((row) => [row.key, { ...row, record: JSON.parse(row.record) }]));
}
