import {
  Connection,
  type OperationData,
  type OperationVariables,
  SkillgraphError,
} from '../../client/connection.ts';
import type { Operations } from '../../generated/operations.ts';
import { sessionExpiredStore, tenantStore, tokenStore } from '../session/credential.ts';

export function getErrorCode(error: unknown): string | undefined {
  return error instanceof SkillgraphError ? error.code : undefined;
}

export function createConnection(token: string, tenant: string | null): Connection {
  return new Connection({ url: location.origin, token, tenant: tenant ?? undefined });
}

/** Calls `sendRequest` with the session's token, and flags the session if the token is rejected. */
async function withSessionConnection<T>(
  sendRequest: (connection: Connection) => Promise<T>,
): Promise<T> {
  const token = tokenStore.get() ?? '';
  try {
    return await sendRequest(createConnection(token, tenantStore.get()));
  } catch (cause) {
    if (getErrorCode(cause) === 'UNAUTHENTICATED' && tokenStore.get() === token)
      sessionExpiredStore.set(true);
    // fetch reports a network failure as a TypeError. The client's hint to correct the URL does
    // not apply to the console.
    if (!(cause instanceof SkillgraphError && cause.cause instanceof TypeError)) throw cause;
    const message = 'the server cannot be reached; check your connection and try again';
    throw new SkillgraphError('UNAVAILABLE', message, { cause });
  }
}

export function executeOperation<OperationText extends keyof Operations>(
  operation: OperationText,
  variables: OperationVariables<OperationText>,
): Promise<OperationData<OperationText>> {
  return withSessionConnection((connection) => connection.executeQuery(operation, variables));
}

/** Posts `body` and returns the parsed response body. Throws on an error status. */
export function postForJson<ResponseBody>(path: string, body: Blob): Promise<ResponseBody> {
  return withSessionConnection(async (connection) =>
    (await connection.fetchOrThrow(path, { method: 'POST', body })).json(),
  );
}

/** Posts `body` and returns the response, including one with an error status. */
export function postForResponse(path: string, body: Blob): Promise<Response> {
  return withSessionConnection(({ headers }) => fetch(path, { method: 'POST', headers, body }));
}
