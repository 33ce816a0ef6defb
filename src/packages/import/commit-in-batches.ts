import type { Writer } from '../../access/writer.ts';
import { type UpsertOptions, type UpsertResult, upsertNodes } from '../../library/upsert-nodes.ts';
import { type Address, formatAddress } from '../../model/address.ts';
import { StateImport } from '../state/import-state.ts';
import type { ImportReportBuilder } from './import-report-builder.ts';
import {
  type ChangedItem,
  createItemBatch,
  type ImportJob,
  type ItemBatch,
  type ParsedItem,
  parseImportItems,
} from './parse-import-items.ts';
import { isSyncSourceLabel } from './prune-synced-nodes.ts';

// A batch is written under the tenant lock, so these limits bound the delay of a revocation.
const MAX_BATCH_NODES = 250;
const MAX_BATCH_CHARACTERS = 2_000_000;
const MAX_BATCH_FILES = 5_000;

/** Imports an unpackaged source in batches, parsing each while the previous one commits. */
export async function commitInBatches(job: ImportJob): Promise<void> {
  const { caller, uploadReader, reportBuilder, options } = job;
  let pendingItems: ParsedItem[] = [];
  let fillRatio = 0;
  let lastCommit = Promise.resolve();

  async function commitPendingItems(): Promise<void> {
    const batch = createItemBatch(pendingItems);
    pendingItems = [];
    fillRatio = 0;
    const previousCommit = lastCommit;
    lastCommit = Promise.all([uploadReader.flushBlobs(), previousCommit]).then(() =>
      caller.runWrite((writer) =>
        upsertUnpackagedItems(writer, job, batch, reportBuilder, options.dryRun),
      ),
    );
    // A rejection is rethrown by the next call, or by the `finally` block below.
    lastCommit.catch(() => {});
    await previousCommit;
  }

  async function addToBatch(item: ParsedItem): Promise<void> {
    pendingItems.push(item);
    if ('draft' in item) {
      const { body, files } = item.draft;
      fillRatio += Math.max(body.length, files[0]?.size ?? 0) / MAX_BATCH_CHARACTERS;
      fillRatio += files.length / MAX_BATCH_FILES;
    }
    if (pendingItems.length >= MAX_BATCH_NODES || fillRatio >= 1) await commitPendingItems();
  }

  try {
    // A pin is resolved against the stored skill, so the nodes with pins are stored last.
    const deferredItems: ParsedItem[] = [];
    for await (const item of parseImportItems(job)) {
      if ('node' in item) {
        reportBuilder.recordStatus('unchanged', item.node.address, item.node.nodeType);
      }
      if (item.state?.references?.some(({ pin }) => pin)) deferredItems.push(item);
      else if ('draft' in item || item.state) await addToBatch(item);
    }
    for (const item of deferredItems) await addToBatch(item);
    if (pendingItems.length > 0) await commitPendingItems();
  } finally {
    await lastCommit;
  }
}

/** Upserts `batch`. A sync replaces, without `force`, a version from any of its own sources. */
export async function upsertUnpackagedItems(
  writer: Writer,
  job: ImportJob,
  batch: ItemBatch,
  reportBuilder: ImportReportBuilder,
  dryRun = false,
): Promise<void> {
  const { options, provenance, source } = job;
  const stateImport = new StateImport(writer, job, reportBuilder);
  const acceptedItems = await stateImport.addItems(batch);
  const isSyncedByIndex = await Promise.all(
    acceptedItems.map(async ({ draft }) => {
      if (options.sync === undefined) return false;
      const [node] = await writer.lookUpNodes(formatAddress(draft));
      return node?.source === source.id || isSyncSourceLabel(node?.source, options.sync);
    }),
  );
  for (const isSynced of [false, true]) {
    const items = acceptedItems.filter((_, index) => isSyncedByIndex[index] === isSynced);
    const upsertOptions = { ...provenance, dryRun, force: options.force || isSynced };
    stateImport.recordResults(
      await upsertChangedItems(writer, items, reportBuilder, upsertOptions),
    );
  }
  await stateImport.applyStates(dryRun);
}

/** Upserts `items` and reports each result. A node in `unarchivedAddresses` counts as created. */
export async function upsertChangedItems(
  writer: Writer,
  items: ChangedItem[],
  reportBuilder: ImportReportBuilder,
  options: UpsertOptions,
  unarchivedAddresses?: ReadonlySet<Address>,
): Promise<UpsertResult[]> {
  const drafts = items.map(({ draft }) => draft);
  const results = await upsertNodes(writer, drafts, options);
  return results.map((result, index) => {
    if ('error' in result) {
      reportBuilder.rejectItem(items[index]?.file ?? '.', result.error.message);
      return result;
    }
    const status = unarchivedAddresses?.has(result.address) ? 'created' : result.status;
    reportBuilder.recordStatus(status, result.address, drafts[index]?.nodeType);
    return { ...result, status };
  });
}
