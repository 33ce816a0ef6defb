import DataLoader from 'dataloader';
import { parseRunToken } from '../../authentication/run-tokens.ts';
import { parseTokenTenant } from '../../authentication/tokens.ts';
import { isTenantName } from '../../common/tenant-name.ts';
import { buildStorageKey } from '../../model/address.ts';
import { computeSha256 } from '../../platform/hash.ts';
import { type QueryRunner, withTimeout } from '../../storage/database.ts';
import {
  type CredentialLookup,
  readCredentialStates,
} from '../../storage/repositories/credential-state-repository.ts';

const READ_TIMEOUT_MS = 1_500;
/** The lookups of all requests in this interval share one statement. */
const BATCH_INTERVAL_MS = 25;

/** A secret, with the part of a request that carried it. */
export interface Credential {
  kind: 'bearer' | 'feed' | 'sign-in';
  secret: string;
}

/** Returns undefined for a credential that has no stored record. `id` is the hash of the secret. */
export function buildCredentialLookup({ kind, secret }: Credential): CredentialLookup | undefined {
  if (kind === 'sign-in') return undefined;
  const id = computeSha256(secret);
  if (kind === 'feed') return { id, feedHash: id };
  const runToken = parseRunToken(secret);
  if (runToken) return { id, ...runToken };
  const tenant = parseTokenTenant(secret);
  return tenant && isTenantName(tenant)
    ? { id, tenant, tokenKey: buildStorageKey(tenant, id) }
    : undefined;
}

/**
 * Returns a function that reads a fingerprint of a credential's record and its tenant's revision,
 * or undefined if no such credential exists. A rejected credential stays rejected for as long as its
 * fingerprint is the same. Each read starts after the call, so a new credential is always found.
 */
export function createCredentialStateReader(
  database: QueryRunner,
): (lookup: CredentialLookup) => Promise<string | undefined> {
  async function readStates(lookups: readonly CredentialLookup[]): Promise<(string | undefined)[]> {
    const lookupsByKey = new Map(lookups.map((lookup) => [buildBatchKey(lookup), lookup]));
    const credentials = [...lookupsByKey].map(([id, lookup]) => ({ ...lookup, id }));
    const rows = await withTimeout(READ_TIMEOUT_MS, readCredentialStates(database, credentials));
    const states = new Map<string, string>();
    for (const row of rows) {
      const lookup = lookupsByKey.get(row.id);
      // A run is matched by its id, which is not secret, so the token hash must be compared here.
      if (lookup?.runKey && JSON.parse(row.record).tokenHash !== lookup.id) continue;
      states.set(row.id, computeSha256(JSON.stringify(row)));
    }
    return lookups.map((lookup) => states.get(buildBatchKey(lookup)));
  }

  const loader = new DataLoader(readStates, {
    cache: false,
    batchScheduleFn: (dispatch) => setTimeout(dispatch, BATCH_INTERVAL_MS),
  });
  return (lookup) => loader.load(lookup);
}

/** One secret can be sent both as a bearer token and in a feed's URL. */
function buildBatchKey({ id, feedHash }: CredentialLookup): string {
  return feedHash ? `feed|${id}` : id;
}
