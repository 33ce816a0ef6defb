import type { Caller } from '../access/caller.ts';
import type { GraphView, VisibleStep } from '../access/graph-view.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { Address } from '../model/address.ts';
import type { StepLocator } from '../model/credential-claim.ts';
import { AGENT } from '../model/node.ts';
import { getStepAgentReference } from '../model/steps.ts';
import { resolveAgentTools } from './agent-tools.ts';
import {
  CandidateCollector,
  type GrantCandidate,
  isAgentUsingGlobalSkills,
} from './candidate-collector.ts';
import { Grant } from './grant.ts';

/** Resolves the grant of the caller's credential; null if the credential has no agent. */
export function resolveCallerGrant(caller: Caller): Promise<Grant | null> {
  const { agent, claim } = caller.principal;
  return agent ? resolveGrant(caller, agent, claim.step) : Promise.resolve(null);
}

/**
 * Resolves an agent's grant, in the step at `locator` if given. It contains only what both the
 * agent and the caller may read.
 */
export function resolveGrant(
  caller: Caller,
  { address }: VisibleNode,
  locator?: StepLocator,
): Promise<Grant | null> {
  const key = locator
    ? `step-grant|${address}|${buildStepCacheKey(caller, locator)}`
    : `grant|${address}`;
  return caller.getOrCompute(key, async (view) => {
    const step = locator && (await view.findStep(locator));
    return step === null ? null : buildGrant(view, address, step);
  });
}

/** Returns the step at `locator`; null if it is absent or unreadable. */
export function findStep(caller: Caller, locator: StepLocator): Promise<VisibleStep | null> {
  return caller.getOrCompute(`step|${buildStepCacheKey(caller, locator)}`, (view) =>
    view.findStep(locator),
  );
}

/** Returns the agent that `step` references; null if it is `$auto`, absent or unreadable. */
export async function findStepAgent(
  caller: Caller,
  step: VisibleStep,
): Promise<VisibleNode | null> {
  const reference = getStepAgentReference(step);
  const node = reference && (await caller.findNode(reference.target));
  return node?.nodeType === AGENT ? node : null;
}

function buildStepCacheKey(caller: Caller, { flow, id }: StepLocator): string {
  return JSON.stringify([flow, id, caller.principal.claim.step?.flow]);
}

async function buildGrant(
  view: GraphView,
  address: Address,
  step?: VisibleStep,
): Promise<Grant | null> {
  const stepReferences = step?.references.filter(({ property }) => property === 'skills') ?? [];
  const getReachableNodes = await view.traverseReferences([
    address,
    ...stepReferences.map(({ target }) => target),
  ]);
  const agent = getReachableNodes().lookUpNodes(address)[0]?.node;
  if (agent?.nodeType !== AGENT) return null;

  const reachableNodes = getReachableNodes(agent);
  // A decision step runs no tools, so its grant has only the prompt and the rules.
  if (step && !step.loadsSkills) {
    return new Grant({
      agent,
      candidates: [],
      unreadableLocalSkills: [],
      instructions: [],
      tools: [],
      danglingTools: [],
    });
  }
  const collector = new CandidateCollector(reachableNodes)
    .addReferences(agent.references, 'AGENT', agent)
    .addReferences(stepReferences, 'STEP', agent);
  // A user sees which global skills the agent opts out of. The agent must not learn their names.
  if (isAgentUsingGlobalSkills(agent) || !view.isAgentCaller) collector.addGlobalSkills(agent);
  const { candidates } = collector;
  const hasPinnedVersions = candidates.some(({ pinnedVersion }) => pinnedVersion !== undefined);
  return new Grant({
    agent,
    candidates: hasPinnedVersions
      ? await Promise.all(
          candidates.map((candidate) => resolvePinnedVersion(view, candidate, agent)),
        )
      : candidates,
    unreadableLocalSkills: isAgentUsingGlobalSkills(agent)
      ? reachableNodes.listUnreadableLocalSkills()
      : [],
    instructions: collector.instructions,
    ...resolveAgentTools(agent, reachableNodes),
  });
}

async function resolvePinnedVersion(
  view: GraphView,
  candidate: GrantCandidate,
  agent: VisibleNode,
): Promise<GrantCandidate> {
  const { skill, pinnedVersion, exclusionCause } = candidate;
  if (!skill || pinnedVersion === undefined || exclusionCause) return candidate;
  if (!Number.isInteger(pinnedVersion) || pinnedVersion < 1 || pinnedVersion > skill.version) {
    const detail = `the reference pins version ${pinnedVersion}, and the skill has versions 1 to ${skill.version}`;
    return { ...candidate, exclusionCause: { reason: 'MISSING_VERSION', detail } };
  }
  const pinnedSkill = await view.findPinnedNode(skill, pinnedVersion, agent);
  if (pinnedSkill) return { ...candidate, skill: pinnedSkill };
  const detail = `the reference pins version ${pinnedVersion}, which the roles of the agent or the caller cannot read`;
  return { ...candidate, exclusionCause: { reason: 'UNREADABLE', detail } };
}
