import { readdirSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startManagedNeo4j } from '../../src/managed-neo4j/start-managed-neo4j.ts';
import { parseServerConfig } from '../../src/platform/config.ts';
import { Application } from '../../src/server/application.ts';

let dataDirectory;
let emptyDatabase;
beforeAll(async () => {
  dataDirectory = await mkdtemp(join(tmpdir(), 'skillgraph-migrations-'));
  emptyDatabase = await startManagedNeo4j({ dataDirectory, onProgress() {} });
});
afterAll(async () => {
  await emptyDatabase?.stop();
  await rm(dataDirectory, { recursive: true, force: true });
});

test('servers migrate an empty store together, repeat nothing, and reject a newer one', async () => {
  const format = readdirSync(new URL('../../cypher/migrations', import.meta.url)).length;
  const openApplication = () => Application.open(emptyDatabase, 'secret', parseServerConfig());
  const apps = await Promise.all([openApplication(), openApplication(), openApplication()]);
  const runCypher = (text) => apps[0].database.runStatement({ text });
  const readStoreState = () =>
    runCypher(`MATCH (store:Store) RETURN store.format AS format,
      COUNT { (:Tenant) } AS tenants, COUNT { (:Change) } AS writes`);
  expect(await readStoreState()).toEqual([{ format, tenants: 1, writes: 1 }]);

  // Simulates a server that was killed during the migrations.
  await runCypher('MATCH (store:Store) SET store.format = 0');
  apps.push(await openApplication());
  expect(await readStoreState()).toEqual([{ format, tenants: 1, writes: 1 }]);

  await runCypher('MATCH (store:Store) SET store.format = store.format + 1');
  await expect(openApplication()).rejects.toThrow(
    `the database has storage format ${format + 1}, and this Skillgraph supports formats up to ${format}; upgrade Skillgraph`,
  );
  await Promise.all(apps.map((app) => app.close()));
});
