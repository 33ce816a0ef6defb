import { afterAll, beforeAll } from 'vitest';
import { parseServerConfig } from '../../src/platform/config.ts';
import { Application } from '../../src/server/application.ts';
import { createRoutes } from '../../src/server/create-routes.ts';
import { HttpServer } from '../../src/server/http-server.ts';
import { allocateTenantName, getTestDatabaseConfig } from './tenants.ts';
import { ADMIN_TOKEN, createTestClient } from './test-client.ts';

export { ADMIN_TOKEN, CLI_PATH as CLI, createTestClient as actor, runCli } from './test-client.ts';
export { getTestDatabaseConfig as testDatabase };

/** Starts a server in this process. `createTenant()` returns the admin client of an empty tenant. */
export async function startServer({ database = getTestDatabaseConfig() } = {}) {
  const httpServer = await HttpServer.listen('127.0.0.1', 0);
  const app = await Application.open(database, ADMIN_TOKEN, parseServerConfig());
  httpServer.setRoutes(await createRoutes(app));
  app.start();
  const { url } = httpServer;
  return {
    app,
    url,
    async createTenant(requestedName) {
      const name = requestedName ?? (await allocateTenantName(app.database));
      await app.createTenant(name);
      return createTestClient({ app, url, tenant: name, token: ADMIN_TOKEN });
    },
    async stop() {
      await httpServer.close();
      await app.close();
    },
  };
}

/** One server for all the tests of a file. */
export function useServer() {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startServer()));
  afterAll(() => server.stop?.());
  return server;
}
