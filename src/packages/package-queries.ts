import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { findNodes } from '../library/list-nodes.ts';
import { buildPackageAddress } from './installed-nodes.ts';

/** Lists the manifest nodes of the installed packages that `caller` can read, ordered by name. */
export async function listPackages(caller: Caller): Promise<VisibleNode[]> {
  return (await findNodes(caller, { under: buildPackageAddress() })).filter((node) => node.package);
}

export async function requirePackage(caller: Caller, name: string): Promise<VisibleNode> {
  const manifestNode = await caller.findNode(buildPackageAddress(name));
  if (manifestNode?.package === name) return manifestNode;
  const cause = `no package named ${JSON.stringify(name.slice(0, 200))} is installed`;
  throw new ApplicationError('NOT_FOUND', `${cause}; see "skillgraph packages"`);
}

/** Lists the readable nodes of a package, except `manifestNode` itself. */
export async function listPackageNodes(
  caller: Caller,
  manifestNode: VisibleNode,
): Promise<VisibleNode[]> {
  return (await caller.listVisibleNodes()).filter(
    (node) => node.package === manifestNode.package && node.id !== manifestNode.id,
  );
}
