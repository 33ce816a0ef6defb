import { type Address, buildStorageKey } from '../../model/address.ts';
import type { TenantQueryRunner } from '../database.ts';
import { loadStatement, loadUnfilteredStatement } from '../statement.ts';

type AuditRow = { number: number; record: string };

const APPEND_EVENTS = loadStatement('audit/append-events');
const GET_EVENT_NUMBER = loadUnfilteredStatement<AuditRow>('audit/get-event-number');
const LIST_EVENTS = loadUnfilteredStatement<AuditRow>('audit/list-events');
const LIST_EVENTS_BY_ACTOR = loadUnfilteredStatement<AuditRow>('audit/list-by-actor');
const LIST_EVENTS_BY_SUBJECTS = loadUnfilteredStatement<AuditRow>('audit/list-by-subjects');

const MAX_BATCH_SIZE = 5_000;

export interface StoredAuditEvent {
  /** Random, because a sequential cursor would disclose the number of hidden events. */
  id: string;
  actor: string;
  at: string;
  /** For example `create`, `update`, `grant`, `approve` or `token.revoke`. */
  action: string;
  /** The affected node. Read access to it decides who may read the event. */
  address?: Address;
  nodeId?: string;
  versionBefore?: number;
  versionAfter?: number;
  /** A short description. It must contain no secret and no content of a node. */
  detail?: string;
}

interface AuditScan {
  addresses?: Address[];
  actor?: string;
  action?: string;
  /** The exclusive upper bound of the event number. */
  beforeNumber?: number;
  initialBatchSize: number;
}

export async function insertAuditEvents(
  runner: TenantQueryRunner,
  events: StoredAuditEvent[],
): Promise<void> {
  const { tenant } = runner;
  const rows = events.map((event) => {
    const { id, address, actor, action } = event;
    const subject = address ? buildStorageKey(tenant, address) : null;
    return { id, subject, actor, action, record: JSON.stringify(event) };
  });
  await runner.runStatement(APPEND_EVENTS, { tenant, rows });
}

export async function findUnfilteredAuditEvent(
  runner: TenantQueryRunner,
  id: string,
): Promise<{ number: number; event: StoredAuditEvent } | undefined> {
  const [row] = await runner.runStatement(GET_EVENT_NUMBER, { tenant: runner.tenant, id });
  return row && { number: row.number, event: JSON.parse(row.record) };
}

/** Yields the matching events, newest first, in batches of increasing size. */
export async function* iterateUnfilteredAuditEvents(
  runner: TenantQueryRunner,
  { addresses, actor, action, beforeNumber, initialBatchSize }: AuditScan,
): AsyncGenerator<StoredAuditEvent[]> {
  const { tenant } = runner;
  const subjects = addresses?.map((address) => buildStorageKey(tenant, address)) ?? null;
  const filter = { tenant, subjects, actor: actor ?? null, action: action ?? null };
  const tenantStatement = filter.actor === null ? LIST_EVENTS : LIST_EVENTS_BY_ACTOR;
  const statement = subjects ? LIST_EVENTS_BY_SUBJECTS : tenantStatement;
  let before = beforeNumber ?? Number.MAX_SAFE_INTEGER;
  for (let limit = initialBatchSize; ; limit = Math.min(limit * 4, MAX_BATCH_SIZE)) {
    const rows = await runner.runStatement(statement, { ...filter, before, limit });
    yield rows.map(({ record }) => JSON.parse(record));
    const lastRow = rows[limit - 1];
    if (!lastRow) return;
    before = lastRow.number;
  }
}
