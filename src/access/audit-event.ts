import { createRandomId } from '../platform/ids.ts';
import type { OrderedWrite } from '../storage/graph.ts';
import {
  insertAuditEvents,
  type StoredAuditEvent,
} from '../storage/repositories/audit-repository.ts';

export type AuditEvent = StoredAuditEvent;

export type AuditEntry = Omit<AuditEvent, 'id' | 'actor' | 'at'>;

/** Appends `entries` in the transaction of the changes that they describe. */
export async function appendAuditEvents(
  write: OrderedWrite,
  actor: string,
  entries: AuditEntry[],
): Promise<void> {
  if (entries.length === 0) return;
  const at = new Date().toISOString();
  const events = entries.map((entry) => ({ ...entry, id: createRandomId(), actor, at }));
  await insertAuditEvents(write, events);
}
