import { createForbiddenError, createNotFoundError } from '../../access/authorization.ts';
import type { Caller } from '../../access/caller.ts';
import { findNodeByAddress } from '../../access/catalog.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import { splitIntoChunks } from '../../common/chunks.ts';
import { ApplicationError } from '../../common/errors.ts';
import {
  MAX_ATOMIC_NODES,
  MAX_ATOMIC_TEXT_BYTES,
  validateItemLimits,
} from '../../formats/import/item-limits.ts';
import type {
  FileIndex,
  HashedItem,
  ImportOptions,
  ImportPlan,
  ImportRequest,
  ImportRequestSource,
} from '../../formats/import/protocol.ts';
import {
  type Address,
  formatAddress,
  getLastSegment,
  parseAddress,
  parseLocation,
} from '../../model/address.ts';
import { computeManifestDigest } from '../../model/draft.ts';
import { AGENT } from '../../model/node.ts';
import {
  type ImportDestination,
  isLocatedByName,
  resolveImportLocation,
  resolvePackageLocation,
  validatePackageLocation,
} from '../../sources/import-location.ts';
import { attachStates, type LocatedState } from '../state/locate-state.ts';

/** Up to this many nodes are looked up individually, which avoids loading the tenant's catalog. */
const MAX_SINGLE_LOOKUPS = 100;
const VERSION_READ_BATCH_SIZE = 200;

/** An item of a request, compared with the node at its address. */
export interface ImportItemState {
  item: HashedItem;
  validationError: string | undefined;
  /** Predicted from the item's path. Parsing changes it if `isLocatedByName` is true. */
  address: Address;
  existingNode?: VisibleNode;
  /** `existingNode` has identical files. */
  isUnchanged: boolean;
  /** The hashes of the files of `existingNode` that the caller can read, and so need not upload. */
  storedFileHashes?: Set<string>;
  /** The item's entry in a state file of the source. */
  state?: LocatedState;
}

export interface SourceDiff {
  source: ImportRequestSource;
  isPackage: boolean;
  destination: ImportDestination;
  itemStates: ImportItemState[];
}

/** Rejects a caller that has no write permission. Call it before reading the upload. */
export function requireImportPermission({ principal: { agent, policy } }: Caller): void {
  if (agent) {
    throw createForbiddenError(
      'import with an agent or run token',
      'use a user token, or propose the skill',
    );
  }
  if (!policy.hasAnyPermission('create') && !policy.hasAnyPermission('update')) {
    throw createForbiddenError('import, because your roles allow neither "create" nor "update"');
  }
}

/** Lists the files of `request` that the client must upload. */
export async function planImport(caller: Caller, request: ImportRequest): Promise<ImportPlan> {
  const requestedFiles: FileIndex[] = [];
  for (const [sourceIndex, { itemStates }] of (await diffSources(caller, request)).entries()) {
    for (const [itemIndex, itemState] of itemStates.entries()) {
      if (itemState.validationError || itemState.isUnchanged) continue;
      for (const [fileIndex, { sha256 }] of itemState.item.files.entries()) {
        // The definition file, at index 0, is always parsed.
        const isOptional = request.options.dryRun || itemState.storedFileHashes?.has(sha256);
        if (fileIndex === 0 || !isOptional)
          requestedFiles.push([sourceIndex, itemIndex, fileIndex]);
      }
    }
  }
  return { requestedFiles };
}

/** Compares each source with the nodes that `caller` can read. Throws if the request is invalid. */
export async function diffSources(
  caller: Caller,
  { sources, options }: ImportRequest,
): Promise<SourceDiff[]> {
  const diffs = sources.map((source) => resolveItemLocations(source, options));
  for (const diff of diffs) attachStates(diff);
  const itemStates = diffs.flatMap((diff) => diff.itemStates);
  const catalog =
    itemStates.length > MAX_SINGLE_LOOKUPS ? await caller.listVisibleNodes() : undefined;
  const existingNodes = catalog
    ? itemStates.map(({ address }) => findNodeByAddress(catalog, address))
    : await Promise.all(
        itemStates.map(({ address, validationError }) =>
          validationError ? null : caller.findNode(address),
        ),
      );
  for (const [index, itemState] of itemStates.entries()) {
    itemState.existingNode = existingNodes[index] ?? undefined;
  }
  for (const diff of diffs) {
    for (const itemState of diff.itemStates)
      itemState.isUnchanged = isItemUnchanged(itemState, diff);
  }
  await loadStoredFileHashes(caller, itemStates);

  for (const agentAddress of (options.grant ?? []).map((path) => parseAddress(path))) {
    const isImported = itemStates.some(({ address }) => address === agentAddress);
    if (!isImported && (await caller.findNode(agentAddress))?.nodeType !== AGENT) {
      throw createNotFoundError(agentAddress, 'agent');
    }
  }
  return diffs;
}

function resolveItemLocations(source: ImportRequestSource, options: ImportOptions): SourceDiff {
  const manifestIndex = source.items.findLastIndex(({ kind }) => kind === 'manifest');
  if (manifestIndex > 0) {
    const cause = `the manifest at items[${manifestIndex}] is not the first item of its source`;
    throw new ApplicationError('BAD_INPUT', `${cause}; list it first`);
  }
  const isPackage = manifestIndex === 0;
  const destinationPath = options.to ?? (isPackage ? '/library' : `/library/${source.name}`);
  const destination = {
    ...parseLocation(parseAddress(destinationPath, options.workspace)),
    global: options.global ?? false,
    sourceName: source.name,
  };
  const itemStates = source.items.map((item) => ({
    item,
    validationError:
      item.error ??
      validateItemLimits(item) ??
      (isPackage ? validatePackageLocation(item) : undefined),
    address: formatAddress(
      isPackage ? resolvePackageLocation(item, '') : resolveImportLocation(item, destination),
    ),
    isUnchanged: false,
  }));
  if (isPackage || options.strict) enforceAtomicImportLimits(source.items);
  return { source, isPackage, destination, itemStates };
}

function enforceAtomicImportLimits(items: HashedItem[]): void {
  const textBytes = items.reduce((sum, { files }) => sum + (files[0]?.size ?? 0), 0);
  if (items.length <= MAX_ATOMIC_NODES && textBytes <= MAX_ATOMIC_TEXT_BYTES) return;
  const excess =
    items.length > MAX_ATOMIC_NODES
      ? `${items.length} nodes, over the limit of 10,000 nodes`
      : `${textBytes} bytes of node files, over the limit of 128 MiB`;
  throw new ApplicationError(
    'LIMIT_EXCEEDED',
    `the package or strict import has ${excess}; split it, or import it without a manifest and --strict`,
  );
}

function isItemUnchanged(
  { item, validationError, existingNode }: ImportItemState,
  { isPackage, destination }: SourceDiff,
): boolean {
  if (validationError || !existingNode || item.kind === 'manifest') return false;
  if (isPackage !== (existingNode.package !== undefined)) return false;
  const isAddressUncertain = !isPackage && isLocatedByName(item, destination);
  if (isAddressUncertain && existingNode.name !== getLastSegment(existingNode.address))
    return false;
  return existingNode.digest === computeManifestDigest(item.files);
}

async function loadStoredFileHashes(caller: Caller, itemStates: ImportItemState[]): Promise<void> {
  const updates = itemStates.flatMap((itemState) => {
    const { existingNode, isUnchanged } = itemState;
    return existingNode?.fileCount && !isUnchanged ? { itemState, existingNode } : [];
  });
  for (const batch of splitIntoChunks(updates, VERSION_READ_BATCH_SIZE)) {
    const versions = await caller.loadVersions(batch.map(({ existingNode }) => existingNode));
    for (const [index, { itemState }] of batch.entries()) {
      const sizesByHash = new Map(versions[index]?.files.map(({ sha256, size }) => [sha256, size]));
      // A hash that is listed with a different size must be uploaded, so that it is verified.
      for (const { sha256, size } of itemState.item.files) {
        if (sizesByHash.get(sha256) !== size) sizesByHash.delete(sha256);
      }
      itemState.storedFileHashes = new Set(sizesByHash.keys());
    }
  }
}
