import { setTimeout as sleep } from 'node:timers/promises';

const PROBE_INTERVAL_MS = 3_000;
const PANIC_ERROR_CODE = 'Neo.DatabaseError.Transaction.TransactionStartFailed';

/**
 * Calls `onPanic` whenever a probe detects a database panic, until `signal` aborts. After a failed
 * write, such as on a full disk, Neo4j keeps running but rejects every transaction until a restart.
 */
export async function monitorDatabasePanic(
  { uri, username, password }: { uri: string; username: string; password: string },
  onPanic: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  // Imported lazily, so that Java is launched before the driver is loaded.
  const { default: neo4j, Neo4jError } = await import('neo4j-driver');
  if (signal.aborted) return;
  const driver = neo4j.driver(uri, neo4j.auth.basic(username, password), {
    telemetryDisabled: true,
  });
  signal.addEventListener('abort', () => void driver.close().catch(() => {}));
  while (!signal.aborted) {
    const session = driver.session({ database: 'neo4j' });
    try {
      await sleep(PROBE_INTERVAL_MS, undefined, { signal });
      await session.run('RETURN 1');
    } catch (error) {
      // Any other error means that the database is slow, stopping or starting.
      if (error instanceof Neo4jError && error.code === PANIC_ERROR_CODE && !signal.aborted) {
        await onPanic();
      }
    } finally {
      await session.close().catch(() => {});
    }
  }
}
