import type { Writer } from '../access/writer.ts';
import type { QueryRunner } from '../storage/database.ts';
import {
  findProposalRecord,
  insertProposalRows,
  listProposalContentRows,
  listProposalRecords,
  type ProposalFilter,
  updateProposalRow,
} from '../storage/repositories/proposal-repository.ts';
import {
  isProposalId,
  MAX_PENDING_PER_AUTHOR,
  type Proposal,
  type ProposalContent,
  type ProposalDecision,
  type ProposalStatus,
} from './proposal.ts';

// These reads are not authorized. A proposal must pass `filterProposal` before a user receives it.

export interface ProposalSubmission {
  proposal: Proposal;
  content: ProposalContent;
  /** For a promoted skill, the JSON that identifies its cluster to later promotion jobs. */
  pattern?: string;
}

/** Stores `submissions`, and appends an audit event for each. */
export async function insertProposals(
  writer: Writer,
  submissions: ProposalSubmission[],
): Promise<void> {
  if (submissions.length === 0) return;
  const rows = submissions.map(({ proposal, content, pattern }) => ({
    id: proposal.id,
    status: proposal.status,
    author: proposal.authorKey,
    record: JSON.stringify(proposal),
    content: JSON.stringify(content),
    pattern: pattern ?? null,
  }));
  await insertProposalRows(writer, rows);
  await writer.appendAuditEvents(
    submissions.map(({ proposal: { id, action, author, subject, base } }) => ({
      action: 'propose',
      address: subject.address,
      nodeId: base?.id,
      versionBefore: base?.version,
      detail: `proposal ${id}: ${action.toLowerCase()}, by ${author}`,
    })),
  );
}

/** Records the decision on a pending proposal, and returns the updated proposal. */
export async function closeProposal(
  writer: Writer,
  proposal: Proposal,
  status: Exclude<ProposalStatus, 'PENDING'>,
  outcome: Partial<ProposalDecision>,
): Promise<Proposal> {
  const at = new Date().toISOString();
  const decision = { by: writer.principal.actor, at, edited: false, ...outcome };
  const closedProposal = { ...proposal, status, decision };
  await updateProposalRow(writer, {
    id: proposal.id,
    status,
    record: JSON.stringify(closedProposal),
  });
  return closedProposal;
}

export async function readProposal(runner: QueryRunner, id: string): Promise<Proposal | undefined> {
  const record = isProposalId(id) ? await findProposalRecord(runner, id) : undefined;
  return record && JSON.parse(record);
}

/** Returns the proposals that match `filter`, newest first. */
export async function readProposals(
  runner: QueryRunner,
  filter: ProposalFilter<ProposalStatus>,
): Promise<Proposal[]> {
  return (await listProposalRecords(runner, filter)).map((record) => JSON.parse(record));
}

export function readPendingProposals(runner: QueryRunner, authorKey: string): Promise<Proposal[]> {
  return readProposals(runner, { status: 'PENDING', authorKey, limit: MAX_PENDING_PER_AUTHOR });
}

export async function readProposalContents(
  runner: QueryRunner,
  ids: string[],
): Promise<Map<string, ProposalContent>> {
  const rows = await listProposalContentRows(runner, ids);
  return new Map(rows.map(({ id, content }) => [id, JSON.parse(content)]));
}

export async function readProposalContent(
  runner: QueryRunner,
  { id }: Proposal,
): Promise<ProposalContent> {
  const content = (await readProposalContents(runner, [id])).get(id);
  if (!content) throw new Error(`proposal ${id} has no content`);
  return content;
}
