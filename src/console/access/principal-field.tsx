import { useAgents } from '../agents/agent-options.ts';
import { useGraphqlQuery } from '../api/queries.ts';
import { SelectField } from '../controls/field.tsx';

const USERS_QUERY = /* GraphQL */ `query { users(first: 1000) { nodes { userId } } }`;

/** Converts a `PrincipalField` value to the `user` or `agent` argument of an operation. */
export function parsePrincipalValue(value: string): { user?: string; agent?: string } {
  return value.startsWith('user:') ? { user: value.slice('user:'.length) } : { agent: value };
}

export function PrincipalField(props: {
  label: string;
  value: string;
  onValueChange(value: string): void;
}) {
  const users = useGraphqlQuery(USERS_QUERY, {}).data?.users.nodes ?? [];
  const agents = useAgents();
  return (
    <SelectField required {...props}>
      <option value="">Choose an agent or a user</option>
      <optgroup label="Agents">
        {agents.map(({ path }) => (
          <option key={path}>{path}</option>
        ))}
      </optgroup>
      <optgroup label="Users">
        {users.map(({ userId }) => (
          <option key={userId} value={`user:${userId}`}>
            {userId}
          </option>
        ))}
      </optgroup>
    </SelectField>
  );
}
