import type { OperationData } from '../../client/connection.ts';
import { type PaginatedQuery, useGraphqlQuery, usePaginatedQuery } from '../api/queries.ts';
import { isOrigin } from './origin.ts';

export const MAX_SEARCH_RESULTS = 50;

const ROW_FRAGMENT = /* GraphQL */ `
  fragment LibraryRow on Skill {
    name path workspace description enabled origin updatedAt
    usage { loads }
  }
`;

const LIST_QUERY = /* GraphQL */ `
  query ($under: String!, $origin: Origin, $enabled: Boolean, $used: Boolean, $after: String) {
    skills(under: $under, origin: $origin, enabled: $enabled, used: $used, first: 100, after: $after) {
      totalCount
      nodes { ...LibraryRow }
      pageInfo { hasNextPage endCursor }
    }
  }
  ${ROW_FRAGMENT}
` as const;

const SEARCH_QUERY = /* GraphQL */ `
  query ($text: String!, $first: Int!, $under: String, $origin: Origin, $enabled: Boolean, $used: Boolean) {
    searchSkills(
      query: $text, prefix: true, first: $first
      under: $under, origin: $origin, enabled: $enabled, used: $used
    ) {
      skill { ...LibraryRow }
    }
  }
  ${ROW_FRAGMENT}
` as const;

export type SkillRow = OperationData<typeof LIST_QUERY>['skills']['nodes'][number];

/**
 * Lists or searches skills according to the URL `params`. `resolvedSearchText` is the search text
 * that `data` belongs to, or `undefined` while `data` is stale.
 */
export function useLibraryQuery(
  params: Partial<Record<string, string>>,
): PaginatedQuery<SkillRow> & { resolvedSearchText?: string } {
  const { q: searchText = '', folder, origin = '', state, unused } = params;
  const filter = {
    origin: isOrigin(origin) ? origin : null,
    enabled: state === 'on' || state === 'off' ? state === 'on' : null,
    used: unused ? false : null,
  };
  const isSearching = searchText.trim() !== '';
  const listQuery = usePaginatedQuery(
    LIST_QUERY,
    { ...filter, under: folder ?? '/' },
    (data) => data.skills,
  );
  const variables = { ...filter, under: folder, text: searchText, first: MAX_SEARCH_RESULTS };
  const searchQuery = useGraphqlQuery(SEARCH_QUERY, variables, {
    enabled: isSearching,
    keepPrevious: true,
  });
  if (!isSearching) return { ...listQuery, resolvedSearchText: '' };

  const matchingSkills = searchQuery.data?.searchSkills.map((hit) => hit.skill);
  return {
    ...listQuery,
    // Show the unsearched list until the first search response arrives.
    data: matchingSkills ?? (searchQuery.error ? undefined : listQuery.data),
    totalCount: matchingSkills?.length,
    error: searchQuery.error,
    hasMore: false,
    refetch: searchQuery.refetch,
    resolvedSearchText: matchingSkills && !searchQuery.isPlaceholderData ? searchText : undefined,
  };
}
