import { ApplicationError } from './errors.ts';

export const MAX_PAGE_SIZE = 1_000;

export interface PageRequest {
  first: number;
  after?: string | null;
}

export interface Page<Item> {
  nodes: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface CountedPage<Item> extends Page<Item> {
  /** Counting can read every row, so it is done only on request. */
  getTotalCount(): number | Promise<number>;
}

/** Returns `first`, or throws if it is negative or above `MAX_PAGE_SIZE`. */
export function validatePageSize(first: number): number {
  if (first >= 0 && first <= MAX_PAGE_SIZE) return first;
  throw new ApplicationError(
    first < 0 ? 'BAD_INPUT' : 'LIMIT_EXCEEDED',
    `first is ${first}, and the page size limit is 0 to ${MAX_PAGE_SIZE}; page with "after"`,
  );
}

export function createInvalidCursorError(after: string): ApplicationError {
  const cause = `"after" is not a cursor: ${JSON.stringify(after.slice(0, 80))}`;
  return new ApplicationError('BAD_INPUT', `${cause}; pass the endCursor of the last page`);
}

/** Returns the first `pageSize` of `items`, which contain at least one more if a page follows. */
export function buildPage<Item>(
  items: Item[],
  pageSize: number,
  getCursor: (item: Item) => string,
): Page<Item> {
  const nodes = items.slice(0, pageSize);
  const lastItem = nodes.at(-1);
  const endCursor = lastItem === undefined ? null : getCursor(lastItem);
  return { nodes, pageInfo: { hasNextPage: items.length > pageSize, endCursor } };
}

/**
 * Reads `visibleBatches`, each already filtered for the caller, until the page is full. Neither a
 * short page nor a cursor then discloses a hidden row.
 */
export async function readFilteredPage<Item>(
  visibleBatches: AsyncIterable<Item[]>,
  pageSize: number,
  getCursor: (item: Item) => string,
): Promise<Page<Item>> {
  const items: Item[] = [];
  for await (const batch of visibleBatches) {
    if (items.push(...batch) > pageSize) break;
  }
  return buildPage(items, pageSize, getCursor);
}
