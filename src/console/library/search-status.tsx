import { useGraphqlQuery } from '../api/queries.ts';
import { Notice } from '../controls/status.tsx';
import { formatNumber, formatSentence } from '../text/format.ts';

const SEARCH_STATUS_QUERY = /* GraphQL */ `query { searchStatus { semantic reason skills pendingEmbeddings } }`;

/** Shows a notice while semantic search is unavailable or embeddings are pending. */
export function SearchStatus() {
  const status = useGraphqlQuery(
    SEARCH_STATUS_QUERY,
    {},
    { shouldPoll: ({ searchStatus }) => searchStatus.pendingEmbeddings > 0 },
  ).data?.searchStatus;
  if (!status || (status.semantic && status.pendingEmbeddings === 0)) return null;
  const { semantic, reason, skills, pendingEmbeddings } = status;
  return (
    <Notice tone="neutral">
      {semantic
        ? `Semantic search covers ${formatNumber(skills - pendingEmbeddings)} of ${formatNumber(skills)} skills so far. Full-text search covers all of them.`
        : `Only full-text search is available. ${formatSentence(reason ?? 'no embedding model is configured')}`}
    </Notice>
  );
}
