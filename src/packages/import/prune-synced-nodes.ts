import type { VisibleNode } from '../../access/visible-node.ts';
import { splitIntoChunks } from '../../common/chunks.ts';
import { getFileName, getParentDirectory } from '../../common/relative-path.ts';
import type { ImportReport } from '../../formats/import/protocol.ts';
import { archiveNodes } from '../../library/delete-node.ts';
import { formatAddress, formatDisplayAddress } from '../../model/address.ts';
import { SKILL } from '../../model/node.ts';
import { isLocatedByName, resolveImportLocation } from '../../sources/import-location.ts';
import { ImportReportBuilder } from './import-report-builder.ts';
import type { ImportJob } from './parse-import-items.ts';

const REMOVAL_BATCH_SIZE = 500;

/** Formats the `source` of a version. It includes `syncName`, by which a sync finds its nodes. */
export function formatSourceLabel(sourceId: string, syncName: string | undefined): string {
  return syncName === undefined ? sourceId : `${sourceId} via ${syncName}`;
}

export function isSyncSourceLabel(label: string | undefined, syncName: string): boolean {
  return label?.endsWith(formatSourceLabel('', syncName)) ?? false;
}

/** Whether some addresses of the source are unknown, so that none of its nodes may be removed. */
function isListingIncomplete({ source, invalidItems, destination, isPackage }: ImportJob): boolean {
  return (
    source.isListingIncomplete === true ||
    (!isPackage && invalidItems.some(({ item }) => isLocatedByName(item, destination)))
  );
}

/** Reserves each stored node whose absence from the source may be due to a read or parse error. */
export async function retainLastValidVersion(job: ImportJob): Promise<void> {
  const { caller, reservations, source, destination, provenance } = job;
  const unassignedAddresses = new Set(
    source.unassignedFiles?.map((path) => {
      const item = {
        directory: getParentDirectory(path),
        definitionFile: getFileName(path),
        files: [],
      };
      return formatAddress(resolveImportLocation({ ...item, kind: 'flat' }, destination));
    }),
  );
  const shouldRetainAll = isListingIncomplete(job);
  for (const node of await caller.listVisibleNodes()) {
    if (node.source !== provenance.source) continue;
    if (!shouldRetainAll && !unassignedAddresses.has(node.address)) continue;
    const skillName = node.nodeType === SKILL ? node.name : undefined;
    reservations.reserveForRetainedNode(source.id, node.address, skillName);
  }
}

/** Archives the nodes that the sync `syncName` created and that its sources no longer contain. */
export async function pruneSyncedNodes(
  { caller, reservations, options }: Pick<ImportJob, 'caller' | 'reservations' | 'options'>,
  jobs: ImportJob[],
  syncName: string,
): Promise<ImportReport> {
  const reportBuilder = new ImportReportBuilder();
  const completeSources = new Set(
    jobs.filter((job) => !isListingIncomplete(job)).map((job) => job.provenance.source),
  );
  // A source that is missing from the request may be one that a failed source would have listed.
  const isRequestComplete = !options.partial && !jobs.some(isListingIncomplete);
  const isObsolete = (node: VisibleNode): boolean =>
    node.package === undefined &&
    isSyncSourceLabel(node.createdFrom, syncName) &&
    !reservations.isAddressReserved(node.address) &&
    (isRequestComplete || completeSources.has(node.source ?? node.createdFrom));

  const obsoleteNodes = (await caller.listVisibleNodes()).filter(isObsolete);
  for (const batch of splitIntoChunks(obsoleteNodes, REMOVAL_BATCH_SIZE)) {
    await caller.runWrite(async (writer) => {
      const lookups = await Promise.all(batch.map(({ address }) => writer.lookUpNodes(address)));
      const removableNodes: VisibleNode[] = [];
      for (const node of lookups.flat().filter(isObsolete)) {
        const error =
          options.force || isSyncSourceLabel(node.source, syncName)
            ? writer.checkWriteAccess({ before: node })?.message
            : `its source no longer has it, but version ${node.version} was not created by this sync; use --force to remove it`;
        if (error) reportBuilder.rejectItem(formatDisplayAddress(node.address), error);
        else removableNodes.push(node);
      }
      if (!options.dryRun) await archiveNodes(writer, removableNodes);
      for (const { address } of removableNodes) reportBuilder.recordStatus('removed', address);
    });
  }
  return reportBuilder.report;
}
