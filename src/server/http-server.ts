import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { isIPv6 } from 'node:net';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import { sendError } from './error-response.ts';
import { type BodyLimits, DEFAULT_BODY_LIMITS, REQUEST_TIMEOUT_MS } from './limits/body-limits.ts';
import { BodyLimiter, LimitedRequest } from './limits/limited-request.ts';
import { recordRequest } from './metrics/metrics.ts';
import type { Route } from './route.ts';

const DRAIN_TIMEOUT_MS = 8_000;
const SERVER_TIMEOUTS_MS = {
  // Longer than the minute after which common load balancers drop an idle connection.
  keepAliveTimeout: 65_000,
  requestTimeout: REQUEST_TIMEOUT_MS,
};

/** The HTTP server. It listens before other services start, so a port conflict fails early. */
export class HttpServer {
  #routes: Route[] | undefined;
  readonly #bodyLimiter: BodyLimiter;
  readonly #server: Server<typeof LimitedRequest> = createServer(
    { ...SERVER_TIMEOUTS_MS, IncomingMessage: LimitedRequest },
    (request, response) => this.#handleRequest(request, response),
  );

  private constructor(bodyLimits: BodyLimits) {
    this.#bodyLimiter = new BodyLimiter(bodyLimits);
  }

  static async listen(
    host: string,
    port: number,
    bodyLimits = DEFAULT_BODY_LIMITS,
  ): Promise<HttpServer> {
    const httpServer = new HttpServer(bodyLimits);
    await once(httpServer.#server.listen(port, host), 'listening').catch((cause) => {
      const message =
        cause.code === 'EADDRINUSE'
          ? `port ${port} is in use; stop what listens on it, or choose another with --port`
          : `cannot listen on ${host}:${port} (${getErrorMessage(cause)}); check --host and --port`;
      throw new ApplicationError('UNAVAILABLE', message, { cause });
    });
    return httpServer;
  }

  /** The URL at which local clients reach the server. */
  get url(): string {
    const address = this.#server.address();
    if (!address || typeof address === 'string') throw new Error('the server is not listening');
    const host = ['0.0.0.0', '::'].includes(address.address) ? '127.0.0.1' : address.address;
    return `http://${isIPv6(host) ? `[${host}]` : host}:${address.port}`;
  }

  /** Until this is called, every request gets status 503. */
  setRoutes(routes: Route[]): void {
    this.#routes = routes;
  }

  /** Stops accepting connections, and waits up to `DRAIN_TIMEOUT_MS` for requests in flight. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    const idleCheckTimer = setInterval(() => this.#server.closeIdleConnections(), 20);
    const drainTimer = setTimeout(() => this.#server.closeAllConnections(), DRAIN_TIMEOUT_MS);
    await closed;
    clearInterval(idleCheckTimer);
    clearTimeout(drainTimer);
  }

  async #handleRequest(request: LimitedRequest, response: ServerResponse): Promise<void> {
    request.limiter = this.#bodyLimiter;
    const startedAt = performance.now();
    const path = request.url?.split('?', 1)[0] ?? '';
    const route = this.#routes?.find((candidate) =>
      typeof candidate.path === 'string' ? candidate.path === path : candidate.path.test(path),
    );
    // During shutdown, a busy connection would otherwise never be idle and be closed mid-request.
    if (!this.#server.listening) response.setHeader('connection', 'close');
    try {
      if (!this.#routes) {
        throw new ApplicationError('UNAVAILABLE', 'the server is starting; try again');
      }
      // The path is not quoted, because it can contain a secret.
      if (!route) {
        throw new ApplicationError(
          'NOT_FOUND',
          'no route matches this path; GraphQL is at /graphql',
        );
      }
      if (route.methods.includes(request.method ?? '')) await route.handle(request, response);
      else sendMethodNotAllowed(route, response);
    } catch (error) {
      const failure = request.limitFailure ?? { error };
      if (failure.status === 408 && !response.headersSent) {
        response.setHeader('connection', 'close');
      }
      sendError(response, failure.error, failure.status);
    } finally {
      request.releaseBody();
    }
    recordRequest(route?.name ?? 'none', response.statusCode, performance.now() - startedAt);
  }
}

function sendMethodNotAllowed({ methods }: Route, response: ServerResponse): void {
  response.setHeader('allow', methods.join(', '));
  const message = `the method ${response.req.method} is not allowed here; use ${methods.join(' or ')}`;
  sendError(response, new ApplicationError('BAD_INPUT', message), 405);
}
