import { type Address, buildStorageKey } from '../../model/address.ts';
import { parseNode, type StoredNode } from '../../model/node.ts';
import type { TenantQueryRunner } from '../database.ts';
import { loadStatement, loadUnfilteredStatement } from '../statement.ts';

const LIST_INSTALLED_NODES = loadUnfilteredStatement<{ record: string }>(
  'packages/list-installed-nodes',
);
const LINK_INSTALLED_NODES = loadStatement('packages/link-installed-nodes');
const UNLINK_INSTALLED_NODES = loadStatement('packages/unlink-installed-nodes');

/** Lists every node that the package at `packageAddress` installed, including hidden nodes. */
export async function listUnfilteredInstalledNodes(
  runner: TenantQueryRunner,
  packageAddress: Address,
): Promise<StoredNode[]> {
  const packageKey = buildStorageKey(runner.tenant, packageAddress);
  const rows = await runner.runStatement(LIST_INSTALLED_NODES, { packageKey });
  return rows.map(({ record }) => parseNode(record));
}

/** Links the package to each node at `addresses` that has no `INSTALLED` relationship yet. */
export async function linkInstalledNodes(
  runner: TenantQueryRunner,
  packageAddress: Address,
  addresses: Address[],
): Promise<void> {
  await runner.runStatement(LINK_INSTALLED_NODES, {
    packageKey: buildStorageKey(runner.tenant, packageAddress),
    keys: addresses.map((address) => buildStorageKey(runner.tenant, address)),
  });
}

export async function unlinkInstalledNodes(
  runner: TenantQueryRunner,
  nodes: StoredNode[],
): Promise<void> {
  const keys = nodes.map(({ address }) => buildStorageKey(runner.tenant, address));
  await runner.runStatement(UNLINK_INSTALLED_NODES, { keys });
}
