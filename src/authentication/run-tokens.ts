import { randomBytes } from 'node:crypto';
import type { Caller } from '../access/caller.ts';
import { createUnauthenticatedError } from '../access/principal.ts';
import { createBatcher } from '../common/batcher.ts';
import { buildStorageKey } from '../model/address.ts';
import { computeSha256 } from '../platform/hash.ts';
import type { Database } from '../storage/database.ts';
import { readRunStates } from '../storage/repositories/active-run-repository.ts';
import type { Authenticator, CredentialVerifier } from './authenticator.ts';

const RUN_TOKEN_PATTERN = /^sgr_([a-z0-9-]{1,63})_([0-9a-f]{24})_/;

/** The secret contains `runId`, so that one lookup finds both the hash and the run's state. */
export function createRunToken(tenant: string, runId: string): string {
  return `sgr_${tenant}_${runId}_${randomBytes(32).toString('base64url')}`;
}

/** Returns the tenant and the run's storage key, or undefined if `secret` is not a run token. */
export function parseRunToken(secret: string): { tenant: string; runKey: string } | undefined {
  const [, tenant, runId] = RUN_TOKEN_PATTERN.exec(secret) ?? [];
  return tenant && runId ? { tenant, runKey: buildStorageKey(tenant, runId) } : undefined;
}

export function createRunTokenVerifier(
  database: Database,
  authenticator: Authenticator,
): CredentialVerifier {
  const readStates = createBatcher((keys: string[]) => readRunStates(database, keys));

  async function verifyRunToken(secret: string, tenant: string, key: string): Promise<Caller> {
    const state = (await readStates(key)).get(key);
    if (state?.record.tokenHash !== computeSha256(secret)) throw createUnauthenticatedError();
    const { isFinished, isSuspended, ...run } = state;
    const { expiresAt } = run.record;
    if (isFinished) throw createUnauthenticatedError('this run has ended; start a new one');
    if (Date.parse(expiresAt) <= Date.now()) {
      throw createUnauthenticatedError(`this run's token expired at ${expiresAt}; start a new run`);
    }
    if (isSuspended) throw createUnauthenticatedError();
    return authenticator.createRunCaller({ tenant, ...run });
  }

  return (secret) => {
    const runToken = parseRunToken(secret);
    return runToken && verifyRunToken(secret, runToken.tenant, runToken.runKey);
  };
}
