import type { Caller } from '../access/caller.ts';
import { type GraphView, getSteps, type VisibleStep } from '../access/graph-view.ts';

import type { VisibleNode } from '../access/visible-node.ts';
import { isGlobalSkillAddress } from '../model/global-skills.ts';
import { AGENT, BUNDLE, FLOW } from '../model/node.ts';
import { getStepAgentReference } from '../model/steps.ts';
import { computeSha256 } from '../platform/hash.ts';
import { CandidateCollector } from './candidate-collector.ts';

/** The agents, steps and bundles that a change to a skill affects. */
export interface SkillReferrers {
  agents: VisibleNode[];
  steps: VisibleStep[];
  bundles: VisibleNode[];
}

/** Returns the direct and indirect referrers of each of `skills`, even of a disabled one. */
export async function listSkillReferrers(
  caller: Caller,
  skills: readonly VisibleNode[],
): Promise<SkillReferrers[]> {
  const { agent } = caller.principal;
  // An agent can read only the skills of its own grant, and must not learn their other referrers.
  if (agent) return skills.map(() => ({ agents: [agent], steps: [], bundles: [] }));
  const key = computeSha256(JSON.stringify(skills.map(({ id, address }) => [id, address])));
  return caller.getOrCompute(`used-by|${key}`, (view) => computeSkillReferrers(view, skills));
}

/** Traverses references in reverse to find possible referrers, then confirms each one forwards. */
async function computeSkillReferrers(
  view: GraphView,
  skills: readonly VisibleNode[],
): Promise<SkillReferrers[]> {
  const allAgents = skills.some(({ address }) => isGlobalSkillAddress(address))
    ? (await view.listVisibleNodes()).filter((node) => node.nodeType === AGENT)
    : [];
  const referrers = await view.listReferrers([...skills, ...allAgents].map((node) => node.address));
  const nodesByAddress = new Map([...referrers, ...allAgents].map((node) => [node.address, node]));
  const getReachableNodes = await view.traverseReferences(referrers.map((node) => node.address));

  const resultsBySkillId = new Map<string, SkillReferrers>(
    skills.map(({ id }) => [id, { agents: [], steps: [], bundles: [] }]),
  );
  const selectResults = ({ candidates }: CandidateCollector): Set<SkillReferrers> =>
    new Set(
      candidates.flatMap(
        ({ skill, exclusionCause }) =>
          (skill && !exclusionCause && resultsBySkillId.get(skill.id)) || [],
      ),
    );
  const createCollector = (agent?: VisibleNode): CandidateCollector => {
    const collector = new CandidateCollector(getReachableNodes(agent));
    return agent
      ? collector.addReferences(agent.references, 'AGENT', agent).addGlobalSkills(agent)
      : collector;
  };

  for (const address of [...nodesByAddress.keys()].sort()) {
    const node = nodesByAddress.get(address);
    if (node?.nodeType === AGENT) {
      for (const result of selectResults(createCollector(node))) result.agents.push(node);
    } else if (node?.nodeType === BUNDLE) {
      const collector = createCollector().addReferences(node.references, 'AGENT', node);
      for (const result of selectResults(collector)) result.bundles.push(node);
    } else if (node?.nodeType === FLOW) {
      for (const step of getSteps(node).filter(({ loadsSkills }) => loadsSkills)) {
        const reference = getStepAgentReference(step);
        const target = reference && getReachableNodes().lookUpNodes(reference.target)[0]?.node;
        const agent = target?.nodeType === AGENT ? target : undefined;
        const collector = createCollector(agent).addReferences(step.references, 'STEP', agent);
        for (const result of selectResults(collector)) result.steps.push(step);
      }
    }
  }
  return skills.flatMap(({ id }) => resultsBySkillId.get(id) ?? []);
}
