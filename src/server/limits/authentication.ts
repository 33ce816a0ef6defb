import { LRUCache } from 'lru-cache';
import { ApplicationError } from '../../common/errors.ts';
import { computeSha256 } from '../../platform/hash.ts';
import type { QueryRunner } from '../../storage/database.ts';
import {
  buildCredentialLookup,
  type Credential,
  createCredentialStateReader,
} from './credential-state.ts';
import { TokenBucket } from './token-bucket.ts';

const ADDRESS_FAILURE_LIMIT = { burst: 100, perSecond: 1 };
/** Bounds a flood from many addresses, such as those of one IPv6 network. */
const SERVER_FAILURE_LIMIT = { burst: 500, perSecond: 10 };

const MAX_CACHE_ENTRIES = 50_000;
/** How long a JWT's rejection is reused. It has no stored record that could show a change. */
const JWT_REJECTION_TTL_MS = 1_000;

interface Attempt {
  /** The fingerprint of the credential's stored state before the attempt. */
  state: string;
  /** Resolves to the error if the credential was rejected. */
  rejection: Promise<ApplicationError | undefined>;
}

/**
 * Limits failed authentication by client address, without ever rejecting a valid credential.
 *
 * A credential that was accepted before is not limited. Any other takes a token from its address's
 * bucket, and returns it unless it is rejected. With the bucket empty, the address is throttled: its
 * credentials are first looked up in one shared batch, and only those that exist are verified.
 */
export class AuthenticationLimiter {
  readonly #adminKey: string;
  readonly #readState: ReturnType<typeof createCredentialStateReader>;
  readonly #acceptedKeys = new LRUCache<string, true>({ max: MAX_CACHE_ENTRIES });
  readonly #throttledAttempts = new LRUCache<string, Attempt>({ max: MAX_CACHE_ENTRIES });
  readonly #addressBuckets = new LRUCache<string, TokenBucket>({ max: MAX_CACHE_ENTRIES });
  readonly #serverBucket = createBucket(SERVER_FAILURE_LIMIT);

  constructor(database: QueryRunner, adminToken: string) {
    this.#adminKey = buildCacheKey('bearer', computeSha256(adminToken));
    this.#readState = createCredentialStateReader(database);
  }

  /** Returns the result of `verifyCredential`, which throws if `credential` is not valid. */
  async authenticate<T>(
    connection: { remoteAddress?: string },
    credential: Credential,
    verifyCredential: (secretHash: string) => Promise<T>,
  ): Promise<T> {
    const secretHash = computeSha256(credential.secret);
    const key = buildCacheKey(credential.kind, secretHash);
    const verify = (): Promise<T> => verifyCredential(secretHash);
    if (key === this.#adminKey) return verify();
    const wasAccepted = this.#acceptedKeys.get(key);
    const address = wasAccepted ? '' : (connection.remoteAddress ?? '');
    const refundTokens = wasAccepted ? undefined : this.#takeTokens(address);
    try {
      const result = await (wasAccepted || refundTokens
        ? verify()
        : this.#verifyThrottled(address, credential, key, verify));
      if (!wasAccepted) this.#acceptedKeys.set(key, true);
      refundTokens?.();
      return result;
    } catch (error) {
      if (isRejection(credential, error)) this.#acceptedKeys.delete(key);
      else refundTokens?.();
      throw error;
    }
  }

  /** Tokens are taken before the attempt, so that concurrent attempts cannot exceed the limit. */
  #takeTokens(address: string): (() => void) | undefined {
    const addressBucket = this.#addressBuckets.get(address) ?? createBucket(ADDRESS_FAILURE_LIMIT);
    this.#addressBuckets.set(address, addressBucket);
    const nowMs = performance.now();
    if (!addressBucket.takeToken(nowMs)) return undefined;
    if (!this.#serverBucket.takeToken(nowMs)) {
      addressBucket.refundToken();
      return undefined;
    }
    return () => {
      addressBucket.refundToken();
      this.#serverBucket.refundToken();
    };
  }

  async #verifyThrottled<T>(
    address: string,
    credential: Credential,
    key: string,
    verify: () => Promise<T>,
  ): Promise<T> {
    const lookup = buildCredentialLookup(credential);
    const isJwt = credential.kind === 'bearer' && credential.secret.startsWith('eyJ');
    if (!lookup && !isJwt) {
      // Verifying these needs no database.
      return verify().catch((error) => {
        throw isRejection(credential, error) ? createThrottledError(address) : error;
      });
    }

    const state = lookup
      ? await this.#readState(lookup)
      : String(Math.floor(performance.now() / JWT_REJECTION_TTL_MS));
    if (state === undefined) throw createThrottledError(address);

    const previousAttempt = this.#throttledAttempts.get(key);
    if (previousAttempt?.state === state) {
      const rejection = await previousAttempt.rejection;
      // With the stored state unchanged the rejection is still valid, so a client may act on it.
      if (rejection) throw lookup ? rejection : createThrottledError(address);
    }
    const result = verify();
    const rejection = result.then(
      () => undefined,
      (error) => (isRejection(credential, error) ? error : undefined),
    );
    this.#throttledAttempts.set(key, { state, rejection });
    return result;
  }
}

function createBucket({ burst, perSecond }: typeof ADDRESS_FAILURE_LIMIT): TokenBucket {
  return new TokenBucket(burst, perSecond, performance.now());
}

function buildCacheKey(kind: Credential['kind'], secretHash: string): string {
  return `${kind}|${secretHash}`;
}

/** A feed that is not valid is reported as not found. */
function isRejection({ kind }: Credential, error: unknown): error is ApplicationError {
  const rejectionCode = kind === 'feed' ? 'NOT_FOUND' : 'UNAUTHENTICATED';
  return error instanceof ApplicationError && error.code === rejectionCode;
}

function createThrottledError(address: string): ApplicationError {
  const cause = `the credential is not accepted, and the address ${address} is over the limit on failed authentication`;
  return new ApplicationError('RATE_LIMITED', `${cause}; send a valid credential`);
}
