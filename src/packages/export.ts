import { createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { ApplicationError } from '../common/errors.ts';
import { joinPath, stripExtension } from '../common/relative-path.ts';
import { isDirectoryDefinitionFile } from '../formats/import/item.ts';
import { type ExportLine, encodeJsonLine } from '../formats/import/protocol.ts';
import { findNodes } from '../library/list-nodes.ts';
import {
  type Address,
  formatDisplayAddress,
  getDescendantPrefix,
  getLastSegment,
} from '../model/address.ts';
import { createFileRef } from '../model/draft.ts';
import {
  DOCUMENT,
  type FileRef,
  FOLDER,
  isImplicitFolder,
  SKILL,
  type StoredVersion,
} from '../model/node.ts';
import { encodeWorkspaceDirectoryName } from '../sources/import-location.ts';
import { formatStateFile, type NodeState, STATE_FILE_NAME } from '../sources/state-file.ts';
import { buildPackageAddress } from './installed-nodes.ts';
import { requirePackage } from './package-queries.ts';
import { collectNodeState, type ExportedPathLookup } from './state/export-state.ts';

const VERSION_READ_BATCH_SIZE = 200;
const MAX_BLOB_READ_BYTES = 4 * 2 ** 20;
/** Added to each file's size, to bound the number of small files in one read. */
const BLOB_OVERHEAD_BYTES = 1000;

interface ExportedNode {
  node: VisibleNode;
  /** Relative to the export: the node's directory, or its file without the extension. */
  path: string;
  /** Writes the node as a directory even if it was imported as a single file. */
  forceDirectory?: boolean;
}

interface ExportOptions {
  /** The output directory has a state file, which must be replaced even if there is no state now. */
  hasStateFile?: boolean;
}

const encodeExportLine: (line: ExportLine) => Buffer = encodeJsonLine;

/** Streams the files of the node at `root` and of its descendants, as they were imported. */
export async function exportPath(
  caller: Caller,
  root: Address,
  options: ExportOptions = {},
): Promise<AsyncGenerator<Uint8Array>> {
  const nodes = await findNodes(caller, { under: root });
  if (nodes.length === 0) throw createNotFoundError(root);
  const isRootFolder = nodes.every((node) => node.address !== root || node.nodeType === FOLDER);
  const rootPath = isRootFolder ? '' : getLastSegment(root);
  const prefix = getDescendantPrefix(root);
  const findExportedPath: ExportedPathLookup = (address) =>
    address === root || address.startsWith(prefix)
      ? joinPath(rootPath, address.slice(prefix.length))
      : undefined;
  const exportedNodes = nodes
    .filter((node) => !isImplicitFolder(node))
    .map((node) => ({
      node,
      path: findExportedPath(node.address) ?? '',
      forceDirectory: node.nodeType === SKILL,
    }));
  return streamExport(caller, exportedNodes, findExportedPath, options);
}

/** Streams the files of the installed package `name` in their original layout. */
export async function exportPackage(
  caller: Caller,
  name: string,
  options: ExportOptions = {},
): Promise<AsyncGenerator<Uint8Array>> {
  await requirePackage(caller, name);
  const buildExportedPath = ({ address, workspace, path }: VisibleNode): string =>
    address === buildPackageAddress(name)
      ? ''
      : `content/${encodeWorkspaceDirectoryName(workspace)}${path}`;
  const exportedNodes = (await caller.listVisibleNodes())
    .filter((node) => node.package === name)
    .map((node) => ({ node, path: buildExportedPath(node) }));
  // A package is always installed at the same addresses, so no reference needs an exported path.
  return streamExport(caller, exportedNodes, () => undefined, options);
}

/** Splits `files` into batches whose blobs can be read by one statement. */
export function splitIntoBlobBatches(files: FileRef[]): FileRef[][] {
  return splitIntoChunks(files, MAX_BLOB_READ_BYTES, ({ size }) => size + BLOB_OVERHEAD_BYTES);
}

async function* streamExport(
  caller: Caller,
  exportedNodes: ExportedNode[],
  findExportedPath: ExportedPathLookup,
  { hasStateFile }: ExportOptions,
): AsyncGenerator<Uint8Array> {
  const unmaskedNodes = exportedNodes.filter(({ node }) => !node.mask);
  for (const { node } of exportedNodes) {
    if (node.mask) {
      yield encodeExportLine({ kind: 'withheld', path: formatDisplayAddress(node.address) });
    }
  }
  // The state file is first, so an interrupted export has no disabled skill without it.
  const states: NodeState[] = [];
  for (const { node, path } of unmaskedNodes) {
    const state = await collectNodeState(caller, node, path, findExportedPath);
    if (state) states.push(state);
  }
  if (states.length > 0 || hasStateFile) {
    const bytes = formatStateFile(states);
    const file = createFileRef(STATE_FILE_NAME, bytes);
    yield Buffer.concat([encodeExportLine({ kind: 'file', ...file }), bytes]);
  }
  for (const nodeBatch of splitIntoChunks(unmaskedNodes, VERSION_READ_BATCH_SIZE)) {
    const versions = await caller.loadVersions(nodeBatch.map(({ node }) => node));
    const files = nodeBatch.flatMap((exportedNode, index) =>
      listExportedFiles(exportedNode, versions[index] ?? throwMissingContent()),
    );
    for (const fileBatch of splitIntoBlobBatches(files)) {
      const blobs = await caller.loadBlobs(fileBatch);
      yield Buffer.concat(
        fileBatch.flatMap((file, index) => [
          encodeExportLine({ kind: 'file', ...file }),
          blobs[index] ?? throwMissingContent(),
        ]),
      );
    }
  }
  yield encodeExportLine({ kind: 'end', nodes: unmaskedNodes.length });
}

/** A node imported as a single file is exported as one, unless files were added to it since. */
function listExportedFiles(
  { node, path, forceDirectory }: ExportedNode,
  { entry: definitionFile, files }: StoredVersion,
): FileRef[] {
  if (node.nodeType === DOCUMENT && files.length === 1 && !definitionFile.startsWith('.node.')) {
    return files.map((file) => ({ ...file, path }));
  }
  const isFlat = path !== '' && !isDirectoryDefinitionFile(definitionFile);
  if (isFlat && files.length === 1 && !forceDirectory) {
    const extension = definitionFile.slice(stripExtension(definitionFile).length);
    return files.map((file) => ({ ...file, path: path + extension }));
  }
  const isMarkdownSkill = node.nodeType === SKILL && /\.md$/i.test(definitionFile);
  const renamedFile = isMarkdownSkill ? 'SKILL.md' : '.node.yaml';
  return files.map((file) => ({
    ...file,
    path: joinPath(path, isFlat && file.path === definitionFile ? renamedFile : file.path),
  }));
}

function throwMissingContent(): never {
  throw new ApplicationError('CONFLICT', 'a version was removed during the export; run it again');
}
