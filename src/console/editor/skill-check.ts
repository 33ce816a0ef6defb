import { useMemo } from 'react';
import { useGraphqlQuery } from '../api/queries.ts';
import { useDebouncedValue } from '../controls/hooks.ts';

export const CHECK_SKILL_QUERY = /* GraphQL */ `
  query ($content: String!, $path: String) {
    checkSkill(content: $content, path: $path) { properties body diagnostics { severity line message } }
  }
`;

/** Returns the server's parse result and diagnostics for the SKILL.md `content`, debounced. */
export function useSkillCheck(content: string, path: string | undefined, enabled = true) {
  const variables = useDebouncedValue(
    useMemo(() => ({ content, path }), [content, path]),
    200,
  );
  const { data } = useGraphqlQuery(CHECK_SKILL_QUERY, variables, { keepPrevious: true, enabled });
  return enabled ? data?.checkSkill : undefined;
}
