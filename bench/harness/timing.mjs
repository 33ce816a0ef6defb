import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

/** Returns the nearest-rank quantile of `values` for a `fraction` between 0 and 1. */
export function computeQuantile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(fraction * values.length) - 1)];
}

export const computeMedian = (values) => computeQuantile(values, 0.5);

/** Calls `operation` and returns `{ ms, result }`. */
export async function timeOnce(operation) {
  const startTime = performance.now();
  const result = await operation();
  return { ms: performance.now() - startTime, result };
}

/**
 * Calls `operation(index)` sequentially: `warmupCount` times untimed, then until `maxCount` calls or
 * `maxSeconds` are reached. Returns `{ median, p99, max, count }`, in milliseconds. `operation`
 * should validate its response.
 */
export async function timeRepeatedly(
  operation,
  { maxCount = 100, warmupCount = 5, maxSeconds = 10 } = {},
) {
  for (let index = 0; index < warmupCount; index++) await operation(index);
  const durations = [];
  const deadline = performance.now() + maxSeconds * 1000;
  do {
    durations.push((await timeOnce(() => operation(warmupCount + durations.length))).ms);
  } while (durations.length < maxCount && performance.now() < deadline);
  return {
    median: computeMedian(durations),
    p99: computeQuantile(durations, 0.99),
    max: computeQuantile(durations, 1),
    count: durations.length,
  };
}

/** Polls `predicate` and returns its first truthy result. Throws after `timeoutSeconds`. */
export async function waitUntil(
  description,
  predicate,
  { timeoutSeconds = 120, intervalMs = 25 } = {},
) {
  const deadline = performance.now() + timeoutSeconds * 1000;
  for (;;) {
    const result = await predicate();
    if (result) return result;
    if (performance.now() > deadline) {
      throw new Error(`Timed out after ${timeoutSeconds} s waiting for ${description}`);
    }
    await sleep(intervalMs);
  }
}

/** Maps `items` through `mapItem(item, index)`, with at most `concurrency` calls in flight. */
export function mapConcurrently(items, mapItem, concurrency = 8) {
  return pLimit(concurrency).map(items, mapItem);
}

/** Returns the integers from 0 to `count - 1`. */
export const createRange = (count) => Array.from({ length: count }, (_, index) => index);
