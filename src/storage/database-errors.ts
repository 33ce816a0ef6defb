import { Neo4jError } from 'neo4j-driver';
import { ApplicationError } from '../common/errors.ts';
import { logger } from '../platform/logger.ts';

/** Whether `error` is a lock or schema conflict, after which the statement can be retried. */
export function isContentionError(error: unknown): boolean {
  return (
    error instanceof Neo4jError &&
    /Deadlock|Outdated|AlreadyExists|ConstraintsChanged/.test(error.code)
  );
}

export function createDatabaseUnavailableError(summary: string, cause: unknown): ApplicationError {
  const message = `${summary}; retry when GET /readyz returns 200`;
  return new ApplicationError('UNAVAILABLE', message, { cause });
}

/**
 * Converts a driver error to an `ApplicationError`. An error in a statement is returned unchanged.
 */
export function translateDatabaseError(error: unknown): unknown {
  if (!(error instanceof Neo4jError)) return error;
  if (error.code.includes('TransactionTimedOut')) {
    const message = 'the transaction timeout was reached; split the request into smaller ones';
    return new ApplicationError('LIMIT_EXCEEDED', message, { cause: error });
  }
  if (/^Neo\.ClientError\.(Statement|Schema|Procedure)/.test(error.code)) return error;
  if (/^Neo\.DatabaseError|ReadOnly|OutOfMemory/.test(error.code)) {
    logger.error({ code: error.code }, 'the database could not complete a transaction');
    const message =
      'the database could not complete the transaction; check its free disk space and memory';
    return new ApplicationError('UNAVAILABLE', message, { cause: error });
  }
  return createDatabaseUnavailableError('Neo4j is unavailable', error);
}
