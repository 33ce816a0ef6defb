import { expect, test, vi } from 'vitest';
import { fetchAllNodes } from '../../src/client/pagination.ts';

const ITEMS = ['a', 'b', 'c', 'd', 'e'];

test.each([
  { limit: undefined, expectedPageSizes: [2, 2, 2] },
  { limit: 4, expectedPageSizes: [2, 2] },
  { limit: 3, expectedPageSizes: [2, 1] },
  { limit: 0, expectedPageSizes: [0] },
])('limit $limit requests pages of $expectedPageSizes', async ({ limit, expectedPageSizes }) => {
  const fetchPage = vi.fn(async ({ first, after }) => {
    const startIndex = ITEMS.indexOf(after) + 1;
    const nodes = ITEMS.slice(startIndex, startIndex + first);
    const hasNextPage = startIndex + first < ITEMS.length;
    return { nodes, pageInfo: { hasNextPage, endCursor: nodes.at(-1) ?? null } };
  });
  expect(await fetchAllNodes(fetchPage, { pageSize: 2, limit })).toEqual(ITEMS.slice(0, limit));
  expect(fetchPage.mock.calls.map(([{ first }]) => first)).toEqual(expectedPageSizes);
});
