import { getUnmaskedNode } from '../../access/visible-node.ts';
import type { AuditedChange, Writer } from '../../access/writer.ts';
import type { UpsertResult } from '../../library/upsert-nodes.ts';
import { type Address, formatAddress, formatDisplayAddress } from '../../model/address.ts';
import { buildNodeVersion } from '../../model/draft.ts';
import { isImplicitFolder, type StoredNode } from '../../model/node.ts';
import { computeExportedDigest, STATE_FILE_NAME } from '../../sources/state-file.ts';
import type { ImportReportBuilder } from '../import/import-report-builder.ts';
import type {
  ChangedItem,
  ImportJob,
  ItemBatch,
  UnchangedItem,
} from '../import/parse-import-items.ts';
import type { LocatedReference, LocatedState } from './locate-state.ts';
import { listChangedFields, mergeRestrictions, mergeState, validateState } from './merge-state.ts';

/** No node has this version, so a reference that pins it grants nothing. */
const UNAVAILABLE_VERSION = 0;

interface PendingState {
  file: string;
  state: LocatedState;
  /** The node as the import stores it, before its state is applied. */
  node: StoredNode;
  status: 'created' | 'updated' | 'unchanged';
}

/**
 * Applies a state file within the transaction that stores the nodes, so that no reader sees a node
 * without its state. Call `addItems`, then `recordResults`, then `applyStates`.
 */
export class StateImport {
  readonly #writer: Writer;
  readonly #job: ImportJob;
  readonly #reportBuilder: ImportReportBuilder;
  readonly #pendingStates = new Map<Address, PendingState>();

  constructor(writer: Writer, job: ImportJob, reportBuilder: ImportReportBuilder) {
    this.#writer = writer;
    this.#job = job;
    this.#reportBuilder = reportBuilder;
  }

  /** Rejects each item whose state cannot be applied, and returns the remaining `changedItems`. */
  async addItems({ changedItems, unchangedItems }: ItemBatch): Promise<ChangedItem[]> {
    const isAccepted = await Promise.all(changedItems.map((item) => this.#addChangedItem(item)));
    await Promise.all(unchangedItems.map((item) => this.#addUnchangedItem(item)));
    return changedItems.filter((_, index) => isAccepted[index]);
  }

  recordResults(results: UpsertResult[]): void {
    for (const result of results) {
      const pendingState = this.#pendingStates.get(result.address);
      if ('error' in result) this.#pendingStates.delete(result.address);
      else if (pendingState && result.status === 'unchanged') pendingState.status = result.status;
    }
  }

  async applyStates(dryRun: boolean): Promise<void> {
    const changes = await Promise.all(
      this.#pendingStates.values().map((pendingState) => this.#planChange(pendingState, dryRun)),
    );
    if (!dryRun) await this.#writer.applyChanges(changes.filter((change) => change !== undefined));
  }

  async #addChangedItem({ file, draft, state }: ChangedItem): Promise<boolean> {
    if (!state) return true;
    const [existingNode] = await this.#writer.lookUpNodes(formatAddress(draft));
    // `upsertNodes` rejects the item, and a check here would depend on the hidden fields.
    if (existingNode?.mask) return true;
    const before = existingNode && !isImplicitFolder(existingNode) ? existingNode : undefined;
    const { actor } = this.#writer.principal;
    const { node } = buildNodeVersion(draft, before, actor, this.#job.provenance);
    return this.#tryAddState({ file, state, node, status: before ? 'updated' : 'created' });
  }

  async #addUnchangedItem({ file, node: { address }, state }: UnchangedItem): Promise<void> {
    if (!state) return;
    const [node] = await this.#writer.lookUpNodes(address);
    if (!node || node.mask) return;
    const isAccepted = this.#tryAddState({ file, state, node, status: 'unchanged' });
    // The item was already counted as unchanged, and is now counted as skipped.
    if (!isAccepted) this.#reportBuilder.report.unchanged--;
  }

  #tryAddState(pendingState: PendingState): boolean {
    const { file, node, state, status } = pendingState;
    const after =
      status === 'created'
        ? mergeState(node, state, ({ pin }) => pin?.version ?? UNAVAILABLE_VERSION)
        : mergeRestrictions(node, state);
    const fields = listChangedFields(node, after);
    const accessError =
      fields.length > 0 && this.#writer.checkWriteAccess({ before: node, after, fields });
    const error = accessError
      ? `${STATE_FILE_NAME} sets ${fields.join(' and ')} of this node, and ${accessError.message}`
      : validateState(node, state);
    if (error) this.#reportBuilder.rejectItem(file, error);
    else this.#pendingStates.set(node.address, pendingState);
    return !error;
  }

  async #planChange(
    { file, node, state, status }: PendingState,
    dryRun: boolean,
  ): Promise<AuditedChange | undefined> {
    const [storedNode] = dryRun ? [] : await this.#writer.lookUpNodes(node.address);
    const before = storedNode ? getUnmaskedNode(storedNode) : node;
    const pinnedReferences = state.references?.filter(({ pin }) => pin) ?? [];
    const versionsByReference = new Map(
      await Promise.all(
        pinnedReferences.map(
          async (reference) => [reference, await this.#resolvePin(reference, dryRun)] as const,
        ),
      ),
    );
    const mergedNode = mergeState(
      before,
      state,
      (reference) => versionsByReference.get(reference) ?? UNAVAILABLE_VERSION,
    );
    const after = status === 'created' ? mergedNode : mergeRestrictions(before, state);

    for (const [{ target, pin }, version] of status === 'created' ? versionsByReference : []) {
      if (version !== UNAVAILABLE_VERSION) continue;
      const cause = `it pins version ${pin?.version} of ${formatDisplayAddress(target)}, whose content is in neither the source nor the library, so the skill is not served`;
      this.#reportBuilder.addWarning(file, `${cause}; grant the skill again`);
    }
    const skippedFields = listChangedFields(
      { ...after, switched: mergedNode.switched },
      mergedNode,
    );
    if (skippedFields.length > 0) {
      const cause = `${STATE_FILE_NAME} differs from the existing node in ${skippedFields.join(' and ')}, and an import only disables and ungrants on an existing node`;
      const hint = 'use "skillgraph enable" or "skillgraph grant" if the file is correct';
      this.#reportBuilder.addWarning(file, `${cause}; ${hint}`);
    }

    const fields = listChangedFields(before, after);
    if (fields.length === 0) return undefined;
    if (status === 'unchanged') {
      this.#reportBuilder.report.unchanged--;
      this.#reportBuilder.recordStatus('updated', before.address);
    }
    const enabledAction = after.enabled ? 'enable' : 'disable';
    const action = fields.includes('enabled') ? enabledAction : 'set-skills';
    return { action, before, after, fields, detail: `from ${STATE_FILE_NAME}` };
  }

  /** Returns the version number of the pinned content in this library, or `UNAVAILABLE_VERSION`. */
  async #resolvePin(reference: LocatedReference, dryRun: boolean): Promise<number> {
    const { target, pin, isPinImported } = reference;
    const [node] = await this.#writer.lookUpNodes(target);
    if (pin?.digest === undefined || node?.mask) return UNAVAILABLE_VERSION;
    if (node?.digest === pin.digest) return node.version;
    // This reads committed versions only, so not one that this transaction added.
    const version = node && (await this.#job.caller.loadVersion(node, pin.version));
    if (version && computeExportedDigest(version) === pin.digest) return pin.version;
    return dryRun && isPinImported ? (node?.version ?? 0) + 1 : UNAVAILABLE_VERSION;
  }
}
