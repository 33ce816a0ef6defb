import type { Caller } from '../access/caller.ts';
import { compareByAddress } from '../access/catalog.ts';
import type { VisibleNode } from '../access/visible-node.ts';

import { findStepAgent } from '../grants/resolve-grant.ts';
import { listSkillReferrers } from '../grants/skill-referrers.ts';
import { createPatchDeadline } from '../library/create-patch.ts';

import { diffText, type FileDiff } from '../library/version-history.ts';
import { listAncestorAddresses } from '../model/address.ts';
import { AGENT, type StoredNode } from '../model/node.ts';
import { findRuns, type VisibleRun } from '../runs/run-history.ts';
import type { SearchService } from '../search/search-service.ts';
import type { ScoredSkill } from '../search/search-skills.ts';
import { hasStaleBase } from './decisions.ts';
import type { ProposalContent } from './proposal.ts';
import { readVersionFileText } from './proposal-base.ts';
import { readProposalContents } from './proposal-store.ts';
import { listGranteeAgents, type VisibleProposal } from './visibility.ts';

// The computed fields of a proposal. Each is evaluated per request, with the caller's permissions.

const MAX_DUPLICATES = 5;

/** Returns the content of each of `proposals`, or null where `isContentVisible` is false. */
export async function loadProposalContents(
  caller: Caller,
  proposals: readonly VisibleProposal[],
): Promise<(ProposalContent | null)[]> {
  const ids = proposals
    .filter(({ isContentVisible }) => isContentVisible)
    .map(({ proposal }) => proposal.id);
  const contents = await readProposalContents(caller, [...new Set(ids)]);
  return proposals.map(
    ({ proposal, isContentVisible }) => (isContentVisible && contents.get(proposal.id)) || null,
  );
}

/** Returns the definition file as it would be published, or null for a deletion. */
export async function loadProposedDefinitionText(
  caller: Caller,
  visibleProposal: VisibleProposal,
  content: ProposalContent | null,
): Promise<string | null> {
  if (!content || visibleProposal.proposal.action === 'DELETE') return null;
  if (content.entry !== undefined) return content.entry;
  const baseVersion = await loadBaseVersion(caller, visibleProposal);
  return (await readVersionFileText(caller, baseVersion, content.entryPath)) ?? null;
}

export async function computeProposalDiff(
  caller: Caller,
  visibleProposal: VisibleProposal,
  content: ProposalContent | null,
): Promise<FileDiff[]> {
  if (!content) return [];
  const baseVersion = await loadBaseVersion(caller, visibleProposal);
  const readBaseText = (path: string) => readVersionFileText(caller, baseVersion, path);
  const deadline = createPatchDeadline();
  if (visibleProposal.proposal.action === 'DELETE') {
    if (!baseVersion) return [];
    const { entry, files } = baseVersion;
    const text = await readBaseText(entry);
    return Promise.all(
      files.map(({ path }) => diffText(path, path === entry ? text : null, undefined, deadline)),
    );
  }
  const diffs: FileDiff[] = [];
  if (content.entry !== undefined) {
    const baseText = baseVersion ? await readBaseText(baseVersion.entry) : undefined;
    diffs.push(await diffText(content.entryPath, baseText, content.entry, deadline));
  }
  for (const { path, text } of content.files) {
    diffs.push(await diffText(path, await readBaseText(path), text ?? undefined, deadline));
  }
  return diffs;
}

export async function findDuplicateSkills(
  caller: Caller,
  search: SearchService,
  visibleProposal: VisibleProposal,
  content: ProposalContent | null,
): Promise<ScoredSkill[]> {
  const { subject, skillId, action } = visibleProposal.proposal;
  if (!content || action === 'DELETE') return [];
  const text = { name: subject.name, properties: subject.properties, body: content.body };
  const similarSkills = await search.findSimilarSkills(caller, text, MAX_DUPLICATES + 1);
  return similarSkills.filter(({ skill }) => skill.id !== skillId).slice(0, MAX_DUPLICATES);
}

/** Returns the agents that use the skill, also through a step, or that would get a new skill. */
export async function listAffectedAgents(
  caller: Caller,
  { proposal, skill }: VisibleProposal,
): Promise<VisibleNode[]> {
  if (!skill && proposal.skillId !== undefined) return [];
  const agents = skill
    ? await listAgentsUsingSkill(caller, skill)
    : [
        ...(await listGranteeAgents(caller, proposal)),
        ...(await listAgentsReferencingAddress(caller, proposal.subject)),
      ];
  return [...new Map(agents.map((agent) => [agent.id, agent])).values()];
}

async function listAgentsUsingSkill(caller: Caller, skill: VisibleNode): Promise<VisibleNode[]> {
  const [referrers] = await listSkillReferrers(caller, [skill]);
  const stepAgents = await Promise.all(
    (referrers?.steps ?? []).map((step) => findStepAgent(caller, step)),
  );
  return [...(referrers?.agents ?? []), ...stepAgents.filter((agent) => agent !== null)];
}

/** Returns the agents that list the address of a new skill, or one of its ancestors. */
async function listAgentsReferencingAddress(
  caller: Caller,
  { address }: StoredNode,
): Promise<VisibleNode[]> {
  if (caller.principal.agent) return [];
  const referrers = await caller.getOrCompute(`awaiting|${address}`, (view) =>
    view.listReferrers([address, ...listAncestorAddresses(address)]),
  );
  return referrers.filter(({ nodeType }) => nodeType === AGENT).sort(compareByAddress);
}

export async function listEvidenceRuns(
  caller: Caller,
  { proposal }: VisibleProposal,
): Promise<VisibleRun[]> {
  return proposal.evidence.length === 0 ? [] : findRuns(caller, proposal.evidence);
}

export async function isProposalStale(
  caller: Caller,
  visibleProposal: VisibleProposal,
): Promise<boolean> {
  const { status, base, subject } = visibleProposal.proposal;
  if (status !== 'PENDING') return false;
  return base ? hasStaleBase(visibleProposal) : (await caller.findNode(subject.address)) !== null;
}

/** Loads the version on which a proposal is based, if it has one that `caller` may read. */
async function loadBaseVersion(caller: Caller, { proposal }: VisibleProposal) {
  const node = caller.principal.policy.filterNode(proposal.base);
  return node && caller.loadVersion(node);
}
