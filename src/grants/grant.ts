import type { UnreadableLocalSkill } from '../access/reachable-nodes.ts';
import { getEnforcedProperties, type VisibleNode } from '../access/visible-node.ts';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import { isModelInvocationDisabled } from '../formats/flags.ts';
import { parseNameList } from '../formats/properties.ts';
import { getDescription } from '../model/node.ts';
import type { HostCapabilities } from '../model/run-record.ts';
import { logger } from '../platform/logger.ts';
import type { AgentTools } from './agent-tools.ts';
import type { GrantCandidate } from './candidate-collector.ts';
import { type Exclusion, type GrantedSkill, orderCandidates } from './order-candidates.ts';
import {
  type IndexFormat,
  parseIndexLimits,
  type RenderedIndex,
  renderIndex,
  renderPrompt,
} from './render-index.ts';
import { LOAD_SKILL_TOOL, type ToolDefinition } from './tool-definition.ts';

/** The result of the reference traversal for an agent, or for a step and its agent. */
export interface GrantInputs extends AgentTools {
  agent: VisibleNode;
  candidates: GrantCandidate[];
  unreadableLocalSkills: UnreadableLocalSkill[];
  /** The instructions of the visited bundles, parent first. */
  instructions: string[];
}

/**
 * The ordered skills of one agent, and the index, prompt and tools derived from them. Immutable.
 */
export class Grant {
  readonly inputs: GrantInputs;
  readonly skills: GrantedSkill[];
  readonly excluded: Exclusion[];
  readonly nodes: VisibleNode[];
  /** The model-invocable skills by name, in grant order. */
  readonly loadableSkills: Map<string, GrantedSkill>;
  readonly #indexesByFormat = new Map<IndexFormat, RenderedIndex>();
  readonly #promptsByFormat = new Map<IndexFormat, string>();

  /** `capabilities` are declared by the host, and default to the agent's `tools` and `servers`. */
  constructor(inputs: GrantInputs, capabilities: Partial<HostCapabilities> = {}) {
    this.inputs = inputs;
    const { skills, excluded } = orderCandidates(inputs.candidates, inputs.unreadableLocalSkills, {
      tools: capabilities.tools ?? inputs.tools.map((tool) => tool.name),
      servers: capabilities.servers ?? parseNameList(inputs.agent.properties.servers),
    });
    this.skills = skills;
    this.excluded = excluded;
    this.nodes = skills.map(({ skill }) => skill);
    this.loadableSkills = new Map(
      skills
        .filter(({ skill }) => isModelInvocable(skill))
        .map((granted) => [granted.name, granted]),
    );
  }

  get agent(): VisibleNode {
    return this.inputs.agent;
  }

  /** The agent's tools, which include `load-skill` once if any skill is loadable. */
  get tools(): ToolDefinition[] {
    const { tools } = this.inputs;
    const needsLoadTool =
      this.loadableSkills.size > 0 && !tools.some(({ name }) => name === LOAD_SKILL_TOOL.name);
    return needsLoadTool ? [...tools, LOAD_SKILL_TOOL] : tools;
  }

  /** The instructions of the bundles, which precede the index in the prompt. */
  get preamble(): string {
    return this.inputs.instructions.map((instruction) => `\n\n${instruction}`).join('');
  }

  getIndex(format: IndexFormat = 'MARKDOWN'): RenderedIndex {
    return this.#indexesByFormat.getOrInsertComputed(format, () => {
      const entries = Array.from(this.loadableSkills.values(), ({ name, skill }) => ({
        name,
        description: getDescription(skill),
      }));
      const index = renderIndex(entries, parseIndexLimits(this.agent.properties), format);
      const { omitted } = index;
      if (omitted > 0)
        logger.warn({ agent: this.agent.path, omitted }, 'the skill index is truncated');
      return index;
    });
  }

  getPrompt(format: IndexFormat = 'MARKDOWN'): string {
    return this.#promptsByFormat.getOrInsertComputed(format, () =>
      renderPrompt(this.agent.properties, this.preamble + this.getIndex(format).text),
    );
  }
}

export const isModelInvocable = memoizeByObject(
  (skill: VisibleNode) => !isModelInvocationDisabled(getEnforcedProperties(skill)),
);
