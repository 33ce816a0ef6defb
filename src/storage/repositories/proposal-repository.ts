import { ID_UPPER_BOUND } from '../../platform/ids.ts';
import { type CompressedBlob, compressBlob, decompressBlob } from '../blobs.ts';
import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

// Every `runner` must add `$tenant`. `record`, `content` and `pattern` are JSON texts.

interface ProposalRow {
  id: string;
  status: string;
  author: string;
  record: string;
  content: string;
  pattern: string | null;
}

export interface ProposalFilter<Status = string> {
  status?: Status | null;
  authorKey?: string;
  /** Selects the proposals that are older than the one with this id. */
  before?: string | null;
  limit: number;
}

type RecordRow = Pick<ProposalRow, 'record'>;
type PatternRow = { pattern: string; status: string };
type ContentRow = { id: string; content: CompressedBlob };

const INSERT_PROPOSALS = loadStatement('proposals/insert-proposals');
const RECORD_DECISION = loadStatement('proposals/record-decision');
const GET_BY_ID = loadStatement<RecordRow>('proposals/get-by-id');
const READ_CONTENTS = loadStatement<ContentRow>('proposals/read-contents');
const LIST_PROPOSALS = loadStatement<RecordRow>('proposals/list-proposals');
const LIST_BY_STATUS = loadStatement<RecordRow>('proposals/list-by-status');
const LIST_BY_AUTHOR = loadStatement<RecordRow>('proposals/list-by-author');
const LIST_PATTERNS = loadStatement<PatternRow>('proposals/list-patterns');

/** The author index can be used only with a predicate on `status`. */
const ALL_STATUSES = ['PENDING', 'APPROVED', 'REJECTED', 'SUPERSEDED'];

export async function insertProposalRows(runner: QueryRunner, rows: ProposalRow[]): Promise<void> {
  const compressedRows = rows.map((row) => ({ ...row, content: compressBlob(row.content) }));
  await runner.runStatement(INSERT_PROPOSALS, { rows: compressedRows });
}

export async function updateProposalRow(
  runner: QueryRunner,
  row: Pick<ProposalRow, 'id' | 'status' | 'record'>,
): Promise<void> {
  await runner.runStatement(RECORD_DECISION, row);
}

export async function findProposalRecord(
  runner: QueryRunner,
  id: string,
): Promise<string | undefined> {
  const [row] = await runner.runStatement(GET_BY_ID, { id });
  return row?.record;
}

/** Returns the records in descending id order, which is newest first. */
export async function listProposalRecords(
  runner: QueryRunner,
  { status, authorKey, before, limit }: ProposalFilter,
): Promise<string[]> {
  const page = { before: before ?? ID_UPPER_BOUND, limit };
  const statuses = status ? [status] : ALL_STATUSES;
  const rows =
    authorKey === undefined
      ? await runner.runStatement(status ? LIST_BY_STATUS : LIST_PROPOSALS, { ...page, status })
      : await runner.runStatement(LIST_BY_AUTHOR, { ...page, author: authorKey, statuses });
  return rows.map(({ record }) => record);
}

export async function listProposalContentRows(
  runner: QueryRunner,
  ids: string[],
): Promise<Pick<ProposalRow, 'id' | 'content'>[]> {
  const rows = await runner.runStatement(READ_CONTENTS, { ids });
  return rows.map(({ id, content }) => ({ id, content: decompressBlob(content).toString() }));
}

export function listProposalPatterns(runner: QueryRunner, author: string): Promise<PatternRow[]> {
  return runner.runStatement(LIST_PATTERNS, { author });
}
