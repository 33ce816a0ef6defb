import { randomBytes } from 'node:crypto';

export function createRandomId(): string {
  return randomBytes(10).toString('hex');
}

const PROCESS_ID_SUFFIX = randomBytes(5).toString('hex');
let lastIdTimestamp = 0;

/** Returns a unique id that sorts by creation time, and monotonically within this process. */
export function createSortableId(): string {
  lastIdTimestamp = Math.max(lastIdTimestamp + 1, Date.now() * 1024);
  return lastIdTimestamp.toString(16).padStart(14, '0') + PROCESS_ID_SUFFIX;
}

/** Returns a bound that sorts between the ids created before `epochMs` and those created since. */
export function buildSortableIdBound(epochMs: number): string {
  return (Math.max(0, epochMs) * 1024).toString(16).padStart(14, '0');
}

export function isSortableId(text: string): boolean {
  return /^[0-9a-f]{24}$/.test(text);
}

/** Sorts after every id. */
export const ID_UPPER_BOUND = '~';
