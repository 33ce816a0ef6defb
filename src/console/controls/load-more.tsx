import type { PaginatedQuery } from '../api/queries.ts';
import { Button } from './button.tsx';
import { ErrorNotice } from './status.tsx';

/** The footer of a paginated list: the last fetch error and a button that loads the next page. */
export function LoadMore({ query }: { query: PaginatedQuery<unknown> }) {
  return (
    <>
      <ErrorNotice error={query.error} />
      {query.hasMore && (
        <Button disabled={query.isFetching} onClick={() => query.loadMore()}>
          Show more
        </Button>
      )}
    </>
  );
}
