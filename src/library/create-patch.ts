import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import pLimit from 'p-limit';
import { yieldToEventLoop } from '../platform/cooperative-scheduler.ts';

/** The timeout for all files of one comparison. */
const TOTAL_TIMEOUT_MS = 10_000;
/** How long one diff may block the event loop. Nearly all finish within it. */
const BLOCKING_TIMEOUT_MS = 20;
const INCREMENTAL_TIMEOUT_MS = 5_000;

/** With a callback, `diff` runs one edit per timer, so each diff in flight adds to every iteration. */
const limitIncrementalDiffs = pLimit(4);

/** Returns the `deadline` for a comparison that starts now. */
export function createPatchDeadline(): number {
  return Date.now() + TOTAL_TIMEOUT_MS;
}

/** Returns a unified diff, or null on timeout. Time is quadratic in the number of changed lines. */
export async function computePatch(
  path: string,
  before: string,
  after: string,
  deadline: number,
): Promise<string | null> {
  await yieldToEventLoop();
  if (Date.now() >= deadline) return null;
  const inputs = [`a/${path}`, `b/${path}`, before, after, undefined, undefined] as const;
  const headerOptions = FILE_HEADERS_ONLY;
  const patch = createTwoFilesPatch(...inputs, { timeout: BLOCKING_TIMEOUT_MS, headerOptions });
  if (patch !== undefined) return patch;

  return limitIncrementalDiffs(() => {
    const timeout = Math.min(INCREMENTAL_TIMEOUT_MS, deadline - Date.now());
    if (timeout <= 0) return null;
    return new Promise<string | null>((resolve) => {
      const callback = (result?: string): void => resolve(result ?? null);
      createTwoFilesPatch(...inputs, { timeout, headerOptions, callback });
    });
  });
}
