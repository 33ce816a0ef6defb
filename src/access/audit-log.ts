import { ApplicationError } from '../common/errors.ts';
import { type Page, readFilteredPage } from '../common/page.ts';
import type { Address } from '../model/address.ts';
import { isImplicitFolder } from '../model/node.ts';
import {
  findUnfilteredAuditEvent,
  iterateUnfilteredAuditEvents,
} from '../storage/repositories/audit-repository.ts';
import type { AuditEvent } from './audit-event.ts';
import type { Caller } from './caller.ts';
import { findNodeByAddress } from './catalog.ts';
import { isFieldVisible, type VisibleNode } from './visible-node.ts';

/** For up to this many readable nodes, an index lookup per node is faster than a scan of the log. */
const MAX_SUBJECTS = 2_000;

/** The field whose value an action would disclose. */
const FIELDS_BY_ACTION = new Map([
  ['enable', 'enabled'],
  ['disable', 'enabled'],
  ['grant', 'skills'],
  ['ungrant', 'skills'],
  ['set-skills', 'skills'],
]);

interface AuditQuery {
  address?: Address;
  actor?: string;
  action?: string;
  first: number;
  after?: string;
}

/** Restricts the log to what one caller may read. Without `addresses`, the whole log is scanned. */
interface AuditFilter {
  addresses?: Address[];
  filterEvent: (event: AuditEvent) => AuditEvent | undefined;
}

/** Lists events, newest first. Filtering precedes paging, so a page discloses no hidden event. */
export async function listAuditEvents(
  caller: Caller,
  query: AuditQuery,
): Promise<Page<AuditEvent>> {
  const { actor, action, first, after } = query;
  const { addresses, filterEvent } = await buildAuditFilter(caller, query.address);
  const beforeNumber = after ? await resolveCursorNumber(caller, after, filterEvent) : undefined;
  async function* iterateVisibleEvents(): AsyncGenerator<AuditEvent[]> {
    const scan = { addresses, actor, action, beforeNumber, initialBatchSize: first + 1 };
    for await (const events of iterateUnfilteredAuditEvents(caller, scan)) {
      yield events.flatMap((event) => filterEvent(event) ?? []);
    }
  }
  return readFilteredPage(iterateVisibleEvents(), first, ({ id }) => id);
}

async function resolveCursorNumber(
  caller: Caller,
  id: string,
  filterEvent: AuditFilter['filterEvent'],
): Promise<number> {
  const row = await findUnfilteredAuditEvent(caller, id);
  if (row && filterEvent(row.event)) return row.number;
  // The message omits `id`, so that it is identical for a hidden event and an absent one.
  throw new ApplicationError(
    'BAD_INPUT',
    '"after" is not a cursor; pass the endCursor of the last page',
  );
}

async function buildAuditFilter(
  caller: Caller,
  address: Address | undefined,
): Promise<AuditFilter> {
  const { isAdmin, agent } = caller.principal;
  if (isAdmin) return { addresses: address ? [address] : undefined, filterEvent: (event) => event };
  // An agent reads its current grant, but no history.
  if (agent) return { addresses: [], filterEvent: () => undefined };

  const [currentNodes, deletedNodes] = await Promise.all([
    address ? caller.lookUpNodes(address) : caller.listVisibleNodes(),
    caller.listDeletedNodes(address ?? ''),
  ]);
  const deletedNodesById = new Map(deletedNodes.map((node) => [node.id, node]));
  const filterEvent = (event: AuditEvent): AuditEvent | undefined => {
    const candidates = [
      event.address && findNodeByAddress(currentNodes, event.address),
      deletedNodesById.get(event.nodeId ?? ''),
    ];
    const node = candidates.find((candidate) => candidate && isEventAboutNode(event, candidate));
    return node ? redactEvent(event, node) : undefined;
  };
  if (address) return { addresses: [address], filterEvent };
  if (currentNodes.length + deletedNodesById.size > MAX_SUBJECTS) return { filterEvent };
  return {
    addresses: [...new Set([...currentNodes, ...deletedNodes].map((node) => node.address))],
    filterEvent,
  };
}

/** False for an event of an earlier node at the same address, or from before `node` was moved. */
function isEventAboutNode({ address, nodeId }: AuditEvent, node: VisibleNode): boolean {
  return !isImplicitFolder(node) && address === node.address && (nodeId ?? node.id) === node.id;
}

function redactEvent(event: AuditEvent, node: VisibleNode): AuditEvent | undefined {
  const field = FIELDS_BY_ACTION.get(event.action);
  if (field && !isFieldVisible(node, field)) return undefined;
  // `detail` can name hidden nodes, such as the source of a move or a granted skill.
  return { ...event, detail: undefined };
}
