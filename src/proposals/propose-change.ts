import { getActiveRunId } from '../access/active-run.ts';
import { createForbiddenError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { canReadAllFields, isAutomatedPrincipal, type Principal } from '../access/principal.ts';
import type { Writer } from '../access/writer.ts';
import { findUnsupportedReferences, type SourceText } from '../analysis/grounding.ts';
import { ApplicationError } from '../common/errors.ts';
import { coerceBoolean, coerceString, getProperty } from '../formats/properties.ts';
import { buildNodeVersion } from '../model/draft.ts';
import type { Origin, StoredNode } from '../model/node.ts';
import { buildFileChange, type ChangeRequest, resolveTargetPath } from './file-changes.ts';
import {
  createProposalId,
  MAX_PENDING_PER_AUTHOR,
  type Proposal,
  type ProposalContent,
} from './proposal.ts';
import { type ProposalBase, readBaseFileText, resolveProposalBase } from './proposal-base.ts';
import {
  buildProposalDraft,
  DEFAULT_DEFINITION_FILE,
  listResultingPaths,
  mergeFileChange,
  requireMatchingName,
  scanProposedChanges,
} from './proposal-draft.ts';
import {
  closeProposal,
  insertProposals,
  type ProposalSubmission,
  readPendingProposals,
} from './proposal-store.ts';
import { buildAuthorKey, isProposalAuthor } from './visibility.ts';

const DEFAULT_MAX_PENDING_PER_AGENT = 20;
const MAX_NOTE_LENGTH = 2_000;
const MAX_SOURCES = 2_000;
const MAX_SOURCE_PATH_LENGTH = 300;

export interface ProposalRequest extends ChangeRequest {
  note?: string | null;
  sources?: readonly SourceText[] | null;
}

export function canManageSkills(agent: StoredNode): boolean {
  return coerceBoolean(getProperty(agent.properties, 'manage_skills')) === true;
}

/** Validates a change to a skill and stores it as a pending proposal. No node is modified. */
export async function proposeChange(
  caller: Caller,
  request: ProposalRequest,
): Promise<ProposalSubmission> {
  requireProposePermission(caller.principal);
  enforceRequestLimits(request);
  // The submission is built outside the tenant lock, so a concurrent call can supersede the pending
  // proposal that it extends. The loop then retries with the newer proposal.
  for (;;) {
    const proposalBase = await resolveProposalBase(caller, request);
    const submission = await buildSubmission(caller, request, proposalBase);
    const proposal = await caller.runWrite((writer) =>
      submitProposal(writer, submission, proposalBase),
    );
    if (proposal) return { ...submission, proposal };
  }
}

function requireProposePermission(principal: Principal): void {
  if (!isAutomatedPrincipal(principal) || (principal.agent && canManageSkills(principal.agent))) {
    return;
  }
  throw createForbiddenError('propose changes to skills', 'set manage_skills: true on the agent');
}

function enforceRequestLimits({ note, sources }: ProposalRequest): void {
  if (note && note.length > MAX_NOTE_LENGTH) {
    throw new ApplicationError(
      'LIMIT_EXCEEDED',
      `"note" has ${note.length} characters, and the limit is ${MAX_NOTE_LENGTH}; shorten it`,
    );
  }
  if (sources && sources.length > MAX_SOURCES) {
    throw new ApplicationError(
      'LIMIT_EXCEEDED',
      `"sources" has ${sources.length} files, and the limit is ${MAX_SOURCES}; pass fewer`,
    );
  }
}

async function buildSubmission(
  caller: Caller,
  request: ProposalRequest,
  proposalBase: ProposalBase,
): Promise<ProposalSubmission> {
  const { principal } = caller;
  const { name, address, base, version, pendingSubmission } = proposalBase;
  const previousChanges = pendingSubmission?.content ?? { files: [] };
  const definitionFile = version?.entry ?? DEFAULT_DEFINITION_FILE;
  const text =
    request.action === 'PATCH'
      ? await readBaseFileText(caller, proposalBase, resolveTargetPath(request, definitionFile))
      : null;
  const change = buildFileChange(request, {
    definitionFile,
    paths: listResultingPaths(previousChanges, version),
    text,
  });
  const changes = change ? mergeFileChange(previousChanges, change, version) : previousChanges;
  const { draft } = buildProposalDraft(address, changes, version);
  requireMatchingName(draft, name);

  const origin = pendingSubmission?.proposal.origin ?? determineOrigin(principal, request);
  const { node } = buildNodeVersion(draft, base, principal.actor, { origin });
  if (change && node.digest === (base ?? pendingSubmission?.proposal.subject)?.digest) {
    throw new ApplicationError(
      'BAD_INPUT',
      `the request does not change ${name}; there is nothing to review`,
    );
  }
  if (!isAutomatedPrincipal(principal) && !canReadAllFields(principal, node)) {
    throw createForbiddenError(`propose a skill at ${node.path}, where you could not read it`);
  }

  const changedFile = change?.path === definitionFile ? draft.entry : change?.path;
  const groundingFindings = [
    ...(pendingSubmission?.content.findings ?? []).filter(
      (finding) =>
        finding.kind === 'NOT_IN_SOURCES' && !(request.sources && finding.file === changedFile),
    ),
    ...(request.sources && changedFile
      ? findUnsupportedReferences(changedFile, change?.text ?? '', request.sources)
      : []),
  ];
  const content: ProposalContent = {
    ...changes,
    entryPath: draft.entry,
    body: draft.body,
    findings: [...scanProposedChanges(changes, draft, name), ...groundingFindings],
  };
  const sources = (request.sources ?? []).map(({ path }) => path.slice(0, MAX_SOURCE_PATH_LENGTH));
  const proposal: Proposal = {
    id: createProposalId(),
    status: 'PENDING',
    action: base ? request.action : 'CREATE',
    origin,
    author: principal.actor,
    authorKey: buildAuthorKey(principal),
    onBehalfOf: principal.agent && principal.userId,
    runId: getActiveRunId(caller),
    note: request.note?.trim() || pendingSubmission?.proposal.note,
    createdAt: node.updatedAt,
    subject: change ? node : (base ?? node),
    base,
    skillId: base?.id,
    grantees: principal.agent && !base ? [principal.agent.id] : [],
    evidence: [],
    sources: [...new Set([...(pendingSubmission?.proposal.sources ?? []), ...sources])].slice(
      0,
      MAX_SOURCES,
    ),
  };
  return { proposal, content };
}

function determineOrigin(principal: Principal, { sources }: ProposalRequest): Origin {
  if (sources?.length) return 'LEARNED';
  return isAutomatedPrincipal(principal) ? 'AGENT_WRITTEN' : 'AUTHORED';
}

/** Stores `submission`. Returns undefined if the proposal that it extends is no longer pending. */
async function submitProposal(
  writer: Writer,
  submission: ProposalSubmission,
  { pendingSubmission }: ProposalBase,
): Promise<Proposal | undefined> {
  const { principal } = writer;
  const { proposal } = submission;
  requireProposePermission(principal);
  const pendingProposals = await readPendingProposals(writer, proposal.authorKey);
  if (pendingSubmission) {
    if (!pendingProposals.some(({ id }) => id === pendingSubmission.proposal.id)) return undefined;
    const reason = `its author replaced it with proposal ${proposal.id}`;
    await closeProposal(writer, pendingSubmission.proposal, 'SUPERSEDED', { reason });
  } else {
    const duplicate = pendingProposals.find(
      (candidate) => isProposalAuthor(principal, candidate) && isSameChange(candidate, proposal),
    );
    if (duplicate) return duplicate;
    enforcePendingLimit(principal, pendingProposals.length);
  }
  await insertProposals(writer, [submission]);
  return proposal;
}

/** Makes a retried call idempotent. */
function isSameChange(a: Proposal, b: Proposal): boolean {
  const serializeChange = ({ action, origin, subject, base }: Proposal): string =>
    JSON.stringify([action, origin, subject.address, subject.digest, base?.id, base?.version]);
  return serializeChange(a) === serializeChange(b);
}

function enforcePendingLimit({ agent, actor }: Principal, pendingCount: number): void {
  const setting = coerceString(getProperty(agent?.properties ?? {}, 'max_pending_proposals'));
  const agentLimit = Number.parseInt(setting ?? '', 10);
  const limit = agent
    ? Math.min(agentLimit >= 0 ? agentLimit : DEFAULT_MAX_PENDING_PER_AGENT, MAX_PENDING_PER_AUTHOR)
    : MAX_PENDING_PER_AUTHOR;
  if (pendingCount < limit) return;
  const cause = `${actor} has ${pendingCount} pending proposals, and the limit is ${limit}`;
  throw new ApplicationError(
    'LIMIT_EXCEEDED',
    `${cause}; wait until a reviewer has decided on some`,
  );
}
