import { hash } from 'node:crypto';
import { type Connection, SkillgraphError } from '../connection.ts';

/** The server and the credential that a directory was pulled with. */
export interface PullSource {
  url: string;
  credentialHash: string;
}

export function buildPullSource({ url, headers }: Connection): PullSource {
  // The prefix makes the hash differ from the one under which the server stores the token.
  const credentialHash = hash('sha256', `skillgraph-pull\n${headers.authorization}`);
  return { url: URL.canParse(url) ? new URL(url).href : url, credentialHash };
}

/**
 * The code UNAUTHENTICATED alone is not enough: other GraphQL servers use it, and so does Skillgraph
 * when a proxy or redirect drops the Authorization header.
 */
export function isTokenRejection(error: unknown): error is SkillgraphError {
  return error instanceof SkillgraphError && error.reason === 'TOKEN_REJECTED';
}

/** Returns how `currentSource` differs from `recordedSource`, or undefined if they are equal. */
export function describeSourceMismatch(
  recordedSource: PullSource | undefined,
  currentSource: PullSource,
): string | undefined {
  if (!recordedSource) return 'its pull manifest does not identify a token';
  if (recordedSource.url !== currentSource.url) return `it was pulled from ${recordedSource.url}`;
  if (recordedSource.credentialHash !== currentSource.credentialHash) {
    return 'it was pulled with another token';
  }
  return undefined;
}
