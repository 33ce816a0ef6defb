import type { Caller } from '../access/caller.ts';
import { canReadAllFields, isAutomatedPrincipal, type Principal } from '../access/principal.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { buildAlias } from '../model/address.ts';
import type { Proposal } from './proposal.ts';

/** A proposal that passed `filterProposal` for the caller. */
export interface VisibleProposal {
  proposal: Proposal;
  /** The skill as it is published now, if the caller may read it. */
  skill: VisibleNode | null;
  /** False for an author who can no longer read the skill, and may read only the outcome. */
  isContentVisible: boolean;
  /** Whether the caller may approve or reject the proposal while it is pending. */
  canReview: boolean;
}

export function buildAuthorKey({ agent, actor }: Principal): string {
  return agent ? `agent|${agent.id}` : `user|${actor}`;
}

/** An agent is the author only while it acts for the same user, which keeps users' data apart. */
export function isProposalAuthor(principal: Principal, proposal: Proposal): boolean {
  const onBehalfOf = principal.agent && principal.userId;
  return proposal.authorKey === buildAuthorKey(principal) && proposal.onBehalfOf === onBehalfOf;
}

/** Returns null if `caller` may not read `proposal`, which must then be treated as absent. */
export async function filterProposal(
  caller: Caller,
  proposal: Proposal,
): Promise<VisibleProposal | null> {
  const { principal } = caller;
  const { subject, base, skillId } = proposal;
  const skillStates = base ? [subject, base] : [subject];
  const isAuthor = isProposalAuthor(principal, proposal);
  const canApprove =
    !isAutomatedPrincipal(principal) &&
    skillStates.every((node) => principal.policy.evaluateAccess('approve', node));
  if (!isAuthor && !canApprove) return null;

  const skill = skillId === undefined ? null : await caller.findNode(buildAlias('id', skillId));
  const isReadable =
    principal.isAdmin ||
    (skillStates.every((node) => canReadAllFields(principal, node)) &&
      (skill ? !skill.mask : await hasNoHiddenSkill(caller, proposal)) &&
      (proposal.origin !== 'PROMOTED' || (await listGranteeAgents(caller, proposal)).length > 0));
  if (!isAuthor && !isReadable) return null;
  return {
    proposal,
    skill,
    isContentVisible: isReadable || !base,
    canReview: canApprove && isReadable,
  };
}

/** Returns the readable agents to which a new skill would be granted. */
export async function listGranteeAgents(
  caller: Caller,
  { grantees }: Proposal,
): Promise<VisibleNode[]> {
  const agents = await Promise.all(grantees.map((id) => caller.findNode(buildAlias('id', id))));
  return agents.filter((agent) => agent !== null);
}

/** A skill that is not found may be hidden. A deleted one is authorized in its last state. */
async function hasNoHiddenSkill(caller: Caller, { skillId, subject }: Proposal): Promise<boolean> {
  if (skillId === undefined) return true;
  const deletedNodes = await caller.listDeletedNodes(subject.address);
  return deletedNodes.some((node) => node.id === skillId && !node.mask);
}

/** For a proposal that `caller` just created or decided, and whose outcome it may always read. */
export async function filterOwnProposal(
  caller: Caller,
  proposal: Proposal,
): Promise<VisibleProposal> {
  const outcome = { proposal, skill: null, isContentVisible: false, canReview: false };
  return (await filterProposal(caller, proposal)) ?? outcome;
}
