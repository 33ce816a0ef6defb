import type { ServerResponse } from 'node:http';
import { ApplicationError, type ErrorCode, type ErrorReason } from '../common/errors.ts';
import { logger } from '../platform/logger.ts';
import { recordError } from './metrics/metrics.ts';
import { sendJson } from './route.ts';

const HTTP_STATUS_BY_ERROR_CODE: Record<ErrorCode, number> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  BAD_INPUT: 400,
  CONFLICT: 409,
  READ_ONLY: 409,
  LIMIT_EXCEEDED: 413,
  RATE_LIMITED: 429,
  UNAVAILABLE: 503,
};

export interface ClientErrorBody {
  message: string;
  extensions: { code: ErrorCode | 'INTERNAL'; reason?: ErrorReason };
}

/**
 * Returns the error to send to the client, and counts it. Any error other than an
 * `ApplicationError` is logged, and its message is not disclosed.
 */
export function formatClientError(error: unknown): ClientErrorBody {
  recordError(error instanceof ApplicationError ? error.code : 'INTERNAL');
  if (error instanceof ApplicationError) {
    const { message, code, reason } = error;
    return { message, extensions: reason ? { code, reason } : { code } };
  }
  logger.error({ stack: error instanceof Error ? error.stack : String(error) }, 'a request failed');
  const message = 'the server failed to handle the request; its log has the cause';
  return { message, extensions: { code: 'INTERNAL' } };
}

/** Sends an error response, or destroys the response if its headers were already sent. */
export function sendError(response: ServerResponse, error: unknown, status?: number): void {
  const clientError = formatClientError(error);
  if (response.headersSent) {
    response.destroy();
    return;
  }
  const { code } = clientError.extensions;
  if (code === 'UNAUTHENTICATED') response.setHeader('www-authenticate', 'Bearer');
  if (code === 'RATE_LIMITED' || code === 'UNAVAILABLE') response.setHeader('retry-after', '1');
  // Discards the rest of the body, so that the client can finish sending and read the response.
  response.req.resume();
  sendJson(response, status ?? (code === 'INTERNAL' ? 500 : HTTP_STATUS_BY_ERROR_CODE[code]), {
    errors: [clientError],
  });
}
