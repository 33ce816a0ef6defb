import { createForbiddenError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { isAutomatedPrincipal } from '../access/principal.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import { coerceString } from '../formats/properties.ts';
import { addSkillReference } from '../grants/edit-grant.ts';
import { archiveNodes } from '../library/delete-node.ts';
import { parseDestination, resolveDestination } from '../library/destination.ts';
import { EXPECTED_AGENT_TYPE, EXPECTED_SKILL_TYPE } from '../library/edit-node.ts';
import { upsertNode } from '../library/upsert-nodes.ts';
import { requireVersion } from '../library/versions.ts';
import { type Address, parseAddress, parseLocation } from '../model/address.ts';
import type { StoredVersion } from '../model/node.ts';
import { resolveTargetPath, validateFileChange } from './file-changes.ts';
import type { Proposal } from './proposal.ts';
import { buildProposedSkillAddress } from './proposal-base.ts';
import {
  buildProposalDraft,
  DEFAULT_DEFINITION_FILE,
  listResultingPaths,
  mergeFileChange,
  type ProposedChanges,
  requireMatchingName,
} from './proposal-draft.ts';
import { closeProposal, readProposal, readProposalContent } from './proposal-store.ts';
import { filterProposal, listGranteeAgents, type VisibleProposal } from './visibility.ts';

const MAX_REASON_LENGTH = 2_000;

/** The changes that a reviewer makes when approving. A file with null `text` is removed. */
export interface ProposalAmendments {
  content?: string | null;
  files?: readonly { path: string; text?: string | null }[] | null;
  path?: string | null;
  grantTo?: readonly string[] | null;
}

interface PublishResult {
  skill: VisibleNode;
  version?: number;
  edited: boolean;
}

/** Publishes a proposal. The tenant lock ensures that a concurrent approval gets a conflict. */
export function approveProposal(
  caller: Caller,
  id: string,
  amendments: ProposalAmendments = {},
): Promise<Proposal> {
  return withPendingProposal(caller, id, 'approve', async (writer, visibleProposal) => {
    const { proposal, skill: currentSkill } = visibleProposal;
    validateAmendments(proposal, amendments);
    requireCurrentBase(visibleProposal);
    const { skill, version, edited } =
      currentSkill && proposal.action === 'DELETE'
        ? await archiveSkill(writer, currentSkill)
        : await publishProposal(caller, writer, visibleProposal, amendments);
    await writer.appendAuditEvents([
      {
        action: 'approve',
        address: skill.address,
        nodeId: skill.id,
        versionBefore: proposal.base?.version,
        versionAfter: version,
        detail: `proposal ${id} by ${proposal.author}${edited ? ', edited' : ''}`,
      },
    ]);
    const outcome = { version, edited };
    return closeProposal(writer, { ...proposal, skillId: skill.id }, 'APPROVED', outcome);
  });
}

export async function rejectProposal(
  caller: Caller,
  id: string,
  reason: string,
): Promise<Proposal> {
  if (reason.trim() === '' || reason.length > MAX_REASON_LENGTH) {
    const cause = `"reason" has ${reason.length} characters, and must be non-blank with at most ${MAX_REASON_LENGTH}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; explain the rejection to the author`);
  }
  return withPendingProposal(caller, id, 'reject', async (writer, { proposal, skill }) => {
    const { address } = skill ?? proposal.subject;
    const detail = `proposal ${id} by ${proposal.author}`;
    await writer.appendAuditEvents([
      { action: 'reject', address, nodeId: proposal.skillId, detail },
    ]);
    return closeProposal(writer, proposal, 'REJECTED', { reason: reason.trim() });
  });
}

/** Whether the target skill was modified or deleted after the proposal was created. */
export function hasStaleBase({ proposal: { base }, skill }: VisibleProposal): boolean {
  return base !== undefined && skill?.version !== base.version;
}

async function withPendingProposal(
  caller: Caller,
  id: string,
  verb: string,
  decide: (writer: Writer, visibleProposal: VisibleProposal) => Promise<Proposal>,
): Promise<Proposal> {
  if (isAutomatedPrincipal(caller.principal)) {
    throw createForbiddenError(
      `${verb} a proposal with an agent or run token`,
      'use the token of a user',
    );
  }
  return caller.runWrite(async (writer) => {
    const proposal = await readProposal(writer, id);
    const visibleProposal = proposal && (await filterProposal(caller, proposal));
    if (!visibleProposal) {
      const cause = `there is no proposal ${JSON.stringify(id.slice(0, 40))} for you to review`;
      throw new ApplicationError('NOT_FOUND', `${cause}; list them with "skillgraph proposals"`);
    }
    if (!visibleProposal.canReview) throw createForbiddenError(`${verb} this proposal`);
    const { status, decision } = visibleProposal.proposal;
    if (decision) {
      const detail = status === 'SUPERSEDED' ? `(${decision.reason})` : `by ${decision.by}`;
      const cause = `proposal ${id} is already ${status.toLowerCase()} ${detail}`;
      throw new ApplicationError(
        'CONFLICT',
        `${cause}; list the pending ones with "skillgraph proposals"`,
      );
    }
    return decide(writer, visibleProposal);
  });
}

function validateAmendments({ base, action }: Proposal, amendments: ProposalAmendments): void {
  const isProvided = (key: keyof ProposalAmendments): boolean => (amendments[key] ?? null) !== null;
  if (base && (isProvided('path') || isProvided('grantTo'))) {
    const cause = '"path" and "grantTo" apply only to a new skill';
    throw new ApplicationError('BAD_INPUT', `${cause}; omit them, then move or grant the skill`);
  }
  if (action === 'DELETE' && (isProvided('content') || amendments.files?.length)) {
    throw new ApplicationError(
      'BAD_INPUT',
      '"content" and "files" do not apply to a deletion; omit them, or reject the proposal',
    );
  }
}

function requireCurrentBase(visibleProposal: VisibleProposal): void {
  if (!hasStaleBase(visibleProposal)) return;
  const { skill, proposal } = visibleProposal;
  const currentState = skill ? `is at version ${skill.version}` : 'has been deleted';
  const cause = `${(skill ?? proposal.subject).path} ${currentState}, and the proposal is based on version ${proposal.base?.version}`;
  throw new ApplicationError(
    'CONFLICT',
    `${cause}; reject it, so that its author can redo the change`,
  );
}

async function archiveSkill(writer: Writer, skill: VisibleNode): Promise<PublishResult> {
  await archiveNodes(writer, [skill], { approval: true });
  return { skill, edited: false };
}

async function publishProposal(
  caller: Caller,
  writer: Writer,
  { proposal, skill: currentSkill }: VisibleProposal,
  amendments: ProposalAmendments,
): Promise<PublishResult> {
  const base = currentSkill
    ? await requireVersion(caller, currentSkill, currentSkill.version)
    : undefined;
  const changes = applyAmendments(await readProposalContent(writer, proposal), amendments, base);
  const { draft, blobs } = buildProposalDraft(proposal.subject.address, changes, base);
  if (currentSkill) requireMatchingName(draft, currentSkill.name);
  const name = coerceString(draft.properties.name) ?? proposal.subject.name;
  const address =
    currentSkill?.address ??
    (amendments.path
      ? resolveDestination(parseDestination(amendments.path), () => name)
      : buildProposedSkillAddress(name));

  await writer.storeBlobs(blobs);
  const baseVersion = currentSkill?.version ?? 0;
  const options = { approval: true, origin: proposal.origin, baseVersion };
  await upsertNode(writer, { ...draft, ...parseLocation(address) }, options);
  const skill = await writer.requireNode(address, EXPECTED_SKILL_TYPE);
  if (!currentSkill) await grantNewSkill(caller, writer, proposal, address, amendments);
  return { skill, version: skill.version, edited: skill.digest !== proposal.subject.digest };
}

function applyAmendments(
  proposedChanges: ProposedChanges,
  { content, files }: ProposalAmendments,
  base?: StoredVersion,
): ProposedChanges {
  const definitionFile = base?.entry ?? DEFAULT_DEFINITION_FILE;
  const edits = [
    ...(typeof content === 'string' ? [{ path: definitionFile, text: content }] : []),
    ...(files ?? []),
  ];
  return edits.reduce<ProposedChanges>((changes, { path: filePath, text = null }) => {
    const path = resolveTargetPath({ action: 'WRITE_FILE', filePath }, definitionFile);
    const paths = listResultingPaths(changes, base);
    if (text === null && !paths.includes(path)) return changes;
    const change = validateFileChange({ path, text }, { definitionFile, paths });
    return mergeFileChange(changes, change, base);
  }, proposedChanges);
}

async function grantNewSkill(
  caller: Caller,
  writer: Writer,
  proposal: Proposal,
  skill: Address,
  { grantTo }: ProposalAmendments,
): Promise<void> {
  const addresses =
    grantTo?.map((path) => parseAddress(path)) ??
    (await listGranteeAgents(caller, proposal)).map(({ address }) => address);
  for (const address of new Set(addresses)) {
    const agent = await writer.requireNode(address, EXPECTED_AGENT_TYPE);
    await addSkillReference(writer, agent, skill, { approval: true });
  }
}
