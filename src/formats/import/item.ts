import { joinPath } from '../../common/relative-path.ts';

/** The formats of a definition file. */
export const IMPORT_ITEM_KINDS = [
  'skill',
  'flat',
  'node',
  'bundle',
  'document',
  'manifest',
] as const;
export type ImportItemKind = (typeof IMPORT_ITEM_KINDS)[number];

export const NO_SKILL_FOUND_MESSAGE =
  'no skill was found; pass a package, or a directory that contains a SKILL.md at any depth';

export interface ImportItemFile {
  /** Relative to the item's directory. */
  path: string;
  size: number;
  executable: boolean;
}

/** The files of a source that define one node. */
export interface ImportItem<File extends ImportItemFile = ImportItemFile> {
  kind: ImportItemKind;
  /** The item's directory, relative to the source. It is empty at the top level. */
  directory: string;
  /** The path of the definition file, which is the first of `files`. */
  definitionFile: string;
  files: File[];
  /** An error message, if the item cannot be imported regardless of its definition file. */
  error?: string | undefined;
}

/** Returns the path of the item's definition file relative to the source, as shown in reports. */
export function getDefinitionFilePath({ directory, definitionFile }: ImportItem): string {
  return joinPath(directory, definitionFile);
}

export function isSkillFileName(name: string): boolean {
  return name.toLowerCase() === 'skill.md';
}

export function isNodeFileName(name: string): boolean {
  return name === '.node.yaml' || name === '.node.yml';
}

/** Whether the file `name` defines its directory's node, instead of a node named after the file. */
export function isDirectoryDefinitionFile(name: string): boolean {
  return isSkillFileName(name) || isNodeFileName(name);
}
