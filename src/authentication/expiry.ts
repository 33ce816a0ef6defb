import { z } from 'zod';
import { ApplicationError } from '../common/errors.ts';
import { parseDuration } from '../common/time.ts';

const MAX_EXPIRY_EPOCH_MS = Date.UTC(9999, 0);
const instantSchema = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);

export interface ExpiryInput {
  /** In ISO 8601. */
  expiresAt?: string;
  /** Such as `30d`. */
  expiresIn?: string;
}

/** Returns the expiry in epoch milliseconds, or infinity if neither field is set. */
export function parseExpiry({ expiresAt, expiresIn }: ExpiryInput): number {
  if (expiresAt !== undefined && expiresIn !== undefined) {
    throw new ApplicationError(
      'BAD_INPUT',
      'both expiresAt and expiresIn are set; omit one of them',
    );
  }
  if (expiresIn !== undefined) {
    const epochMs = Date.now() + (parseDuration(expiresIn) ?? Number.NaN);
    const hint = 'use a number followed by s, m, h, d, w or y, such as 30d';
    return requireFutureExpiry(epochMs, 'expiresIn', expiresIn, hint);
  }
  if (expiresAt === undefined) return Number.POSITIVE_INFINITY;
  const epochMs = Date.parse(instantSchema.safeParse(expiresAt).data ?? '');
  const hint = 'use ISO 8601 with a time zone, such as 2040-01-31T12:00:00Z';
  return requireFutureExpiry(epochMs, 'expiresAt', expiresAt, hint);
}

function requireFutureExpiry(
  epochMs: number,
  parameter: string,
  value: string,
  hint: string,
): number {
  if (epochMs > Date.now() && epochMs < MAX_EXPIRY_EPOCH_MS) return epochMs;
  const cause = `${parameter} ${JSON.stringify(value.slice(0, 80))} is not a time in the future`;
  throw new ApplicationError('BAD_INPUT', `${cause}; ${hint}`);
}
