import type { Writer } from '../../access/writer.ts';
import { isErrorDiagnostic } from '../../formats/diagnostic.ts';
import { formatDisplayAddress } from '../../model/address.ts';
import { installPackage } from '../install-package.ts';
import { upsertUnpackagedItems } from './commit-in-batches.ts';
import { ImportReportBuilder, mergeImportReports } from './import-report-builder.ts';
import {
  createItemBatch,
  type ImportJob,
  parseImportItems,
  type UnchangedItem,
} from './parse-import-items.ts';

/** Thrown inside a transaction to roll it back. */
class RollbackError extends Error {}

/**
 * Imports a package or a strict source in one transaction. A dry run first collects all errors,
 * and nodes are written only if it finds none.
 */
export async function commitAtomically(job: ImportJob): Promise<void> {
  const { caller, uploadReader, options, source, reportBuilder } = job;
  const batch = createItemBatch(await Array.fromAsync(parseImportItems(job)));

  async function runTransaction(dryRun: boolean): Promise<ImportReportBuilder> {
    const attempt = new ImportReportBuilder();
    const writeItems = job.isPackage ? installPackage : upsertUnpackagedItems;
    try {
      await caller.runWrite(async (writer) => {
        await verifyUnchangedItems(writer, batch.unchangedItems, attempt);
        await writeItems(writer, job, batch, attempt, dryRun);
        if (!attempt.report.ok) throw new RollbackError();
      });
    } catch (error) {
      if (!(error instanceof RollbackError)) throw error;
    }
    return attempt;
  }

  const isValid =
    !source.isListingIncomplete && !reportBuilder.report.diagnostics.some(isErrorDiagnostic);
  let attempt = await runTransaction(true);
  if (isValid && attempt.report.ok && attempt.report.changes.length > 0 && !options.dryRun) {
    await uploadReader.flushBlobs();
    attempt = await runTransaction(false);
  }
  uploadReader.discardBlobs();
  Object.assign(reportBuilder.report, mergeImportReports([reportBuilder.report, attempt.report]));
  reportBuilder.skillAddresses.push(...attempt.skillAddresses);
  if (!isValid || !attempt.report.ok) reportBuilder.markAborted(job.itemStates.length);
}

/** Repeats under the tenant lock the comparison that `diffSources` made without it. */
async function verifyUnchangedItems(
  writer: Writer,
  items: UnchangedItem[],
  reportBuilder: ImportReportBuilder,
): Promise<void> {
  const lookups = await Promise.all(items.map(({ node }) => writer.lookUpNodes(node.address)));
  for (const [index, { file, node }] of items.entries()) {
    const [currentNode] = lookups[index] ?? [];
    if (currentNode?.digest === node.digest && currentNode.package === node.package) {
      reportBuilder.recordStatus('unchanged', node.address, node.nodeType);
    } else {
      const cause = `${formatDisplayAddress(node.address)} changed during the import`;
      reportBuilder.rejectItem(file, `${cause}; run the command again`);
    }
  }
}
