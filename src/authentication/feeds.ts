import { randomBytes } from 'node:crypto';
import { requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { ApplicationError } from '../common/errors.ts';
import type { Address } from '../model/address.ts';
import { getStoredStatus } from '../model/credential-validity.ts';
import { AGENT } from '../model/node.ts';
import { computeSha256 } from '../platform/hash.ts';
import { createRandomId } from '../platform/ids.ts';
import type { QueryRunner } from '../storage/database.ts';
import {
  type Feed,
  findFeedByHash,
  findFeedById,
  insertFeed,
  listAllFeeds,
  saveFeeds,
} from '../storage/repositories/feed-repository.ts';
import type { Authenticator } from './authenticator.ts';
import { type ExpiryInput, parseExpiry } from './expiry.ts';
import { validateLabel } from './label.ts';

const DEFAULT_EXPIRY: ExpiryInput = { expiresIn: '30d' };

export const FEED_PATH_PREFIX = '/feeds/';

interface FeedRequest extends ExpiryInput {
  agent: Address;
  label?: string;
}

/** Publishes an agent's grant. The returned `path` contains the secret, and is not stored. */
export function publishFeed(
  caller: Caller,
  request: FeedRequest,
): Promise<{ feed: Feed; path: string }> {
  return caller.runWrite(async (writer) => {
    requireAdmin(writer.principal, 'publish feeds');
    validateLabel(request.label);
    const agent = await writer.requireNode(request.agent, { nodeType: AGENT, noun: 'agent' });
    const secret = randomBytes(24).toString('hex');
    const feed: Feed = {
      id: createRandomId(),
      agentId: agent.id,
      agent: agent.path,
      label: request.label,
      createdBy: writer.principal.actor,
      createdAt: new Date().toISOString(),
      expiresAt: computeFeedExpiry(request),
    };
    await insertFeed(writer, computeSha256(secret), feed);
    await writer.appendAuditEvents([
      { action: 'feed.publish', detail: formatFeedAuditDetail(feed) },
    ]);
    return { feed, path: FEED_PATH_PREFIX + secret };
  });
}

/** Revokes a feed. It is idempotent. */
export function revokeFeed(caller: Caller, id: string): Promise<Feed> {
  return caller.runWrite(
    async (writer) => {
      requireAdmin(writer.principal, 'revoke feeds');
      const feed = await findFeedById(writer, id);
      if (!feed) {
        const message = `there is no feed with the id ${JSON.stringify(id.slice(0, 80))}; see "skillgraph feed list"`;
        throw new ApplicationError('NOT_FOUND', message);
      }
      if (feed.revokedAt) return feed;
      const revokedFeed = { ...feed, revokedAt: new Date().toISOString() };
      await saveFeeds(writer, [revokedFeed]);
      await writer.appendAuditEvents([
        { action: 'feed.revoke', detail: formatFeedAuditDetail(feed) },
      ]);
      return revokedFeed;
    },
    { isRevocation: true },
  );
}

/** Lists the tenant's feeds, newest first. */
export async function listFeeds(caller: Caller): Promise<Feed[]> {
  requireAdmin(caller.principal, 'list feeds');
  return listAllFeeds(caller);
}

/**
 * Returns the caller for a feed's `secret`, or undefined unless the feed is active and its agent is
 * enabled. Each request reads the feed again, so a revocation is immediate on every server.
 */
export async function authenticateFeed(
  { database, authenticator }: { database: QueryRunner; authenticator: Authenticator },
  secret: string,
): Promise<Caller | undefined> {
  const row = await findFeedByHash(database, computeSha256(secret));
  if (!row || getStoredStatus(row.feed) !== 'ACTIVE') return undefined;
  const { id, agentId } = row.feed;
  try {
    return await authenticator.createCaller(row.tenant, { kind: 'agent', agentId }, `feed:${id}`);
  } catch (error) {
    if (error instanceof ApplicationError && error.code === 'UNAUTHENTICATED') return undefined;
    throw error;
  }
}

function computeFeedExpiry({ expiresAt, expiresIn }: ExpiryInput): string {
  const expiryInput =
    (expiresAt ?? expiresIn) === undefined ? DEFAULT_EXPIRY : { expiresAt, expiresIn };
  return new Date(parseExpiry(expiryInput)).toISOString();
}

function formatFeedAuditDetail(feed: Feed): string {
  return `${feed.id} for agent ${feed.agent}`;
}
