import { LRUCache } from 'lru-cache';
import { ApplicationError } from '../../common/errors.ts';
import { TokenBucket } from './token-bucket.ts';

const MAX_TRACKED_CREDENTIALS = 50_000;

export type RateLimiter = (caller: { tenant: string; credentialId: string }) => void;

/** Gives each credential a token bucket with a burst of one second. 0 disables the limit. */
export function createRateLimiter(
  perSecond: number,
  getNowMs = () => performance.now(),
): RateLimiter {
  if (perSecond === 0) return () => {};
  const capacity = Math.max(1, perSecond);
  const buckets = new LRUCache<string, TokenBucket>({ max: MAX_TRACKED_CREDENTIALS });
  return ({ tenant, credentialId }) => {
    const key = `${tenant}|${credentialId}`;
    const nowMs = getNowMs();
    let bucket = buckets.get(key);
    if (!bucket) {
      bucket = new TokenBucket(capacity, perSecond, nowMs);
      buckets.set(key, bucket);
    }
    if (!bucket.takeToken(nowMs)) {
      const cause = `this credential is over the rate limit of ${perSecond} requests a second`;
      throw new ApplicationError(
        'RATE_LIMITED',
        `${cause}; send fewer requests, or raise SKILLGRAPH_RATE_LIMIT`,
      );
    }
  };
}
