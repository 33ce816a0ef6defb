import { getFileName } from '../../common/relative-path.ts';
import { useGraphqlMutation } from '../api/queries.ts';
import { showToast } from '../controls/toast.tsx';
import type { NodeLocation } from '../shell/urls.ts';
import { formatSentence } from '../text/format.ts';

const GRANT_SKILL_MUTATION = /* GraphQL */ `
  mutation ($agent: String!, $workspace: String, $skill: String!, $name: String!) {
    grantSkill(agent: $agent, workspace: $workspace, skill: $skill) {
      grant { notices(skill: $name) }
    }
  }
`;

/** Returns a callback that grants a skill, folder or bundle to an agent and shows its notices. */
export function useGrantSkill() {
  const mutation = useGraphqlMutation(GRANT_SKILL_MUTATION, {
    onSuccess: ({ grantSkill }, { agent, name }) => {
      const notices = grantSkill?.grant?.notices ?? [];
      showToast(
        [`Granted ${name} to ${getFileName(agent)}`, ...notices].map(formatSentence).join(' '),
      );
    },
  });
  return (agent: NodeLocation, node: Required<NodeLocation> & { name: string }) =>
    mutation.mutate({
      agent: agent.path,
      workspace: agent.workspace,
      skill: `${node.workspace}:${node.path}`,
      name: node.name,
    });
}
