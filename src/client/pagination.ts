import type { Page, PageRequest } from '../common/page.ts';

const DEFAULT_PAGE_SIZE = 1_000;

type PageFetcher<Item> = (request: PageRequest) => Promise<Page<Item>>;

interface PaginationOptions {
  pageSize?: number;
  /** The maximum number of nodes across all pages. */
  limit?: number;
}

/** Yields the pages of a GraphQL connection until the last page or `limit` is reached. */
export async function* iteratePages<Item>(
  fetchPage: PageFetcher<Item>,
  { pageSize = DEFAULT_PAGE_SIZE, limit = Number.POSITIVE_INFINITY }: PaginationOptions = {},
): AsyncGenerator<Page<Item>> {
  let remainingCount = limit;
  let after: string | null = null;
  do {
    const page: Page<Item> = await fetchPage({ first: Math.min(pageSize, remainingCount), after });
    yield page;
    remainingCount -= page.nodes.length;
    after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after !== null && remainingCount > 0);
}

/** Concatenates the nodes of every page that `iteratePages` yields. */
export async function fetchAllNodes<Item>(
  fetchPage: PageFetcher<Item>,
  options?: PaginationOptions,
): Promise<Item[]> {
  const pages = await Array.fromAsync(iteratePages(fetchPage, options));
  return pages.flatMap((page) => page.nodes);
}
