import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Caller } from '../access/caller.ts';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import type { CredentialClaim } from '../model/credential-claim.ts';
import { type OidcSettings, secureUrlSchema } from '../platform/config.ts';
import { logger } from '../platform/logger.ts';
import type { Authenticator } from './authenticator.ts';

const COMPACT_JWS_PATTERN = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
const ALLOWED_ALGORITHMS =
  'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ');
const FETCH_TIMEOUT_MS = 3_000;
/** How long a verified JWT is cached, and so how long it outlasts the removal of its key. */
const VERIFIED_JWT_TTL_MS = 60_000;
/** The delay before the next request to an issuer that failed, so that clients cannot flood it. */
const JWKS_RETRY_DELAY_MS = 2_000;

const identitySchema = z.object({
  tenant: z.string(),
  userId: z.string().min(1).max(255),
  groups: z.union([z.string().transform((group) => [group]), z.array(z.string())]).default([]),
});

interface VerifiedJwt {
  tenant: string;
  credentialId: string;
  claim: CredentialClaim;
  expiresAt: number;
}

/** Makes `authenticator` accept the JWTs of the OIDC issuer in `settings`. */
export function registerJwtVerifier(authenticator: Authenticator, settings: OidcSettings): void {
  const issuer = new OidcIssuer(settings);
  const authenticateJwt = async (jwt: string): Promise<Caller> => {
    const { tenant, claim, credentialId, expiresAt } = await issuer.verifyJwt(jwt);
    if (expiresAt <= Date.now()) throw createInvalidJwtError('it has expired');
    return authenticator.createCaller(tenant, claim, credentialId, { expiresAt });
  };
  authenticator.registerVerifier((secret) =>
    COMPACT_JWS_PATTERN.test(secret) ? authenticateJwt(secret) : undefined,
  );
}

class OidcIssuer {
  readonly #settings: OidcSettings;
  readonly #verifiedJwts = new LRUCache<string, VerifiedJwt>({
    ttl: VERIFIED_JWT_TTL_MS,
    maxSize: 32 * 2 ** 20,
    sizeCalculation: (_, jwt) => jwt.length * 2,
  });
  #keySet: Promise<JWTVerifyGetKey> | undefined;
  #failedAt = Number.NEGATIVE_INFINITY;

  constructor(settings: OidcSettings) {
    this.#settings = settings;
  }

  async verifyJwt(jwt: string): Promise<VerifiedJwt> {
    const cachedJwt = this.#verifiedJwts.get(jwt);
    if (cachedJwt) return cachedJwt;
    const { payload } = await jwtVerify(jwt, this.#resolveSigningKey, {
      issuer: this.#settings.issuer,
      audience: this.#settings.audience,
      algorithms: ALLOWED_ALGORITHMS,
      requiredClaims: ['exp'],
    }).catch((error) => {
      throw error instanceof ApplicationError
        ? error
        : createInvalidJwtError(getErrorMessage(error));
    });
    const verifiedJwt = this.#parseIdentity(payload);
    this.#verifiedJwts.set(jwt, verifiedJwt);
    return verifiedJwt;
  }

  #parseIdentity(payload: JWTPayload): VerifiedJwt {
    const settings = this.#settings;
    const claimNamesByField = new Map([
      ['tenant', settings.tenantClaim],
      ['userId', settings.userClaim],
      ['groups', settings.groupsClaim],
    ]);
    const values = [...claimNamesByField].map(([key, claim]) => [
      key,
      claim === undefined ? settings.tenant : payload[claim],
    ]);
    const { data, error } = identitySchema.safeParse(Object.fromEntries(values));
    if (error) {
      const claim = claimNamesByField.get(String(error.issues[0]?.path[0]));
      throw createInvalidJwtError(`its "${claim}" claim is missing or malformed`);
    }
    const { tenant, userId, groups } = data;
    // Some issuers accept any email address, and report that only in this claim.
    const isUnverified = String(payload.email_verified) === 'false';
    if (isUnverified && settings.userClaim === 'email') {
      throw createInvalidJwtError('its email address is not verified');
    }
    const email = typeof payload.email === 'string' && !isUnverified ? payload.email : undefined;
    return {
      tenant,
      credentialId: `jwt:${userId}`,
      claim: { kind: 'user', user: { userId, email, groups } },
      expiresAt: (payload.exp ?? 0) * 1000,
    };
  }

  readonly #resolveSigningKey: JWTVerifyGetKey = async (header, token) => {
    if (performance.now() < this.#failedAt + JWKS_RETRY_DELAY_MS)
      throw createIssuerUnavailableError();
    this.#keySet ??= this.#createKeySet().catch((error) => {
      this.#keySet = undefined;
      throw error;
    });
    try {
      return await (await this.#keySet)(header, token);
    } catch (error) {
      // These two errors are caused by the JWT's header, and not by the issuer.
      if (error instanceof errors.JWKSNoMatchingKey) throw error;
      if (error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      this.#failedAt = performance.now();
      logger.warn({ cause: getErrorMessage(error) }, "the OIDC issuer's keys could not be read");
      throw createIssuerUnavailableError();
    }
  };

  async #createKeySet(): Promise<JWTVerifyGetKey> {
    const url = this.#settings.jwksUrl ?? (await this.#discoverJwksUrl());
    return createRemoteJWKSet(new URL(url), { timeoutDuration: FETCH_TIMEOUT_MS });
  }

  async #discoverJwksUrl(): Promise<string> {
    const issuer = this.#settings.issuer;
    const response = await fetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
      redirect: 'error',
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`GET ${response.url} returned HTTP ${response.status}`);
    const schema = z.object({ issuer: z.literal(issuer), jwks_uri: secureUrlSchema });
    const { data, error } = schema.safeParse(await response.json());
    if (error) throw new Error(`${response.url} is not valid: ${z.prettifyError(error)}`);
    return data.jwks_uri;
  }
}

function createInvalidJwtError(cause: string): ApplicationError {
  return new ApplicationError(
    'UNAUTHENTICATED',
    `the JWT is not accepted (${cause}); sign in again`,
  );
}

function createIssuerUnavailableError(): ApplicationError {
  const message = "the OIDC issuer's keys cannot be read; try again, or see the server's log";
  return new ApplicationError('UNAVAILABLE', message);
}
