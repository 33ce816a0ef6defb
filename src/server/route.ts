import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Caller } from '../access/caller.ts';
import { ApplicationError } from '../common/errors.ts';
import { REVISION_LEASE_MS } from '../storage/revision.ts';
import type { Application } from './application.ts';
import { LimitedRequest } from './limits/limited-request.ts';

/** Fits the largest SKILL.md after JSON escaping. */
const MAX_JSON_BODY_BYTES = 4 * 2 ** 20;

/** An HTTP endpoint. An error that `handle` throws is sent as the JSON response `{errors}`. */
export interface Route {
  /** Identifies the route in logs and metrics, because a path can contain a secret. */
  name: string;
  /** The exact path, or a pattern. The first matching route handles the request. */
  path: string | RegExp;
  /** Other methods are rejected with status 405. */
  methods: string[];
  handle(request: IncomingMessage, response: ServerResponse): Promise<void> | void;
}

/** Returns the caller for the request's bearer token, and enforces its rate limit. */
export async function authenticateRequest(
  app: Application,
  request: IncomingMessage,
): Promise<Caller> {
  const caller = await resolveRequestCaller(app, request);
  app.enforceRateLimit(caller);
  requireLimitedRequest(request).caller = caller;
  return caller;
}

function resolveRequestCaller(
  app: Application,
  { headers, socket }: IncomingMessage,
): Promise<Caller> {
  const secret = /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1];
  const verify = (secretHash?: string): Promise<Caller> =>
    app.authenticator.authenticate(secret, headers['skillgraph-tenant']?.toString(), secretHash);
  // A request without a token costs nothing, and its 401 tells an MCP host to send one.
  if (secret === undefined) return verify();
  return app.authenticationLimiter.authenticate(socket, { kind: 'bearer', secret }, verify);
}

function requireLimitedRequest(request: IncomingMessage): LimitedRequest {
  if (request instanceof LimitedRequest) return request;
  throw new TypeError('request is not a LimitedRequest; serve the route through an HttpServer');
}

/** Returns the caller and the JSON body. The credential is verified before the body is read. */
export async function readAuthenticatedRequest(
  app: Application,
  request: IncomingMessage,
): Promise<{ caller: Caller; body: unknown }> {
  const arrivedAt = performance.now();
  const caller = await authenticateRequest(app, request);
  const wasComplete = request.complete;
  const body =
    request.method === 'POST' ? await readJsonBody(request, MAX_JSON_BODY_BYTES) : undefined;
  // While the request waited for its body or for memory, a revocation may have been acknowledged.
  const hasWaited = !wasComplete || requireLimitedRequest(request).hasReservation;
  const needsReauthentication = hasWaited && performance.now() - arrivedAt > REVISION_LEASE_MS;
  return {
    caller: needsReauthentication ? await resolveRequestCaller(app, request) : caller,
    body,
  };
}

/** Parses the request body as JSON. Throws if it is longer than `maxBytes`. */
export async function readJsonBody(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const bytes = await requireLimitedRequest(request).readBody(maxBytes);
  try {
    return JSON.parse(bytes.toString());
  } catch (cause) {
    throw new ApplicationError('BAD_INPUT', 'the body is not valid JSON; send one JSON object', {
      cause,
    });
  }
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = Buffer.from(JSON.stringify(value));
  response.writeHead(status, {
    'content-type': 'application/json; charset=utf-8',
    'content-length': body.length,
    'cache-control': 'no-store',
  });
  response.end(body);
}
