import type { OperationData } from '../../client/connection.ts';

const GRANT_FRAGMENT = /* GraphQL */ `
  fragment GrantDetails on Grant {
    skills { name source via version skill { path workspace } }
    excluded { name source via reason detail skill { path workspace } }
    prompt
    budget { listed omitted characters maxSkills maxCharacters }
    tools { name }
    danglingTools
    notices
  }
`;

export const AGENT_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    agent(path: $path, workspace: $workspace) {
      name path workspace title description provider model properties version allowed package
      references { property target version node { nodeType name path workspace } }
      grant { ...GrantDetails }
    }
  }
  ${GRANT_FRAGMENT}
` as const;

export const STEP_GRANT_QUERY = /* GraphQL */ `
  query ($step: StepInput!) { step(input: $step) { grant { ...GrantDetails } } }
  ${GRANT_FRAGMENT}
` as const;

export const FLOWS_QUERY = /* GraphQL */ `
  query {
    nodes(nodeType: "raisin:Flow", first: 100) {
      nodes {
        ... on Flow {
          steps { id flow loadsSkills references { property target } agent { path workspace } }
        }
      }
    }
  }
`;

export type Agent = NonNullable<OperationData<typeof AGENT_QUERY>['agent']>;
export type Grant = NonNullable<Agent['grant']>;

export interface Step {
  id: string;
  flow: string;
  /** The step's own skill references, which add to those of its agent. */
  skills: string[];
}

/** Returns the steps of `flows` in which `agent` can load skills. */
export function listAgentSteps(
  agent: Agent,
  flows: OperationData<typeof FLOWS_QUERY> | undefined,
): Step[] {
  return (flows?.nodes.nodes ?? [])
    .flatMap((flow) => ('steps' in flow ? flow.steps : []))
    .filter(
      (step) =>
        step.loadsSkills &&
        step.agent?.path === agent.path &&
        step.agent.workspace === agent.workspace,
    )
    .map(({ id, flow, references }) => ({
      id,
      flow,
      skills: references
        .filter(({ property }) => property === 'skills')
        .map(({ target }) => target),
    }));
}
