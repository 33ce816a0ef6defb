import { Connection, type OperationData, type OperationVariables } from '../client/connection.ts';
import { readConnectionSettings } from '../client/environment.ts';
import { ApplicationError } from '../common/errors.ts';
import type { Operations } from '../generated/operations.ts';

let selectedTenant: string | undefined;

/** Applies the global `--tenant` option, which overrides SKILLGRAPH_TENANT. */
export function selectTenant(name: string): void {
  selectedTenant = name;
}

/**
 * Connects to SKILLGRAPH_URL with SKILLGRAPH_TOKEN. The URL defaults to the local server's. If
 * neither is set and `asLocalAdmin` is true, the token defaults to that server's admin token.
 */
export async function connectToServer({ asLocalAdmin = true } = {}): Promise<Connection> {
  const { url, token, tenant: defaultTenant } = readConnectionSettings();
  const tenant = selectedTenant ?? defaultTenant;
  if (url && token) return new Connection({ url, token, tenant });
  if (!token && (url || !asLocalAdmin)) {
    const hint = 'set it to a token from "skillgraph token create"';
    throw new ApplicationError('UNAUTHENTICATED', `SKILLGRAPH_TOKEN is not set; ${hint}`);
  }
  const { requireLocalServer } = await import('./serve/local-server-registry.ts');
  const localServer = requireLocalServer();
  return new Connection({ url: localServer.url, token: token || localServer.token, tenant });
}

/** Connects and executes one GraphQL operation, for a command that sends a single request. */
export async function queryServer<Text extends keyof Operations>(
  query: Text,
  variables?: OperationVariables<Text>,
): Promise<OperationData<Text>> {
  return (await connectToServer()).executeQuery(query, variables);
}
