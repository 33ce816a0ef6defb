import { Database } from '../../src/storage/database.ts';
import { createTenantIndex } from '../../src/storage/repositories/tenant-repository.ts';

/** About as many as the whole suite uses. Further tenants are created on demand. */
const PREPARED_TENANT_COUNT = 400;

const INCREMENT_TENANT_COUNTER = {
  text: `MERGE (counter:TestTenants)
    SET counter.lock = true REMOVE counter.lock
    WITH counter SET counter.value = coalesce(counter.value, 0) + 1
    RETURN counter.value AS number`,
};

/** The database that the global setup provided. */
export function getTestDatabaseConfig() {
  const { NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD, NEO4J_DATABASE } = process.env;
  return {
    uri: NEO4J_URI,
    username: NEO4J_USERNAME,
    password: NEO4J_PASSWORD,
    database: NEO4J_DATABASE,
  };
}

/** The name of a tenant that no test has used. */
export async function allocateTenantName(database) {
  const [{ number }] = await database.runStatement(INCREMENT_TENANT_COUNTER);
  return `test-${number}`;
}

/**
 * Vitest's global setup. A tenant's new index makes Neo4j plan every statement again, which takes
 * longer than most tests, so the indexes of the next tenants are created before any test runs.
 */
export default async function prepareTenants() {
  const database = await Database.connect({
    ...getTestDatabaseConfig(),
    connectDeadline: Date.now() + 60_000,
  });
  const [{ number }] = await database.runStatement(INCREMENT_TENANT_COUNTER);
  await database.runTransaction(async (transaction) => {
    for (let offset = 1; offset <= PREPARED_TENANT_COUNT; offset++) {
      await createTenantIndex(transaction, `test-${number + offset}`);
    }
  });
  await database.runStatement({ text: 'CALL db.awaitIndexes()' }, {}, 120_000);
  await database.close();
}
