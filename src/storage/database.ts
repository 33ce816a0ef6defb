import neo4j, { type Driver, Neo4jError, type QueryResult, type Session } from 'neo4j-driver';
import pRetry, { type Options as RetryOptions } from 'p-retry';
import { ApplicationError } from '../common/errors.ts';
import { withTimeout as withTimeoutFallback } from '../common/timeout.ts';
import {
  createDatabaseUnavailableError,
  isContentionError,
  translateDatabaseError,
} from './database-errors.ts';
import { loadStatement, type Statement } from './statement.ts';

export interface DatabaseConfig {
  uri: string;
  username: string;
  password: string;
  database?: string;
  /** Connecting is retried until this time, in epoch milliseconds, since Neo4j starts slowly. */
  connectDeadline?: number;
}

export type { Statement };

export type StatementParameters = Record<string, unknown>;

/** The database, or a transaction in it. */
export interface QueryRunner {
  runStatement<Row>(statement: Statement<Row>, parameters?: StatementParameters): Promise<Row[]>;
}

export interface TenantQueryRunner extends QueryRunner {
  readonly tenant: string;
}

export const PING_DATABASE = loadStatement('store/ping-database');

const CONNECT_TIMEOUT_MS = 8_000;
const STATEMENT_TIMEOUT_MS = 30_000;
const TRANSACTION_TIMEOUT_MS = 120_000;
/** A stalled database cannot enforce its timeout, so the client times out this much later. */
const TIMEOUT_GRACE_MS = 2_000;
const CONNECT_RETRY_DELAY_MS = 200;
const CONTENTION_RETRY_OPTIONS: RetryOptions = {
  retries: 5,
  minTimeout: 7,
  randomize: true,
  shouldRetry: ({ error }) => isContentionError(error),
};

/**
 * The connection to Neo4j. All sessions are write sessions, so a cluster routes them to its leader.
 */
export class Database implements QueryRunner {
  readonly #driver: Driver;
  readonly #databaseName: string;

  private constructor({ uri, username, password, database }: DatabaseConfig) {
    this.#databaseName = database ?? 'neo4j';
    this.#driver = neo4j.driver(uri, neo4j.auth.basic(username, password), {
      disableLosslessIntegers: true,
      telemetryDisabled: true,
      notificationFilter: { minimumSeverityLevel: 'OFF' },
      connectionTimeout: 3_000,
      connectionAcquisitionTimeout: 10_000,
      maxConnectionPoolSize: 128,
    });
  }

  /** Connects, or throws `UNAVAILABLE` with a message that names the setting to correct. */
  static async connect(config: DatabaseConfig): Promise<Database> {
    try {
      return await pRetry(() => Database.#connectOnce(config), {
        retries: Number.POSITIVE_INFINITY,
        factor: 1,
        minTimeout: CONNECT_RETRY_DELAY_MS,
        shouldRetry: () => Date.now() < (config.connectDeadline ?? 0),
      });
    } catch (cause) {
      throw new ApplicationError('UNAVAILABLE', formatConnectionError(config, cause), { cause });
    }
  }

  static async #connectOnce(config: DatabaseConfig): Promise<Database> {
    const database = new Database(config);
    try {
      // Only a statement verifies that the named database exists.
      const session = database.#openSession();
      await withTimeout(CONNECT_TIMEOUT_MS, session.run(PING_DATABASE.text), PING_DATABASE.name);
      await session.close();
      return database;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  /** Runs `statement` in an auto-commit transaction, and retries it after contention. */
  async runStatement<Row>(
    statement: Statement<Row>,
    parameters: StatementParameters = {},
    timeoutMs = STATEMENT_TIMEOUT_MS,
  ): Promise<Row[]> {
    const runAttempt = (): Promise<Row[]> => {
      const session = this.#openSession();
      const result = runWithoutStackTraces(() =>
        session.run(statement.text, parameters, { timeout: timeoutMs }),
      );
      const closedResult = Promise.resolve(result).finally(() => session.close());
      return readResultRows(statement, closedResult, timeoutMs);
    };
    try {
      return await pRetry(runAttempt, CONTENTION_RETRY_OPTIONS);
    } catch (error) {
      throw translateDatabaseError(error);
    }
  }

  /** Runs `work` in a transaction that commits if `work` resolves. It does not retry. */
  async runTransaction<T>(work: (transaction: QueryRunner) => Promise<T>): Promise<T> {
    const session = this.#openSession();
    try {
      const transaction = session.beginTransaction({ timeout: TRANSACTION_TIMEOUT_MS });
      const result = await work({
        runStatement: (statement, parameters) =>
          readResultRows(
            statement,
            transaction.run(statement.text, parameters),
            TRANSACTION_TIMEOUT_MS,
          ),
      });
      await withTimeout(STATEMENT_TIMEOUT_MS, transaction.commit(), 'COMMIT');
      return result;
    } catch (error) {
      throw translateDatabaseError(error);
    } finally {
      await withTimeout(TIMEOUT_GRACE_MS, session.close()).catch(() => {});
    }
  }

  close(): Promise<void> {
    return withTimeout(TIMEOUT_GRACE_MS, this.#driver.close()).catch(() => {});
  }

  #openSession(): Session {
    return this.#driver.session({ database: this.#databaseName, fetchSize: -1 });
  }
}

async function readResultRows<Row>(
  statement: Statement<Row>,
  result: PromiseLike<QueryResult>,
  timeoutMs: number,
): Promise<Row[]> {
  const { records } = await withTimeout(timeoutMs + TIMEOUT_GRACE_MS, result, statement.name);
  return records.map((record) => record.toObject() as Row);
}

/** Rejects with `UNAVAILABLE` unless `result` settles within `timeoutMs`. */
export function withTimeout<T>(
  timeoutMs: number,
  result: PromiseLike<T>,
  statementName?: string,
): Promise<T> {
  return withTimeoutFallback(result, timeoutMs, () => {
    const subject = statementName ? `statement "${statementName}"` : 'a statement';
    throw createDatabaseUnavailableError(
      `Neo4j query timed out after ${timeoutMs} ms`,
      `${subject} exceeded timeoutMs=${timeoutMs}`,
    );
  });
}

function formatConnectionError(
  { uri, username, database }: DatabaseConfig,
  cause: unknown,
): string {
  const code = cause instanceof Neo4jError ? cause.code : '';
  const redactedUri = uri.replace(/\/\/.*@/, '//');
  if (code.includes('.Security.')) {
    return `Neo4j at ${redactedUri} rejected the password of "${username}"; check NEO4J_USERNAME and NEO4J_PASSWORD`;
  }
  if (code.includes('DatabaseNotFound')) {
    return `Neo4j at ${redactedUri} has no database "${database}"; check NEO4J_DATABASE`;
  }
  return `cannot reach Neo4j at ${redactedUri}; start it, correct NEO4J_URI (such as bolt://localhost:7687), or unset it to use a managed database`;
}

/**
 * The driver formats a stack trace for every statement in case it fails. For the revision reads of
 * a busy server, that is several percent of its CPU time.
 */
function runWithoutStackTraces<T>(action: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
