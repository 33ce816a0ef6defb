import type { CredentialValidity } from '../../model/credential-validity.ts';
import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

type FeedRow = { record: string };

const CREATE_FEED = loadStatement('feeds/create-feed');
const GET_BY_HASH = loadStatement<FeedRow & { tenant: string }>('feeds/get-by-hash');
const GET_BY_ID = loadStatement<FeedRow>('feeds/get-by-id');
const LIST_FEEDS = loadStatement<FeedRow>('feeds/list-feeds');
const UPDATE_FEEDS = loadStatement('feeds/update-feeds');

/** A stored feed. Its URL contains a secret, of which only the hash is stored. */
export interface Feed extends CredentialValidity {
  id: string;
  /** The agent's node id, so that a later agent at the same path is not published. */
  agentId: string;
  /** The agent's path when the feed was published. */
  agent: string;
  label?: string;
  createdBy: string;
  createdAt: string;
  expiresAt: string;
}

export async function insertFeed(runner: QueryRunner, hash: string, feed: Feed): Promise<void> {
  await runner.runStatement(CREATE_FEED, { hash, id: feed.id, record: JSON.stringify(feed) });
}

export async function saveFeeds(runner: QueryRunner, feeds: Feed[]): Promise<void> {
  const rows = feeds.map((feed) => ({ id: feed.id, record: JSON.stringify(feed) }));
  await runner.runStatement(UPDATE_FEEDS, { rows });
}

/** Searches all tenants, because a feed's secret does not name its tenant. */
export async function findFeedByHash(
  runner: QueryRunner,
  hash: string,
): Promise<{ tenant: string; feed: Feed } | undefined> {
  const [row] = await runner.runStatement(GET_BY_HASH, { hash });
  return row && { tenant: row.tenant, feed: parseFeedRow(row) };
}

export async function findFeedById(runner: QueryRunner, id: string): Promise<Feed | undefined> {
  const [row] = await runner.runStatement(GET_BY_ID, { id });
  return row && parseFeedRow(row);
}

/** Lists the tenant's feeds, newest first. It checks no permission. */
export async function listAllFeeds(runner: QueryRunner): Promise<Feed[]> {
  const feeds = (await runner.runStatement(LIST_FEEDS)).map(parseFeedRow);
  return feeds.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

function parseFeedRow({ record }: FeedRow): Feed {
  return JSON.parse(record);
}
