import { getErrorMessage } from '../common/errors.ts';
import { getFileName, getParentDirectory, stripDirectoryPrefix } from '../common/relative-path.ts';
import {
  createErrorDiagnostic,
  createWarningDiagnostic,
  type Diagnostic,
} from '../formats/diagnostic.ts';
import {
  getDefinitionFilePath,
  type ImportItem,
  type ImportItemKind,
  isNodeFileName,
  isSkillFileName,
} from '../formats/import/item.ts';
import { MAX_FILE_BYTES, validateItemLimits } from '../formats/import/item-limits.ts';
import { decodeText, MAX_DEFINITION_FILE_BYTES } from '../formats/text-decoding.ts';
import { FOLDER, SKILL } from '../model/node.ts';
import type { SourceFile } from './source.ts';
import { parseStateFile, readStateFile, STATE_FILE_NAME } from './state-file.ts';

export type SourceItem = ImportItem<SourceFile>;

export interface SourceLayout {
  /** The first item of a package is its manifest, which also contains the unassigned files. */
  items: SourceItem[];
  /** The paths of the files that belong to no node. */
  unassignedFiles: string[];
  /** The state files of exports, which belong to no node either. */
  stateFiles: SourceFile[];
  diagnostics: Diagnostic[];
}

const NODE_TYPE_PATTERN = /^[ {]*["']?node_type["']?\s*:\s*["']?([\w:.-]*)/m;
const MANIFEST_PATH_PATTERN = /^(?:([^/]+)\/)?manifest\.ya?ml$/;

/**
 * Groups `sourceFiles` into one item per node. File contents are only matched against patterns, to
 * distinguish a skill from a README; the server parses them. With `asDocuments`, every file of an
 * unpackaged source is a document.
 */
export async function groupFilesByNode(
  sourceFiles: SourceFile[],
  asDocuments = false,
): Promise<SourceLayout> {
  const files = stripPackageRootDirectory(sourceFiles);
  const manifestFile = findManifest(files);
  const manifest = manifestFile && createSourceItem('manifest', manifestFile);
  const isContent = (path: string): boolean => !manifest || /^content\/[^/]+\//.test(path);
  const isDocument = (path: string): boolean =>
    manifest ? /^content\/functions\/buckets\/[^/]+\//.test(path) : asDocuments;

  const contentFiles = files.filter(({ path }) => isContent(path));
  const { skills, nodes } = await findDirectoryItems(contentFiles, isDocument);
  const items = [...skills.values(), ...nodes.values()];
  const unassignedFiles: SourceFile[] = [];
  const stateFiles: SourceFile[] = [];
  for (const file of files) {
    if (file === manifestFile) continue;
    const directory = getParentDirectory(file.path);
    const skill = findEnclosingItem(skills, directory);
    const owner = skill ?? findEnclosingItem(nodes, directory);
    if (owner && getDefinitionFilePath(owner) === file.path) continue;
    if (!owner && getFileName(file.path) === STATE_FILE_NAME) {
      stateFiles.push(file);
      continue;
    }
    const canDefineNode = !skill && isContent(file.path);
    const kind = canDefineNode ? await detectItemKind(file, isDocument(file.path)) : undefined;
    // A package has no flat skills, because an export would change them into directories.
    if (kind && !(manifest && kind === 'flat')) items.push(createSourceItem(kind, file));
    else if (owner) {
      owner.files.push({ ...file, path: stripDirectoryPrefix(owner.directory, file.path) });
    } else unassignedFiles.push(file);
  }

  items.sort((a, b) => (getDefinitionFilePath(a) < getDefinitionFilePath(b) ? -1 : 1));
  if (manifest) items.unshift({ ...manifest, files: [...manifest.files, ...unassignedFiles] });
  for (const item of items) item.error = validateItemLimits(item);
  const unassignedMarkdownFiles = unassignedFiles.filter(
    ({ path }) => /\.md$/i.test(path) && isContent(path),
  );
  const diagnostics = createUnassignedFileWarnings(unassignedMarkdownFiles, manifest !== undefined);
  // For `validate` and `pack`. The server parses the file again.
  for (const file of stateFiles) {
    await readStateFile(file)
      .then(({ path, text }) => parseStateFile(path, text))
      .catch((error: unknown) =>
        diagnostics.push(createErrorDiagnostic(file.path, 1, getErrorMessage(error))),
      );
  }
  const unassignedPaths = unassignedFiles.map(({ path }) => path);
  return { items, unassignedFiles: unassignedPaths, stateFiles, diagnostics };
}

export async function readDefinitionFile({
  definitionFile,
  files,
}: SourceItem): Promise<Uint8Array> {
  return (await files.find(({ path }) => path === definitionFile)?.read()) ?? new Uint8Array();
}

/** Finds the directories that own their descendant files: skills, and nodes such as functions. */
async function findDirectoryItems(
  files: SourceFile[],
  isDocument: (path: string) => boolean,
): Promise<Record<'skills' | 'nodes', Map<string, SourceItem>>> {
  const skills = new Map<string, SourceItem>();
  const nodes = new Map<string, SourceItem>();
  for (const file of files) {
    const name = getFileName(file.path);
    if (!isSkillFileName(name) || isDocument(file.path)) continue;
    const directory = getParentDirectory(file.path);
    if (name === 'SKILL.md' || !skills.has(directory)) {
      skills.set(directory, createSourceItem('skill', file));
    }
  }
  const nodeFiles = files.filter(({ path }) => isNodeFileName(getFileName(path)));
  for (const file of nodeFiles.sort((a, b) => a.path.length - b.path.length)) {
    const directory = getParentDirectory(file.path);
    if (skills.has(directory) || nodes.has(directory)) continue;
    const nodeType = NODE_TYPE_PATTERN.exec(await readFileHead(file))?.[1];
    if (nodeType === SKILL) skills.set(directory, createSourceItem('node', file));
    else if (nodeType !== FOLDER && !findEnclosingItem(skills, directory)) {
      nodes.set(directory, createSourceItem('node', file));
    }
  }
  return { skills, nodes };
}

/** Returns the kind of item that `file`, which is outside any skill, defines by itself, if any. */
async function detectItemKind(
  file: SourceFile,
  isDocument: boolean,
): Promise<ImportItemKind | undefined> {
  const name = getFileName(file.path);
  if (isNodeFileName(name)) return 'node';
  if (isDocument) return name.startsWith('.') ? undefined : 'document';
  if (/\.ya?ml$/i.test(name)) {
    if (NODE_TYPE_PATTERN.test(await readFileHead(file))) return 'node';
    return getFileName(getParentDirectory(file.path)) === 'bundles' ? 'bundle' : undefined;
  }
  return /\.md$/i.test(name) && hasSkillFrontmatter(await readFileHead(file)) ? 'flat' : undefined;
}

/** Pages of documentation sites have a `title` and a `description`, and are not skills. */
function hasSkillFrontmatter(text: string): boolean {
  const [frontmatter = ''] = text.trimStart().split('\n---', 1);
  const hasKey = (key: string): boolean =>
    new RegExp(`^["']?${key}["']? *:`, 'm').test(frontmatter);
  const isSkill =
    hasKey('name') || hasKey('trigger') || (hasKey('description') && !hasKey('title'));
  return frontmatter.startsWith('---') && isSkill;
}

/** Returns the start of the text of `file`. A read error is reported later, during hashing. */
async function readFileHead(file: SourceFile): Promise<string> {
  if (file.size > MAX_FILE_BYTES) return '';
  const bytes = await file.read().catch(() => new Uint8Array());
  return decodeText(bytes.subarray(0, MAX_DEFINITION_FILE_BYTES));
}

function createSourceItem(kind: ImportItemKind, file: SourceFile): SourceItem {
  const definitionFile = getFileName(file.path);
  return {
    kind,
    directory: getParentDirectory(file.path),
    definitionFile,
    files: [{ ...file, path: definitionFile }],
  };
}

function findEnclosingItem(
  itemsByDirectory: Map<string, SourceItem>,
  directory: string,
): SourceItem | undefined {
  return (
    itemsByDirectory.get(directory) ??
    (directory === ''
      ? undefined
      : findEnclosingItem(itemsByDirectory, getParentDirectory(directory)))
  );
}

/** Finds the manifest, unless that file belongs to a skill or to a repository of skills. */
function findManifest(files: SourceFile[]): SourceFile | undefined {
  const manifest = files.find(
    ({ path }) => MANIFEST_PATH_PATTERN.test(path) && getParentDirectory(path) === '',
  );
  const skillFiles = files.filter(({ path }) => isSkillFileName(getFileName(path)));
  if (skillFiles.some(({ path }) => getParentDirectory(path) === '')) return undefined;
  const hasContent = files.some(({ path }) => path.startsWith('content/'));
  return hasContent || skillFiles.length === 0 ? manifest : undefined;
}

/** A zip archive of a package directory has that directory as a prefix of every path. */
function stripPackageRootDirectory(files: SourceFile[]): SourceFile[] {
  const rootDirectory = files
    .map(({ path }) => MANIFEST_PATH_PATTERN.exec(path)?.[1])
    .find(Boolean);
  if (!rootDirectory || !files.every(({ path }) => path.startsWith(`${rootDirectory}/`)))
    return files;
  const strippedFiles = files.map((file) => ({
    ...file,
    path: stripDirectoryPrefix(rootDirectory, file.path),
  }));
  return findManifest(strippedFiles) ? strippedFiles : files;
}

function createUnassignedFileWarnings(files: SourceFile[], isPackage: boolean): Diagnostic[] {
  if (!files[0]) return [];
  const subject =
    files.length > 1 ? `this and ${files.length - 1} more Markdown files` : 'this file';
  const message = isPackage
    ? `no node is created from ${subject}; a skill in a package is a directory with a SKILL.md`
    : `skipped ${subject}, outside any skill and without skill frontmatter; a skill needs a name and a description`;
  return [createWarningDiagnostic(files[0].path, 1, message)];
}
