import type { Writer } from '../access/writer.ts';
import { type Address, formatAddress } from '../model/address.ts';
import { AGENT, isImplicitFolder, type StoredNode, USER } from '../model/node.ts';
import type { ChangedItem, ImportJob } from './import/parse-import-items.ts';

/** Tokens and feeds name these nodes by id, so reusing the id would make them valid again. */
const CREDENTIAL_OWNER_TYPES = [AGENT, USER];

interface ReinstallPlan {
  /** Archived nodes that the package contains again. They continue their version history. */
  archivedNodes: StoredNode[];
  /** Nodes that were undeleted and not edited since. They are added to the package again. */
  undeletedAddresses: Set<Address>;
  /** The input items. One whose archived node is disabled and not reused is disabled too. */
  items: ChangedItem[];
}

/** Matches `items` with the nodes of `packageName` that an uninstall or an upgrade removed. */
export async function planReinstall(
  writer: Writer,
  { caller, provenance }: ImportJob,
  packageName: string,
  items: ChangedItem[],
): Promise<ReinstallPlan> {
  const existingNodes = await Promise.all(
    items.map(async ({ draft }) => {
      const [node] = await writer.lookUpNodes(formatAddress(draft));
      return node && !isImplicitFolder(node) ? node : undefined;
    }),
  );
  const latestArchivedByAddress = new Map(
    (existingNodes.includes(undefined) ? await caller.listDeletedNodes('') : [])
      .filter((node) => node.package === packageName)
      .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt))
      .map((node) => [node.address, node]),
  );
  const plan: ReinstallPlan = {
    archivedNodes: [],
    undeletedAddresses: new Set(),
    items: [...items],
  };
  for (const [index, item] of items.entries()) {
    const address = formatAddress(item.draft);
    const existingNode = existingNodes[index];
    const archivedNode = latestArchivedByAddress.get(address);
    if (existingNode) {
      const isDetached = existingNode.origin === 'PACKAGE' && existingNode.package === undefined;
      if (isDetached && existingNode.source === provenance.source) {
        plan.undeletedAddresses.add(address);
      }
    } else if (archivedNode?.nodeType === item.draft.nodeType) {
      const isReusable =
        !CREDENTIAL_OWNER_TYPES.includes(archivedNode.nodeType) &&
        !writer.checkWriteAccess({ before: archivedNode, after: archivedNode }) &&
        !archivedNode.mask;
      if (isReusable) plan.archivedNodes.push(archivedNode);
      else if (archivedNode.switched && !archivedNode.enabled) {
        plan.items[index] = { ...item, state: { path: '', ...item.state, enabled: false } };
      }
    }
  }
  return plan;
}
