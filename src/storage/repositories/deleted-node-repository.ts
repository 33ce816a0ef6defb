import { buildStorageKey } from '../../model/address.ts';
import type { StoredNode } from '../../model/node.ts';
import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

const ARCHIVE_NODES = loadStatement('deleted-nodes/archive-nodes');
const UNARCHIVE_NODES = loadStatement('deleted-nodes/unarchive-nodes');

type TenantQueryRunner = QueryRunner & { readonly tenant: string };

/** Stores `nodes` with `deletedAt` as their `updatedAt`, which groups the nodes of one deletion. */
export async function insertDeletedNodes(
  runner: TenantQueryRunner,
  nodes: StoredNode[],
  deletedAt: string,
): Promise<void> {
  const rows = nodes.map((node) => ({
    key: buildDeletedNodeKey(runner.tenant, node),
    record: JSON.stringify({ ...node, updatedAt: deletedAt }),
  }));
  await runner.runStatement(ARCHIVE_NODES, { rows });
}

export async function removeDeletedNodes(
  runner: TenantQueryRunner,
  nodes: StoredNode[],
): Promise<void> {
  const keys = nodes.map((node) => buildDeletedNodeKey(runner.tenant, node));
  await runner.runStatement(UNARCHIVE_NODES, { keys });
}

function buildDeletedNodeKey(tenant: string, { address, id }: StoredNode): string {
  return buildStorageKey(tenant, address, id);
}
