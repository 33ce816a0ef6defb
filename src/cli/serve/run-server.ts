import { once } from 'node:events';
import { startManagedNeo4j } from '../../managed-neo4j/start-managed-neo4j.ts';
import { parseServerConfig } from '../../platform/config.ts';
import { logger } from '../../platform/logger.ts';
import { HttpServer } from '../../server/http-server.ts';
import type { DatabaseConfig } from '../../storage/database.ts';
import { loadOrCreateAdminToken } from './admin-token.ts';
import { registerLocalServer } from './local-server-registry.ts';

const EXIT_DELAY_MS = 100;
const CONNECT_TIMEOUT_MS = 60_000;

export interface ServeOptions {
  port: number;
  host: string;
  data: string;
  demo?: boolean;
}

/** Runs the server until a termination signal. Stops every started service, also after an error. */
export async function runServer(options: ServeOptions): Promise<void> {
  const shutdownController = new AbortController();
  for (const signalName of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signalName, () => shutdownController.abort());
  }
  const { signal } = shutdownController;
  const httpServer = await HttpServer.listen(options.host, options.port);
  await using services = new AsyncDisposableStack();
  // Runs last. A socket to a stalled database must not keep the process alive.
  services.defer(() => void setTimeout(() => process.exit(), EXIT_DELAY_MS).unref());
  try {
    await startServices(options, httpServer, services, signal);
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    // Requests in flight need the services, so the HTTP server closes first.
    await httpServer.close();
  }
}

async function startServices(
  { data, demo }: ServeOptions,
  httpServer: HttpServer,
  services: AsyncDisposableStack,
  signal: AbortSignal,
): Promise<void> {
  const config = parseServerConfig();
  logger.level = config.logLevel;
  const token = loadOrCreateAdminToken(data, config.adminToken);
  // The server's modules load while the JVM starts. A rejection is rethrown by the `await` below.
  const pendingModules = Promise.all([
    import('../../server/application.ts'),
    import('../../server/create-routes.ts'),
    import('./startup-banner.ts'),
  ]);
  pendingModules.catch(() => {});
  const databaseConfig = config.externalDatabase ?? (await startDatabase(data, services, signal));
  const [{ Application }, { createRoutes }, { formatStartupBanner }] = await pendingModules;
  signal.throwIfAborted();
  const abortPromise = once(signal, 'abort').then(() => Promise.reject(signal.reason));
  const application = await Promise.race([
    Application.open(databaseConfig, token.secret, config),
    abortPromise,
  ]);
  services.defer(() => application.close());
  const { url } = httpServer;
  const banner = await formatStartupBanner(application, { url, token, demo });
  const routes = await createRoutes(application);
  try {
    services.use(registerLocalServer({ url, token: token.secret, cwd: process.cwd() }));
  } catch (error) {
    logger.warn(
      { error },
      'commands cannot find this server; set SKILLGRAPH_URL and SKILLGRAPH_TOKEN',
    );
  }
  httpServer.setRoutes(routes);
  application.start();
  console.log(banner);
}

async function startDatabase(
  dataDirectory: string,
  services: AsyncDisposableStack,
  signal: AbortSignal,
): Promise<DatabaseConfig> {
  const managedNeo4j = await startManagedNeo4j({
    dataDirectory,
    onProgress: console.error,
    signal,
  });
  services.defer(managedNeo4j.stop);
  return { ...managedNeo4j, connectDeadline: Date.now() + CONNECT_TIMEOUT_MS };
}
