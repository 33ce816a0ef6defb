import { ApplicationError } from '../common/errors.ts';
import {
  coerceList,
  coerceProperties,
  coerceString,
  type Json,
  type Properties,
} from '../formats/properties.ts';
import type { Reference, StepDefinition } from './node.ts';

const MAX_STEP_ID_LENGTH = 200;
const STEP_KINDS_WITH_TOOLS = ['ai_agent', 'chat', 'ai_sequence'];

interface DeclaredStep {
  definition: StepDefinition;
  agent: Json | undefined;
  skills: Json | undefined;
}

/** Parses the items of a flow's `workflow_data.nodes`, parents before their children. */
export function parseDeclaredSteps(flow: Properties): DeclaredStep[] {
  const steps = new Map<string, DeclaredStep>();
  const visitItems = (items: Json | undefined, parent?: string): void => {
    for (const item of coerceList(items).map(coerceProperties)) {
      const id = coerceString(item.id);
      if (!id || id.length > MAX_STEP_ID_LENGTH) {
        const step = parent ? `a step in "${parent}"` : 'a step';
        const message = `${step} has no valid id; set "id" to 1 to ${MAX_STEP_ID_LENGTH} characters`;
        throw new ApplicationError('BAD_INPUT', message);
      }
      if (steps.has(id)) {
        throw new ApplicationError(
          'BAD_INPUT',
          `two steps have the id "${id}"; rename one of them`,
        );
      }
      steps.set(id, parseStep(item, id, parent));
      visitItems(item.children, id);
    }
  };
  visitItems(coerceProperties(flow.workflow_data).nodes);
  return [...steps.values()];
}

function parseStep(item: Properties, id: string, parent: string | undefined): DeclaredStep {
  const properties = coerceProperties(item.properties);
  const config = coerceProperties(item.ai_config);
  const kind = coerceString(properties.step_type ?? item.container_type) ?? 'step';
  const agent =
    coerceProperties(properties.chat_config).agent_ref ??
    properties.agent_ref ??
    config.agent_ref ??
    coerceProperties(item.router).agent_ref ??
    coerceProperties(item.referee).agent_ref ??
    properties.assignee;
  const takesRunAgent = agent === '$auto';
  return {
    definition: {
      id,
      parent,
      kind,
      loadsSkills: STEP_KINDS_WITH_TOOLS.includes(kind),
      takesRunAgent,
      prompt: coerceString(properties.prompt ?? item.prompt ?? config.prompt),
      toolMode: coerceString(config.tool_mode ?? properties.tool_mode),
    },
    agent: takesRunAgent ? undefined : agent,
    skills: properties.skills ?? item.skills ?? config.skills,
  };
}

/** Returns the reference to the agent that runs `step`, if the step declares one. */
export function getStepAgentReference(step: {
  references: readonly Reference[];
}): Reference | undefined {
  return step.references.find(({ property }) => property === 'agent_ref');
}
