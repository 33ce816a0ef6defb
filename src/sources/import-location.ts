import { getFileName, joinPath, stripExtension } from '../common/relative-path.ts';
import {
  getDefinitionFilePath,
  type ImportItem,
  isDirectoryDefinitionFile,
} from '../formats/import/item.ts';
import type { ItemContent } from '../formats/import/parse-item.ts';
import { coerceString } from '../formats/properties.ts';
import { isSkillName } from '../formats/skill-name.ts';
import type { NodeLocation } from '../model/address.ts';
import { FOLDER, SKILL } from '../model/node.ts';

/** The workspace that contains one manifest node for each installed package. */
export const PACKAGES_WORKSPACE = 'packages';

/** The destination of an unpackaged source. */
export interface ImportDestination extends NodeLocation {
  /** Each skill is imported at `/local/skills/<name>`. */
  global: boolean;
  sourceName: string;
}

/** Returns the location of a package item, which is at `content/<workspace>/<path>`. */
export function resolvePackageLocation(item: ImportItem, packageName: string): NodeLocation {
  if (item.kind === 'manifest') return { workspace: PACKAGES_WORKSPACE, path: `/${packageName}` };
  const [, directoryName = '', ...segments] = getRelativeNodePath(item).split('/');
  return { workspace: directoryName.replace(/^_(.+?)__/, '$1:'), path: `/${segments.join('/')}` };
}

/** Returns the name of the directory under `content/` for `workspace`. */
export function encodeWorkspaceDirectoryName(workspace: string): string {
  return workspace.replace(/^(.+?):/, '_$1__');
}

/** Returns an error message if a package may not write to the location of `item`. */
export function validatePackageLocation(item: ImportItem): string | undefined {
  if (item.kind === 'manifest') return undefined;
  const { workspace, path } = resolvePackageLocation(item, '');
  if (/^\/local(\/|$)/.test(path)) {
    return 'a package may not write under /local, which belongs to the installation; move it to /skills';
  }
  if (workspace === PACKAGES_WORKSPACE) {
    return `the workspace "${workspace}" is reserved; use another`;
  }
  if (path === '/') return 'a workspace is not a node; move this file into a subdirectory';
  return undefined;
}

/**
 * Returns the location of an item of an unpackaged source. A global skill, and a source that is
 * itself a skill, are located by name, so without `content` their location is only a prediction.
 */
export function resolveImportLocation(
  item: ImportItem,
  destination: ImportDestination,
  content?: ItemContent,
): NodeLocation {
  const { workspace, path, sourceName } = destination;
  const relativePath = getRelativeNodePath(item);
  const isSkill = content ? content.nodeType === SKILL : item.kind !== 'bundle';
  const declaredName = isSkill ? (coerceString(content?.properties.name) ?? '') : '';
  const name = isSkillName(declaredName) ? declaredName : getFileName(relativePath) || sourceName;
  if (destination.global && isSkill) {
    return { workspace: 'functions', path: `/local/skills/${name}` };
  }
  if (relativePath === '' && content?.nodeType === FOLDER) return { workspace, path };
  return { workspace, path: `/${joinPath(path.slice(1), relativePath || name)}` };
}

/** Whether the location of `item` depends on its name, which is unknown until it is parsed. */
export function isLocatedByName(item: ImportItem, { global }: ImportDestination): boolean {
  return global || getRelativeNodePath(item) === '';
}

/** Returns the path of the node that `item` defines, relative to the source. */
export function getRelativeNodePath(item: ImportItem): string {
  if (item.kind === 'document') return getDefinitionFilePath(item);
  return isDirectoryDefinitionFile(item.definitionFile)
    ? item.directory
    : stripExtension(getDefinitionFilePath(item));
}
