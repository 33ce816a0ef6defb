import { useGraphqlQuery } from '../api/queries.ts';

const SUGGESTIONS_QUERY = /* GraphQL */ `
  query ($text: String!, $blank: Boolean!) {
    searchSkills(query: $text, prefix: true, first: 12) @skip(if: $blank) {
      skill { name path workspace description }
    }
    skills(first: 12) @include(if: $blank) { nodes { name path workspace description } }
  }
`;

/** Returns the skills that match `searchText`, or the first skills if it is blank. */
export function useSkillSuggestions(searchText: string) {
  const { data, error, isFetching } = useGraphqlQuery(
    SUGGESTIONS_QUERY,
    { text: searchText, blank: !searchText.trim() },
    { keepPrevious: true },
  );
  const skills = data?.searchSkills?.map((hit) => hit.skill) ?? data?.skills?.nodes ?? [];
  return { skills, error, isFetching };
}
