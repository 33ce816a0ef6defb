/** The stable codes that callers may branch on. */
export type ErrorCode =
  | 'UNAUTHENTICATED'
  | 'FORBIDDEN'
  | 'NOT_FOUND'
  | 'BAD_INPUT'
  | 'CONFLICT'
  | 'READ_ONLY'
  | 'LIMIT_EXCEEDED'
  | 'RATE_LIMITED'
  | 'UNAVAILABLE';

/** Narrows a code. `TOKEN_REJECTED`: the server received a token, and that token is not valid. */
export type ErrorReason = 'TOKEN_REJECTED';

/**
 * An error whose message is written for the user, as `cause; hint`. Adapters return the message
 * unchanged. Any other error is logged and reported as an internal error.
 */
export class ApplicationError extends Error {
  readonly code: ErrorCode;
  override readonly name = 'ApplicationError';
  readonly reason: ErrorReason | undefined;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { reason?: ErrorReason }) {
    super(message, options);
    this.code = code;
    this.reason = options?.reason;
  }
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
