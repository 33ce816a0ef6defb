import type { QueryRunner } from './database.ts';
import { loadStatement } from './statement.ts';

const ACQUIRE_LEASE = loadStatement<{ name: string }>('leases/acquire-lease');

/** Returns true for exactly one server in each `periodMs`, as measured by the database's clock. */
export async function tryAcquireLease(
  database: QueryRunner,
  name: string,
  periodMs: number,
): Promise<boolean> {
  const rows = await database.runStatement(ACQUIRE_LEASE, { name, periodMs });
  return rows.length > 0;
}
