import type { ReachableNodes } from '../access/reachable-nodes.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { getProperty, isProperties, type Properties } from '../formats/properties.ts';
import { type Address, formatDisplayAddress, getLastSegment, isAlias } from '../model/address.ts';
import { FUNCTION, getDescription } from '../model/node.ts';
import { LOAD_SKILL_TOOL, type ToolDefinition } from './tool-definition.ts';

const LOAD_SKILL_TARGETS = [
  'functions:/lib/raisin/ai/load-skill',
  `@tool:/${LOAD_SKILL_TOOL.name}`,
];
const DEFAULT_INPUT_SCHEMA: Properties = { type: 'object', properties: {} };

export interface AgentTools {
  tools: ToolDefinition[];
  /** The references in `tools` that do not resolve to an enabled, readable function. */
  danglingTools: string[];
}

/** Resolves the tools of `agent`, unique by name. A bare name is a tool that the host defines. */
export function resolveAgentTools(agent: VisibleNode, reachableNodes: ReachableNodes): AgentTools {
  const tools = new Map<string, ToolDefinition>();
  const danglingTools: string[] = [];
  for (const { property, target } of agent.references) {
    if (property !== 'tools') continue;
    const tool = resolveTool(target, reachableNodes);
    if (!tool) danglingTools.push(formatDisplayAddress(target));
    else tools.getOrInsert(tool.name, tool);
  }
  return { tools: [...tools.values()], danglingTools };
}

function resolveTool(target: Address, reachableNodes: ReachableNodes): ToolDefinition | undefined {
  if (LOAD_SKILL_TARGETS.includes(target)) return LOAD_SKILL_TOOL;
  if (isAlias(target, 'tool')) return { name: formatDisplayAddress(target), inputSchema: null };
  const [match] = reachableNodes.lookUpNodes(target);
  if (!match?.isReadableByAgent) return undefined;
  const { node } = match;
  if (!node.enabled || node.nodeType !== FUNCTION) return undefined;
  const schema = getProperty(node.properties, 'input_schema') ?? node.properties.inputSchema;
  return {
    name: getLastSegment(node.address),
    description: getDescription(node),
    inputSchema: isProperties(schema) ? schema : DEFAULT_INPUT_SCHEMA,
  };
}
