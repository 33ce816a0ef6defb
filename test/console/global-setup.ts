import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ADMIN_TOKEN, CLI_PATH, createTestClient } from '../support/test-client.ts';
import { seedConsoleTenant } from './seed.ts';

/**
 * Playwright's global setup. Starts the built server, on NEO4J_URI or else on a managed database,
 * and seeds a new tenant. Workers read the result from CONSOLE_UNDER_TEST.
 */
export default async function startConsoleServer() {
  const dataDirectory = await mkdtemp(join(tmpdir(), 'skillgraph-console-'));
  const server = spawn(
    process.execPath,
    [CLI_PATH, 'serve', '--demo', '--port', '0', '--data', dataDirectory],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
      env: {
        ...process.env,
        SKILLGRAPH_ADMIN_TOKEN: ADMIN_TOKEN,
        SKILLGRAPH_EMBEDDING_MODEL: 'off',
        SKILLGRAPH_LOG_LEVEL: 'error',
      },
    },
  );
  const exitPromise = once(server, 'exit');
  const stopServer = async () => {
    server.kill();
    await exitPromise;
    await rm(dataDirectory, { recursive: true, force: true });
  };
  try {
    const link = await readSignInLink(server.stdout);
    const { origin: url } = new URL(link);
    const tenant = `console-${Date.now()}`;
    await createTestClient({ url, tenant: 'default', token: ADMIN_TOKEN }).executeQuery(
      'mutation ($tenant: String!) { createTenant(name: $tenant) { name } }',
      { tenant },
    );
    const seededIds = await seedConsoleTenant(
      createTestClient({ url, tenant, token: ADMIN_TOKEN }),
    );
    process.env.CONSOLE_UNDER_TEST = JSON.stringify({ url, link, tenant, ...seededIds });
  } catch (error) {
    await stopServer();
    throw error;
  }
  return stopServer;
}

async function readSignInLink(output) {
  for await (const line of createInterface(output)) {
    const link = /http\S+#sign-in=\S+/.exec(line)?.[0];
    if (link) return link;
  }
  throw new Error('the server exited before it printed a sign-in link');
}
