import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';

const SCOPES = ['credential', 'actor', 'tenant', 'server'] as const;
type Scope = (typeof SCOPES)[number];

export interface BodyBudgetLimits {
  /** The largest reservation of one request. It must fit in every scope. */
  maxRequestBytes: number;
  maxBytes: Record<Scope, number>;
  maxQueuedRequests: Record<Scope, number>;
  queueTimeoutMs: number;
}

interface Account {
  key: string;
  scope: Scope;
  reservedBytes: number;
  queuedCount: number;
}

interface QueuedRequest {
  accounts: Account[];
  byteCount: number;
  grant(): void;
}

export interface Reservation {
  readonly byteCount: number;
  /** Returns all but `remainingBytes` to the budget. Idempotent. */
  release(remainingBytes?: number): void;
}

/**
 * A semaphore over the bytes of request bodies in memory. A request counts in four nested scopes,
 * each smaller than the next, so no scope can use up its parent. The actor (a user or an agent) is
 * one of them because it can create more credentials: a user issues tokens, and an agent starts runs.
 */
export class BodyBudget {
  readonly limits: BodyBudgetLimits;
  readonly #accounts = new Map<string, Account>();
  readonly #queue = new Set<QueuedRequest>();

  constructor(limits: BodyBudgetLimits) {
    this.limits = limits;
  }

  /** Waits until `byteCount` fits in every scope. Requests in one scope are served in FIFO order. */
  async reserve(
    caller: Caller | undefined,
    byteCount: number,
    signal: AbortSignal,
  ): Promise<Reservation> {
    signal.throwIfAborted();
    const keys = buildAccountKeys(caller);
    const { maxQueuedRequests, queueTimeoutMs } = this.limits;
    for (const scope of SCOPES) {
      const maxCount = maxQueuedRequests[scope];
      if ((this.#accounts.get(keys[scope])?.queuedCount ?? 0) >= maxCount) {
        throw createBusyError(
          `${maxCount} requests of this ${scope} are already queued to send a body`,
        );
      }
    }

    const accounts = SCOPES.map((scope) => {
      const key = keys[scope];
      return this.#accounts.getOrInsert(key, { key, scope, reservedBytes: 0, queuedCount: 0 });
    });
    await new Promise<void>((resolve, reject) => {
      const dequeue = (): void => {
        this.#queue.delete(queuedRequest);
        for (const account of accounts) account.queuedCount--;
        clearTimeout(timer);
        signal.removeEventListener('abort', onAbort);
      };
      const cancel = (error: unknown): void => {
        dequeue();
        this.#adjustAccounts(accounts, 0);
        this.#grantQueued();
        reject(error);
      };
      const grant = (): void => {
        dequeue();
        this.#adjustAccounts(accounts, byteCount);
        resolve();
      };
      const onAbort = (): void => cancel(signal.reason);
      const timer = setTimeout(() => {
        const cause = `no memory for a body of ${byteCount} bytes became free in ${queueTimeoutMs} ms`;
        cancel(createBusyError(cause));
      }, queueTimeoutMs);
      const queuedRequest = { accounts, byteCount, grant };
      signal.addEventListener('abort', onAbort);
      for (const account of accounts) account.queuedCount++;
      this.#queue.add(queuedRequest);
      this.#grantQueued();
    });

    const reservation = {
      byteCount,
      release: (remainingBytes = 0): void => {
        if (remainingBytes >= reservation.byteCount) return;
        this.#adjustAccounts(accounts, remainingBytes - reservation.byteCount);
        reservation.byteCount = remainingBytes;
        this.#grantQueued();
      },
    };
    return reservation;
  }

  #grantQueued(): void {
    // A request that does not fit blocks later ones in its narrowest full scope, and in no other.
    const blockedAccounts = new Set<Account>();
    for (const { accounts, byteCount, grant } of this.#queue) {
      const fullAccount = accounts.find(
        (account) =>
          blockedAccounts.has(account) ||
          account.reservedBytes + byteCount > this.limits.maxBytes[account.scope],
      );
      if (fullAccount) blockedAccounts.add(fullAccount);
      else grant();
    }
  }

  /** Adds `byteDelta` to each account, and deletes those that are no longer in use. */
  #adjustAccounts(accounts: Account[], byteDelta: number): void {
    for (const account of accounts) {
      account.reservedBytes += byteDelta;
      if (account.reservedBytes === 0 && account.queuedCount === 0) {
        this.#accounts.delete(account.key);
      }
    }
  }
}

/** Requests without a caller share one credential. */
function buildAccountKeys(caller: Caller | undefined): Record<Scope, string> {
  const tenant = caller?.tenant ?? '';
  return {
    credential: `credential|${tenant}|${caller?.credentialId ?? ''}`,
    actor: `actor|${tenant}|${caller?.principal.actor ?? ''}`,
    tenant: `tenant|${tenant}`,
    server: 'server',
  };
}

function createBusyError(cause: string): ApplicationError {
  return new ApplicationError(
    'RATE_LIMITED',
    `${cause}; retry with fewer large requests at a time`,
  );
}
