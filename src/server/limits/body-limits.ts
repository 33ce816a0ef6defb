import type { BodyBudgetLimits } from './body-budget.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

export interface BodyLimits {
  /** A body up to this size reserves nothing. A connection's headers may be as large. */
  maxUnreservedBytes: number;
  /** For bodies up to its `maxRequestBytes`: every GraphQL and MCP request, and small imports. */
  standardBudget: BodyBudgetLimits;
  /** For larger imports, archives and restores, so that they delay no other kind of request. */
  bulkBudget: BodyBudgetLimits;
  /** How far a sender may fall behind `minBytesPerSecond`, and so the longest pause in a body. */
  idleTimeoutMs: number;
  minBytesPerSecond: number;
}

/** A large import or restore is one request. */
export const REQUEST_TIMEOUT_MS = 3_600_000;

export const DEFAULT_BODY_LIMITS: BodyLimits = {
  maxUnreservedBytes: 16 * KIB,
  standardBudget: {
    maxRequestBytes: 4 * MIB,
    maxBytes: { credential: 16 * MIB, actor: 32 * MIB, tenant: 128 * MIB, server: 256 * MIB },
    maxQueuedRequests: { credential: 512, actor: 1_024, tenant: 1_536, server: 2_048 },
    queueTimeoutMs: 60_000,
  },
  bulkBudget: {
    // A longer body is streamed. This is the limit on an archive, and on the text of a package.
    maxRequestBytes: 128 * MIB,
    maxBytes: { credential: 256 * MIB, actor: 384 * MIB, tenant: 512 * MIB, server: 768 * MIB },
    maxQueuedRequests: { credential: 16, actor: 32, tenant: 64, server: 128 },
    queueTimeoutMs: REQUEST_TIMEOUT_MS,
  },
  idleTimeoutMs: 30_000,
  minBytesPerSecond: KIB,
};
