import { checkWriteAccess } from '../../access/authorization.ts';
import type { Caller } from '../../access/caller.ts';
import { getUnmaskedNode, type VisibleNode } from '../../access/visible-node.ts';
import { createErrorDiagnostic, isErrorDiagnostic } from '../../formats/diagnostic.ts';
import { getDefinitionFilePath } from '../../formats/import/item.ts';
import { parseManifestProperties } from '../../formats/import/package-manifest.ts';
import { parseItem } from '../../formats/import/parse-item.ts';
import type { ImportOptions } from '../../formats/import/protocol.ts';
import { coerceString } from '../../formats/properties.ts';
import { buildFulltextBody } from '../../library/fulltext-fields.ts';
import { formatAddress, formatDisplayAddress, getParentAddress } from '../../model/address.ts';
import { buildNodeVersion, type NodeDraft, type Provenance } from '../../model/draft.ts';
import { PACKAGE_SKILLS_ADDRESS } from '../../model/global-skills.ts';
import { SKILL } from '../../model/node.ts';
import { parseDeclaredReferences } from '../../model/references.ts';
import { yieldToEventLoop } from '../../platform/cooperative-scheduler.ts';
import {
  PACKAGES_WORKSPACE,
  resolveImportLocation,
  resolvePackageLocation,
} from '../../sources/import-location.ts';
import type { LocatedState } from '../state/locate-state.ts';
import type { ImportItemState, SourceDiff } from './diff-sources.ts';
import type { ImportReportBuilder } from './import-report-builder.ts';
import type { NameReservations } from './name-reservations.ts';
import type { UploadReader } from './upload-reader.ts';

/** Parsing yields this often, so that other requests and the batch in flight make progress. */
const YIELD_INTERVAL_MS = 2;

/** The import of one source. */
export interface ImportJob extends SourceDiff {
  caller: Caller;
  options: ImportOptions;
  provenance: Provenance;
  uploadReader: UploadReader;
  reservations: NameReservations;
  reportBuilder: ImportReportBuilder;
  /** The items that could not be read or parsed. */
  invalidItems: ImportItemState[];
}

/** New content for a node. `file` is the path that diagnostics name. */
export interface ChangedItem {
  file: string;
  draft: NodeDraft;
  state?: LocatedState;
}

/** An item whose `node` already has identical files, so that none was uploaded. */
export interface UnchangedItem {
  file: string;
  node: VisibleNode;
  state?: LocatedState;
}

export type ParsedItem = ChangedItem | UnchangedItem;

/** The items that one transaction writes. */
export interface ItemBatch {
  changedItems: ChangedItem[];
  unchangedItems: UnchangedItem[];
}

export function createItemBatch(items: ParsedItem[]): ItemBatch {
  return {
    changedItems: items.filter((item) => 'draft' in item),
    unchangedItems: items.filter((item) => 'node' in item),
  };
}

/** Parses the items of `job` as the upload arrives. Yields the valid ones and reports the rest. */
export async function* parseImportItems(job: ImportJob): AsyncGenerator<ParsedItem> {
  const { uploadReader, options, isPackage } = job;
  const { diagnostics } = job.reportBuilder.report;
  const isAtomic = isPackage || options.strict === true;
  let hasFatalError = false;
  let lastYieldTimeMs = performance.now();
  for (const itemState of job.itemStates) {
    if (performance.now() - lastYieldTimeMs > YIELD_INTERVAL_MS) {
      await yieldToEventLoop();
      lastYieldTimeMs = performance.now();
    }
    const definitionBytes = await uploadReader.readDefinitionFile(itemState);
    const diagnosticCount = diagnostics.length;
    const item = itemState.isUnchanged
      ? reserveUnchangedItem(job, itemState)
      : parseChangedItem(job, itemState, definitionBytes);
    hasFatalError ||= isAtomic && diagnostics.slice(diagnosticCount).some(isErrorDiagnostic);
    const shouldStore = item && 'draft' in item && !options.dryRun && !hasFatalError;
    if (shouldStore) item.draft.textBody = buildFulltextBody(item.draft);
    await uploadReader.readRemainingFiles(itemState, shouldStore ? definitionBytes : undefined);
    if (item) yield { ...item, state: itemState.state };
  }
}

function reserveUnchangedItem(
  { source, reservations, reportBuilder }: ImportJob,
  { item, existingNode: node }: ImportItemState,
): UnchangedItem | undefined {
  if (!node) return undefined;
  const skillName = node.nodeType === SKILL ? node.name : undefined;
  const reservation = { sourceId: source.id, item };
  return reservations.reserveForItem(reservation, node.address, skillName, reportBuilder)
    ? { file: getDefinitionFilePath(item), node }
    : undefined;
}

function parseChangedItem(
  job: ImportJob,
  itemState: ImportItemState,
  definitionBytes: Buffer | undefined,
): ChangedItem | undefined {
  const { source, isPackage, reservations, reportBuilder, uploadReader, options } = job;
  const { item, address, validationError, existingNode } = itemState;
  const file = getDefinitionFilePath(item);
  const parseResult = definitionBytes && parseItem(item, definitionBytes, isPackage);
  if (!parseResult?.content || !(options.dryRun || uploadReader.hasAllFiles(itemState))) {
    if (validationError) reportBuilder.skipItem([createErrorDiagnostic(file, 1, validationError)]);
    else if (parseResult?.content === null) reportBuilder.skipItem(parseResult.diagnostics);
    else
      reportBuilder.rejectItem(file, 'its node changed during the import; run the command again');
    job.invalidItems.push(itemState);
    if (options.sync) reservations.reserveForRetainedNode(source.id, address, existingNode?.name);
    return undefined;
  }

  const { content, diagnostics } = parseResult;
  const location = isPackage
    ? resolvePackageLocation(item, parseManifestProperties(content.properties).name)
    : resolveImportLocation(item, job.destination, content);
  const draft = { ...location, ...content, entry: item.definitionFile, files: item.files };
  reportBuilder.addDiagnostics(diagnostics);
  for (const warning of checkGlobalStepSkills(draft)) reportBuilder.addWarning(file, warning);
  const skillName = content.nodeType === SKILL ? coerceString(content.properties.name) : undefined;
  const reservation = { sourceId: source.id, item };
  if (!reservations.reserveForItem(reservation, formatAddress(draft), skillName, reportBuilder)) {
    return undefined;
  }
  const accessError = precheckWriteAccess(job, itemState, draft);
  if (accessError) reportBuilder.rejectItem(file, accessError);
  return accessError ? undefined : { file, draft };
}

/** Avoids storing the blobs of a node that the authoritative check in the write would reject. */
function precheckWriteAccess(
  { isPackage, caller: { principal }, provenance }: ImportJob,
  { address, existingNode }: ImportItemState,
  draft: NodeDraft,
): string | undefined {
  if (!isPackage && draft.workspace === PACKAGES_WORKSPACE) {
    return `the workspace "${PACKAGES_WORKSPACE}" is reserved; use another`;
  }
  if (principal.isAdmin) return undefined;
  const isPredictedAddress = address === formatAddress(draft);
  const before = isPredictedAddress && existingNode ? getUnmaskedNode(existingNode) : undefined;
  const { node: after, version } = buildNodeVersion(draft, before, principal.actor, provenance);
  // No other address was looked up, so either "update" or "create" may be the operation there.
  if (!isPredictedAddress && principal.policy.evaluateAccess('update', after)) return undefined;
  return checkWriteAccess(principal, { before, after, version })?.message;
}

/** Returns a warning for each skill that a step references and that is also global. */
function checkGlobalStepSkills({ nodeType, properties }: NodeDraft): string[] {
  return parseDeclaredReferences(nodeType, properties)
    .filter(
      ({ step, target }) =>
        step !== undefined && getParentAddress(target) === PACKAGE_SKILLS_ADDRESS,
    )
    .map(({ step, target }) => {
      const cause = `the step "${step}" lists ${formatDisplayAddress(target)}, which is directly in /skills and so is granted to every agent`;
      return `${cause}; move it to another folder to restrict it to this step`;
    });
}
