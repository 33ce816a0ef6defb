import {
  keepPreviousData,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { navigate } from 'wouter/use-browser-location';
import type { OperationData, OperationVariables } from '../../client/connection.ts';
import type { Operations } from '../../generated/operations.ts';
import { showErrorToast } from '../controls/toast.tsx';
import { executeOperation, getErrorCode } from './request.ts';

type OperationText = keyof Operations;

const POLL_INTERVAL_MS = 3_000;
const PREVIOUS_DATA_TTL_MS = 10_000;
/** A query with more loaded pages than this is not refetched when the window gains focus. */
const MAX_REFETCHED_PAGES = 2;

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on localhost is reachable even when the browser reports that it is offline.
    queries: {
      networkMode: 'always',
      refetchOnReconnect: true,
      retry: (failureCount, error) => failureCount < 1 && getErrorCode(error) === 'RATE_LIMITED',
    },
    mutations: { networkMode: 'always' },
  },
});

/** Refetches the active queries and removes the inactive ones, so no view opens with stale data. */
export function refreshQueries(): Promise<void> {
  queryClient.removeQueries({ type: 'inactive' });
  return queryClient.invalidateQueries();
}

interface QueryOptions<T extends OperationText> {
  /** Refetches every `POLL_INTERVAL_MS` while this returns true. */
  shouldPoll?(data: OperationData<T>): boolean;
  enabled?: boolean;
  /** Returns the previous data until the next response arrives. For queries driven by typing. */
  keepPrevious?: boolean;
}

export function useGraphqlQuery<T extends OperationText>(
  operation: T,
  variables: OperationVariables<T>,
  { enabled, keepPrevious, shouldPoll }: QueryOptions<T> = {},
) {
  return useQuery<OperationData<T>>({
    queryKey: [operation, variables],
    queryFn: () => executeOperation(operation, variables),
    enabled,
    refetchInterval: ({ state }) =>
      state.data && shouldPoll?.(state.data) ? POLL_INTERVAL_MS : false,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    gcTime: keepPrevious ? PREVIOUS_DATA_TTL_MS : undefined,
  });
}

interface Connection<Row> {
  nodes: Row[];
  totalCount?: number;
  pageInfo: { hasNextPage: boolean; endCursor: string | number | null };
}

const INITIAL_CURSOR: Connection<unknown>['pageInfo']['endCursor'] = null;

export interface PaginatedQuery<Row> {
  data: Row[] | undefined;
  totalCount: number | undefined;
  error: Error | null;
  hasMore: boolean;
  isFetching: boolean;
  loadMore(): void;
  refetch(): void;
}

/** Runs a query that takes `$after` and concatenates the pages loaded so far. */
export function usePaginatedQuery<T extends OperationText, Row>(
  operation: T,
  variables: OperationVariables<T>,
  selectConnection: (data: OperationData<T>) => Connection<Row>,
): PaginatedQuery<Row> {
  const query = useInfiniteQuery({
    queryKey: ['pages', operation, variables],
    initialPageParam: INITIAL_CURSOR,
    queryFn: async ({ pageParam }) =>
      selectConnection(await executeOperation(operation, { ...variables, after: pageParam })),
    getNextPageParam: ({ pageInfo }) => (pageInfo.hasNextPage ? pageInfo.endCursor : null),
    refetchOnWindowFocus: ({ state }) => (state.data?.pages.length ?? 0) <= MAX_REFETCHED_PAGES,
  });
  return {
    data: query.data?.pages.flatMap((page) => page.nodes),
    totalCount: query.data?.pages[0]?.totalCount,
    error: query.error,
    hasMore: query.hasNextPage,
    isFetching: query.isFetching,
    loadMore: query.fetchNextPage,
    refetch: query.refetch,
  };
}

interface MutationOptions<T extends OperationText> {
  onSuccess?(data: OperationData<T>, variables: OperationVariables<T>): void;
  /** Returns the URL to navigate to after the mutation succeeds. */
  getRedirectUrl?(data: OperationData<T>): string;
  /** If true, the caller renders `error`; otherwise it is shown in a toast. */
  inlineError?: boolean;
}

/**
 * Runs a mutation. Unless it redirects, it stays pending until the active queries are refetched.
 */
export function useGraphqlMutation<T extends OperationText>(
  operation: T,
  options: MutationOptions<T> = {},
) {
  const { onSuccess, getRedirectUrl, inlineError } = options;
  return useMutation<OperationData<T>, Error, OperationVariables<T>>({
    mutationFn: (variables) => executeOperation(operation, variables),
    async onSuccess(data, variables) {
      const refreshPromise = refreshQueries();
      if (getRedirectUrl) navigate(getRedirectUrl(data));
      else await refreshPromise;
      onSuccess?.(data, variables);
    },
    onError: inlineError ? undefined : showErrorToast,
  });
}

/** Wraps a list field whose `after` argument is the id of the last row. */
export function buildIdConnection<Row extends { id: string }>(
  nodes: Row[],
  pageSize: number,
): Connection<Row> {
  return {
    nodes,
    pageInfo: { hasNextPage: nodes.length === pageSize, endCursor: nodes.at(-1)?.id ?? null },
  };
}
