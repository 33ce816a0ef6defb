import { getFileName } from '../../common/relative-path.ts';
import { buildAgentUrl, buildSkillUrl } from '../shell/urls.ts';
import { formatEnumValue, formatNumber } from '../text/format.ts';
import type { Agent, Grant, Step } from './agent.ts';

/**
 * Skills beyond these limits collapse into one node. The list below the graph shows all of them.
 */
const MAX_SKILL_NODES = { perAgent: 8, perGroup: 4 };
const MAX_CHILD_NODES = 24;

export interface GrantTreeNode {
  kind: 'agent' | 'step' | 'bundle' | 'folder' | 'globals' | 'skill' | 'more';
  label: string;
  note?: string;
  href?: string;
  state?: 'excluded' | 'matched';
  children: GrantTreeNode[];
}

type GrantCandidate = Grant['skills'][number] | Grant['excluded'][number];

const GLOBAL_SOURCE_LABELS: Partial<Record<GrantCandidate['source'], string>> = {
  INSTALLATION: 'Local globals',
  PACKAGE: 'Package globals',
};

export interface GrantTreeInput {
  agent: Agent;
  grant: Grant;
  steps: Step[];
  /** The step that `grant` was resolved for, or `undefined` for the agent's own grant. */
  step: Step | undefined;
  /** The names of the skills that match the preview message. */
  matchedNames: string[];
}

/**
 * Builds a tree from the agent, through its steps, bundles and folders, to the skills of `grant`.
 */
export function buildGrantTree({
  agent,
  grant,
  steps,
  step,
  matchedNames,
}: GrantTreeInput): GrantTreeNode {
  const root: GrantTreeNode = {
    kind: 'agent',
    label: agent.name,
    href: buildAgentUrl(agent),
    children: [],
  };
  const stepNodes = steps.map(
    (agentStep): GrantTreeNode => ({
      kind: 'step',
      label: agentStep.id,
      note: 'Step',
      href: buildAgentUrl(agent, { flow: agentStep.flow, step: agentStep.id }),
      children:
        agentStep === step
          ? []
          : agentStep.skills.map((target) => ({
              kind: 'skill',
              label: getFileName(target),
              note: 'In that step',
              state: 'excluded',
              children: [],
            })),
    }),
  );
  const groupNodes = new Map<string, GrantTreeNode>();

  function getOrCreateParent({ source, via, skill }: GrantCandidate): GrantTreeNode {
    const ownerNode = (source === 'STEP' && step && stepNodes[steps.indexOf(step)]) || root;
    const label = GLOBAL_SOURCE_LABELS[source] ?? via;
    if (!label) return ownerNode;
    const existingGroup = groupNodes.get(source + label);
    if (existingGroup) return existingGroup;
    const kind = GLOBAL_SOURCE_LABELS[source]
      ? 'globals'
      : skill?.path.startsWith(`${via}/`)
        ? 'folder'
        : 'bundle';
    const group: GrantTreeNode = { kind, label: getFileName(label) || label, children: [] };
    groupNodes.set(source + label, group);
    ownerNode.children.push(group);
    return group;
  }

  for (const candidate of [...grant.skills, ...grant.excluded]) {
    const note = 'reason' in candidate ? formatEnumValue(candidate.reason) : undefined;
    getOrCreateParent(candidate).children.push({
      kind: 'skill',
      label: candidate.name,
      note,
      href: candidate.skill ? buildSkillUrl(candidate.skill) : undefined,
      state: note ? 'excluded' : matchedNames.includes(candidate.name) ? 'matched' : undefined,
      children: [],
    });
  }
  root.children.push(...stepNodes);
  return pruneTree(root);
}

function pruneTree(node: GrantTreeNode): GrantTreeNode {
  const maxSkillCount = node.kind === 'agent' ? MAX_SKILL_NODES.perAgent : MAX_SKILL_NODES.perGroup;
  const children = node.children
    .filter(
      (child, index) =>
        index < maxSkillCount || child.kind !== 'skill' || child.state === 'matched',
    )
    .slice(0, MAX_CHILD_NODES)
    .map(pruneTree);
  const omittedCount = node.children.length - children.length;
  if (omittedCount > 0)
    children.push({ kind: 'more', label: `${formatNumber(omittedCount)} more`, children: [] });
  return { ...node, children };
}
