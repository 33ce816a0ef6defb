import { buildStorageKey } from '../../model/address.ts';
import type { CredentialValidity } from '../../model/credential-validity.ts';
import { ID_UPPER_BOUND } from '../../platform/ids.ts';
import type { QueryRunner, TenantQueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

type TokenRow = { record: string };

const CREATE_TOKEN = loadStatement('tokens/create-token');
const GET_BY_HASH = loadStatement<TokenRow>('tokens/get-by-hash');
const GET_BY_ID = loadStatement<TokenRow>('tokens/get-by-id');
const LIST_TOKENS = loadStatement<TokenRow>('tokens/list-tokens');
const LIST_BY_OWNER = loadStatement<TokenRow>('tokens/list-by-owner');
const UPDATE_TOKENS = loadStatement('tokens/update-tokens');

const MAX_ROW_LIMIT = 2 ** 31 - 1;

export async function insertToken(runner: TenantQueryRunner, token: TokenRecord): Promise<void> {
  await runner.runStatement(CREATE_TOKEN, {
    key: buildStorageKey(runner.tenant, token.hash),
    id: token.id,
    ownerId: token.holderId,
    record: JSON.stringify(token),
  });
}

export async function updateTokens(runner: QueryRunner, tokens: TokenRecord[]): Promise<void> {
  const rows = tokens.map((token) => ({ id: token.id, record: JSON.stringify(token) }));
  await runner.runStatement(UPDATE_TOKENS, { rows });
}

export async function findTokenByHash(
  runner: QueryRunner,
  tenant: string,
  hash: string,
): Promise<TokenRecord | undefined> {
  const [row] = await runner.runStatement(GET_BY_HASH, { key: buildStorageKey(tenant, hash) });
  return row && parseTokenRow(row);
}

export async function findTokenById(
  runner: QueryRunner,
  id: string,
): Promise<TokenRecord | undefined> {
  const [row] = await runner.runStatement(GET_BY_ID, { id });
  return row && parseTokenRow(row);
}

/** Lists the tokens of `ownerId`, or else of the tenant, newest first. It checks no permission. */
export async function listAllTokens(
  runner: QueryRunner,
  { ownerId, beforeId, limit }: { ownerId?: string; beforeId?: string; limit?: number } = {},
): Promise<TokenRecord[]> {
  const rows = await runner.runStatement(ownerId === undefined ? LIST_TOKENS : LIST_BY_OWNER, {
    ownerId: ownerId ?? null,
    before: beforeId ?? ID_UPPER_BOUND,
    limit: limit ?? MAX_ROW_LIMIT,
  });
  return rows.map(parseTokenRow);
}

function parseTokenRow({ record }: TokenRow): TokenRecord {
  return JSON.parse(record);
}

/** A stored token. Only the hash of its secret is stored. */
export interface TokenRecord extends CredentialValidity {
  id: string;
  hash: string;
  kind: 'agent' | 'user';
  /** The owner's node id, so that a later node at the same path does not inherit the token. */
  holderId: string;
  /** The agent's path or the user's `user_id` when the token was issued. */
  holder: string;
  label?: string;
  /** The hash of the token with which a user issued this one. Revocation cascades from it. */
  parent?: string;
  createdBy: string;
  createdAt: string;
}
