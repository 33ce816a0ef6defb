import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import getPort from 'get-port';
import neo4j from 'neo4j-driver';
import { createTemporaryDirectory, registerCleanup } from './cleanup.mjs';
import { startProcess } from './process.mjs';
import { logProgress } from './report.mjs';

/** Returns the path of the built command line in the checkout at `checkoutDirectory`. */
export const getCliPath = (checkoutDirectory) => resolve(checkoutDirectory, 'dist/cli/main.js');

export const CLI_PATH = getCliPath(join(import.meta.dirname, '../..'));

const ADMIN_TOKEN = `bench-${randomBytes(24).toString('hex')}`;

/** A GraphQL response with `errors`. `code` is that of the first error. */
class GraphqlResponseError extends Error {
  constructor(status, errors) {
    super(`${status}: ${errors.map((error) => error.message).join('; ')}`);
    this.code = errors[0].extensions?.code;
  }
}

/** Starts a managed database that servers can share, and returns `{ env, dataDirectory, stop() }`. */
export async function startDatabase(dataDirectory = createTemporaryDirectory()) {
  const { startManagedNeo4j } = await import('../../dist/managed-neo4j/start-managed-neo4j.js');
  const { uri, username, password, stop } = await startManagedNeo4j({
    dataDirectory,
    onProgress: logProgress,
  });
  registerCleanup(stop);
  const env = { NEO4J_URI: uri, NEO4J_USERNAME: username, NEO4J_PASSWORD: password };
  return { env, dataDirectory, stop };
}

/** Returns the connection variables of the managed database that runs on `dataDirectory`. */
export function readDatabaseEnv(dataDirectory) {
  const readText = (file) => readFileSync(join(dataDirectory, 'neo4j', file), 'utf8').trim();
  const [, address] = readText('conf/neo4j.conf').match(/bolt\.listen_address=(.+)/);
  return {
    NEO4J_URI: `bolt://${address}`,
    NEO4J_USERNAME: 'neo4j',
    NEO4J_PASSWORD: readText('password'),
  };
}

/** Creates a Neo4j driver that `runCleanups` closes. */
export function createDriver({ NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD }, config) {
  const driver = neo4j.driver(NEO4J_URI, neo4j.auth.basic(NEO4J_USERNAME, NEO4J_PASSWORD), config);
  registerCleanup(() => driver.close());
  return driver;
}

/** Creates a function that runs a statement on the database of `env` and returns its rows. */
export function createCypherRunner(env) {
  const driver = createDriver(env, { disableLosslessIntegers: true });
  return async (statement, parameters) => {
    const { records } = await driver.executeQuery(statement, parameters, {
      database: env.NEO4J_DATABASE,
    });
    return records.map((record) => record.toObject());
  };
}

/**
 * Runs `skillgraph serve` from `cliPath` without a rate limit. The server uses NEO4J_URI if `env` or
 * this process sets it, and otherwise a managed database in `dataDirectory`. bench/README.md
 * describes the result.
 */
export async function startServer({
  dataDirectory = createTemporaryDirectory(),
  port,
  args = [],
  env,
  cliPath = CLI_PATH,
} = {}) {
  port ??= await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const serverProcess = await startProcess({
    args: [cliPath, 'serve', '--port', String(port), '--data', dataDirectory, ...args],
    env: {
      SKILLGRAPH_ADMIN_TOKEN: ADMIN_TOKEN,
      SKILLGRAPH_RATE_LIMIT: '0',
      // The server registers itself here, where the user's own commands do not discover it.
      XDG_DATA_HOME: createTemporaryDirectory(),
      ...env,
    },
    readyUrl: `${url}/readyz`,
  });
  const client = createClient(url, cliPath);
  return { ...serverProcess, ...client, url, port, dataDirectory, adminToken: ADMIN_TOKEN };
}

function createClient(url, cliPath) {
  function buildRequest(query, variables, { token = ADMIN_TOKEN, tenant } = {}) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
    if (tenant) headers['skillgraph-tenant'] = tenant;
    const body = JSON.stringify({ query, variables });
    return { url: `${url}/graphql`, method: 'POST', headers, body };
  }

  async function executeQuery(query, variables, caller) {
    const { url: endpoint, ...init } = buildRequest(query, variables, caller);
    const response = await fetch(endpoint, init);
    const { data, errors } = await response.json();
    if (errors) throw new GraphqlResponseError(response.status, errors);
    return data;
  }

  async function runCli(args, { token = ADMIN_TOKEN, env } = {}) {
    const { stdout } = await promisify(execFile)(process.execPath, [cliPath, ...args], {
      env: { ...process.env, SKILLGRAPH_URL: url, SKILLGRAPH_TOKEN: token, ...env },
      maxBuffer: 2 ** 30,
    });
    return stdout;
  }

  return { buildRequest, executeQuery, runCli };
}
