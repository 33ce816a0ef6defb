import { randomBytes } from 'node:crypto';
import { createForbiddenError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import { buildPage, type Page } from '../common/page.ts';
import { type Address, buildAlias, formatDisplayAddress } from '../model/address.ts';
import { isPermanentlyInvalid } from '../model/credential-validity.ts';
import { AGENT } from '../model/node.ts';
import { computeSha256 } from '../platform/hash.ts';
import { createSortableId } from '../platform/ids.ts';
import type { TokenRecord } from '../storage/repositories/token-repository.ts';
import {
  findTokenById,
  insertToken,
  listAllTokens,
  updateTokens,
} from '../storage/repositories/token-repository.ts';
import { type ExpiryInput, parseExpiry } from './expiry.ts';
import { validateLabel } from './label.ts';

/** Applies to users who issue their own tokens, because each token has a separate rate limit. */
const MAX_ACTIVE_TOKENS_PER_USER = 50;

interface TokenOwner {
  agent?: Address;
  /** A `user_id`. */
  user?: string;
}

interface TokenRequest extends TokenOwner, ExpiryInput {
  label?: string;
}

export type NewToken = TokenRecord & { secret: string };

/** The secret contains its tenant, so that one revision check also covers the token's lookup. */
export function parseTokenTenant(secret: string): string | undefined {
  return /^sg_([a-z0-9-]+)_/.exec(secret)?.[1];
}

/**
 * Issues a token. The returned `secret` is not stored. A token that users issue for themselves
 * expires no later than the issuing credential, so that a stolen credential cannot be extended.
 */
export async function createToken(caller: Caller, request: TokenRequest): Promise<NewToken> {
  const { agent, user, label } = request;
  if ((agent === undefined) === (user === undefined)) {
    throw new ApplicationError(
      'BAD_INPUT',
      'a token belongs to either "agent" or "user"; name exactly one',
    );
  }
  validateLabel(label);
  const requestedExpiry = parseExpiry(request);
  return caller.runWrite(async (writer) => {
    const { principal, tenant } = writer;
    const { isAdmin } = principal;
    const ownerId = await (isAdmin
      ? requireOwnerId(writer, request)
      : requireCallerOwnerId(writer, request));
    const expiry = isAdmin ? requestedExpiry : Math.min(requestedExpiry, caller.expiresAt);
    const secret = `sg_${tenant}_${randomBytes(32).toString('base64url')}`;
    const token: TokenRecord = {
      id: createSortableId(),
      hash: computeSha256(secret),
      kind: agent === undefined ? 'user' : 'agent',
      holderId: ownerId,
      holder: agent === undefined ? (user ?? '') : formatDisplayAddress(agent),
      label,
      parent: isAdmin ? undefined : principal.claim.token,
      createdBy: principal.actor,
      createdAt: new Date().toISOString(),
      expiresAt: Number.isFinite(expiry) ? new Date(expiry).toISOString() : undefined,
    };
    await insertToken(writer, token);
    await writer.appendAuditEvents([
      { action: 'token.create', detail: formatTokenAuditDetail(token) },
    ]);
    return { ...token, secret };
  });
}

/**
 * Revokes a token and the tokens derived from it. An admin may revoke any token, and a user only
 * their own. It is idempotent.
 */
export function revokeToken(caller: Caller, id: string): Promise<TokenRecord> {
  return caller.runWrite(
    async (writer) => {
      const token = await findTokenById(writer, id);
      if (!token || !(writer.principal.isAdmin || token.holderId === writer.principal.userNodeId)) {
        const message = `there is no token with the id ${JSON.stringify(id.slice(0, 80))}; see "skillgraph token list"`;
        throw new ApplicationError('NOT_FOUND', message);
      }
      if (token.revokedAt) return token;

      const tokensToRevoke = new Set([token]);
      const ownerTokens =
        token.kind === 'user' ? await listActiveTokens(writer, token.holderId) : [];
      for (const { hash } of tokensToRevoke) {
        for (const candidate of ownerTokens)
          if (candidate.parent === hash) tokensToRevoke.add(candidate);
      }
      const revokedAt = new Date().toISOString();
      const revokedTokens = [...tokensToRevoke].map((record) => ({ ...record, revokedAt }));
      await saveTokens(writer, revokedTokens);
      await writer.appendAuditEvents(
        revokedTokens.map((revokedToken) => ({
          action: 'token.revoke',
          detail: formatTokenAuditDetail(revokedToken),
        })),
      );
      return { ...token, revokedAt };
    },
    { isRevocation: true },
  );
}

/** Replaces stored tokens, and invalidates the principals that are cached for them. */
export async function saveTokens(writer: Writer, tokens: TokenRecord[]): Promise<void> {
  await updateTokens(writer, tokens);
  for (const { hash } of tokens) writer.invalidateKey(buildAlias('token', hash));
}

/** Lists tokens, newest first: the tenant's for an admin, and otherwise the caller's own. */
export async function listTokens(
  caller: Caller,
  { agent, user, first, after }: TokenOwner & { first: number; after?: string },
): Promise<Page<TokenRecord>> {
  const { isAdmin, userId, userNodeId } = caller.principal;
  const readPage = async (ownerId?: string): Promise<Page<TokenRecord>> => {
    const tokens = await listAllTokens(caller, { ownerId, beforeId: after, limit: first + 1 });
    return buildPage(tokens, first, ({ id }) => id);
  };
  const ownerAddress = agent ?? (user === undefined ? undefined : buildAlias('user', user));
  if (isAdmin && !ownerAddress) return readPage();

  const isSelf = agent === undefined && (user ?? userId) === userId;
  const callerNodeId = isSelf ? userNodeId : undefined;
  const ownerId =
    isAdmin && ownerAddress ? (await caller.findNode(ownerAddress))?.id : callerNodeId;
  return ownerId
    ? readPage(ownerId)
    : { nodes: [], pageInfo: { hasNextPage: false, endCursor: null } };
}

async function requireOwnerId(writer: Writer, { agent, user = '' }: TokenOwner): Promise<string> {
  if (agent) return (await writer.requireNode(agent, { nodeType: AGENT, noun: 'agent' })).id;
  const [node] = await writer.lookUpNodes(buildAlias('user', user));
  if (node) return node.id;
  const message = `there is no user ${JSON.stringify(user)}; create one with "skillgraph user create"`;
  throw new ApplicationError('NOT_FOUND', message);
}

async function requireCallerOwnerId(writer: Writer, { user }: TokenOwner): Promise<string> {
  const { userId, userNodeId } = writer.principal;
  if (!userNodeId || user !== userId)
    throw createForbiddenError('create this token', 'ask an admin for it');
  if ((await listActiveTokens(writer, userNodeId)).length < MAX_ACTIVE_TOKENS_PER_USER)
    return userNodeId;
  const message = `you have reached the limit of ${MAX_ACTIVE_TOKENS_PER_USER} active tokens, suspended ones included; revoke one`;
  throw new ApplicationError('LIMIT_EXCEEDED', message);
}

/** Includes suspended tokens, since they can become active again. */
async function listActiveTokens(writer: Writer, ownerId: string): Promise<TokenRecord[]> {
  const tokens = await listAllTokens(writer, { ownerId });
  return tokens.filter((token) => !isPermanentlyInvalid(token));
}

function formatTokenAuditDetail(token: TokenRecord): string {
  return `${token.id} for ${token.kind} ${token.holder}`;
}
