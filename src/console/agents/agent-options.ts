import { useGraphqlQuery } from '../api/queries.ts';

const AGENTS_QUERY = /* GraphQL */ `query { agents(first: 1000) { nodes { name path workspace allowed } } }`;

/** Returns the agents to offer in pickers and filters, or an empty array while they load. */
export function useAgents() {
  return useGraphqlQuery(AGENTS_QUERY, {}).data?.agents.nodes ?? [];
}

/** Returns the agents to which the viewer may grant skills. */
export function useUpdatableAgents() {
  return useAgents().filter(({ allowed }) => allowed.includes('UPDATE'));
}
