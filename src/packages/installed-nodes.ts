import { createForbiddenError } from '../access/authorization.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { Writer } from '../access/writer.ts';
import type { ApplicationError } from '../common/errors.ts';
import { archiveNodes } from '../library/delete-node.ts';
import { type Address, formatAddress } from '../model/address.ts';
import type { StoredNode } from '../model/node.ts';
import { PACKAGES_WORKSPACE } from '../sources/import-location.ts';
import { unlinkInstalledNodes } from '../storage/repositories/package-repository.ts';

/** Returns the address of a package's manifest node, or without `name` that of their parent. */
export function buildPackageAddress(name = ''): Address {
  return formatAddress({ workspace: PACKAGES_WORKSPACE, path: `/${name}` });
}

/** Lists the readable manifest nodes within the transaction of `writer`. */
export async function listManifestNodes(writer: Writer): Promise<VisibleNode[]> {
  return (await writer.listDescendants(buildPackageAddress())).filter((node) => node.package);
}

/** Returns an error unless `writer` may remove all `nodes`. It names none, as some may be hidden. */
export function checkPackageRemovalAccess(
  writer: Writer,
  packageName: string,
  nodes: StoredNode[],
): ApplicationError | undefined {
  return nodes.some((before) => writer.checkWriteAccess({ before }))
    ? createForbiddenError(`remove some of the nodes of the package "${packageName}"`)
    : undefined;
}

/** Unlinks `nodes` from their package and archives them with their history. */
export async function removeInstalledNodes(writer: Writer, nodes: StoredNode[]): Promise<void> {
  if (nodes.length === 0) return;
  await unlinkInstalledNodes(writer, nodes);
  await archiveNodes(writer, nodes);
}
