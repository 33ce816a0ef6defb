import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ClassArchive } from '../../src/managed-neo4j/class-archive.ts';
import { ensureDistribution, NEO4J_VERSION } from '../../src/managed-neo4j/distribution.ts';
import { requireJavaRuntime } from '../../src/managed-neo4j/java-runtime.ts';
import {
  type ManagedNeo4j,
  startManagedNeo4j,
} from '../../src/managed-neo4j/start-managed-neo4j.ts';
import { parseServerConfig } from '../../src/platform/config.ts';

/**
 * Vitest's global setup. Gives the workers a real Neo4j in NEO4J_URI, NEO4J_USERNAME and
 * NEO4J_PASSWORD: the one that those variables name, else a container, else the managed database.
 */
export default async function provideDatabase() {
  const database =
    findSuppliedDatabase() ?? (await startContainer()) ?? (await startManagedDatabase());
  process.env.NEO4J_URI = database.uri;
  process.env.NEO4J_USERNAME = database.username;
  process.env.NEO4J_PASSWORD = database.password;
  return database.stop;
}

function findSuppliedDatabase() {
  const {
    NEO4J_URI: uri,
    NEO4J_USERNAME: username = 'neo4j',
    NEO4J_PASSWORD: password,
  } = process.env;
  return uri ? { uri, username, password, stop() {} } : undefined;
}

async function startContainer() {
  const { getContainerRuntimeClient } = await import('testcontainers');
  const engine = await getContainerRuntimeClient().catch(() => undefined);
  if (!engine) return undefined;

  const { Neo4jContainer } = await import('@testcontainers/neo4j');
  const container = await new Neo4jContainer(`neo4j:${NEO4J_VERSION}-community`)
    .withPassword(randomUUID())
    .withEnvironment({ NEO4J_dbms_usage__report_enabled: 'false' })
    .start();
  return {
    uri: container.getBoltUri(),
    username: container.getUsername(),
    password: container.getPassword(),
    stop: async () => void (await container.stop()),
  };
}

async function startManagedDatabase(): Promise<ManagedNeo4j> {
  const dataDirectory = await mkdtemp(join(tmpdir(), 'skillgraph-test-'));
  const database = await startManagedNeo4j({
    dataDirectory,
    onProgress: console.log,
    // The store grows throughout the run, and Neo4j would plan every statement again as it does.
    settings: { 'dbms.cypher.min_replan_interval': '1h' },
  });
  await ensureClassArchive(database, dataDirectory);
  return {
    ...database,
    stop: async () => {
      await database.stop();
      await rm(dataDirectory, { recursive: true, force: true });
    },
  };
}

/** Several tests start a database of their own, which is faster with a class archive. */
async function ensureClassArchive(database: ManagedNeo4j, dataDirectory: string) {
  const jarDirectory = await ensureDistribution(console.log);
  if (!new ClassArchive(await requireJavaRuntime(), jarDirectory, dataDirectory).isMissing) return;
  // Opening the application loads the classes that the archive should contain.
  const { Application } = await import('../../dist/server/application.js');
  const databaseConfig = { ...database, connectDeadline: Date.now() + 60_000 };
  const application = await Application.open(databaseConfig, 'unused', parseServerConfig());
  await application.close();
  await database.saveClassArchive();
}
