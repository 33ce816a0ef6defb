import { getFileName, stripExtension } from '../../common/relative-path.ts';
import {
  createErrorDiagnostic,
  createWarningDiagnostic,
  type Diagnostic,
  isErrorDiagnostic,
} from '../diagnostic.ts';
import { isEnabledByProperties } from '../flags.ts';
import { parseNodeFile, parseYamlFile } from '../node-file.ts';
import { type ParsedSkill, parseSkill } from '../parse-skill.ts';
import { coerceString, type Properties } from '../properties.ts';
import { isSkillName, SKILL_NAME_HINT } from '../skill-name.ts';
import { decodeText, listEncodingWarnings } from '../text-decoding.ts';
import {
  getDefinitionFilePath,
  type ImportItem,
  isDirectoryDefinitionFile,
  isNodeFileName,
} from './item.ts';
import { parseManifestFile } from './package-manifest.ts';

export const PACKAGE_NODE_TYPE = 'raisin:Package';

export interface ItemContent {
  nodeType: string;
  properties: Properties;
  body: string;
}

export interface ParsedItem {
  /** Null if the item is skipped, in which case `diagnostics` contains an error. */
  content: ItemContent | null;
  diagnostics: Diagnostic[];
}

/** Parses the definition file of `item`. Skills in a package are parsed strictly. */
export function parseItem(
  item: ImportItem,
  definitionBytes: Uint8Array,
  isInPackage: boolean,
): ParsedItem {
  const file = getDefinitionFilePath(item);
  const defaultName = isDirectoryDefinitionFile(item.definitionFile)
    ? getFileName(item.directory)
    : stripExtension(item.definitionFile);
  switch (item.kind) {
    case 'skill':
      return parseSkillDirectoryItem(item, definitionBytes, isInPackage);
    case 'flat':
      return convertSkillToParsedItem(parseSkill(definitionBytes, file, { defaultName }));
    case 'node':
      return parseNodeItem(definitionBytes, file, defaultName);
    case 'bundle':
      return parseBundleItem(definitionBytes, file, defaultName);
    case 'document':
      return parseDocumentItem(definitionBytes, file);
    case 'manifest': {
      const { properties, diagnostics } = parseManifestFile(definitionBytes, file);
      return {
        content: properties && { nodeType: PACKAGE_NODE_TYPE, properties, body: '' },
        diagnostics,
      };
    }
  }
}

function convertSkillToParsedItem({ skill, diagnostics }: ParsedSkill): ParsedItem {
  return { content: skill && { nodeType: 'raisin:Skill', ...skill }, diagnostics };
}

function parseSkillDirectoryItem(
  item: ImportItem,
  definitionBytes: Uint8Array,
  isInPackage: boolean,
): ParsedItem {
  const file = getDefinitionFilePath(item);
  const options =
    item.directory === ''
      ? {}
      : { directoryName: getFileName(item.directory), isStrict: isInPackage };
  const { content, diagnostics } = convertSkillToParsedItem(
    parseSkill(definitionBytes, file, options),
  );
  const conflicts = checkConflictingDefinition(item, isInPackage);
  return {
    content: conflicts.some(isErrorDiagnostic) ? null : content,
    diagnostics: [...diagnostics, ...conflicts],
  };
}

/** Reports a `.node.yaml` in the same directory as a `SKILL.md`. */
export function checkConflictingDefinition(item: ImportItem, isInPackage: boolean): Diagnostic[] {
  const nodeFile = item.files.find(({ path }) => isNodeFileName(path));
  if (!nodeFile) return [];
  const message = `the directory has both ${item.definitionFile} and ${nodeFile.path}; remove one of them`;
  const createDiagnostic = isInPackage ? createErrorDiagnostic : createWarningDiagnostic;
  return [createDiagnostic(getDefinitionFilePath(item), 1, message)];
}

function parseNodeItem(definitionBytes: Uint8Array, file: string, defaultName: string): ParsedItem {
  const { node, diagnostics, getKeyLine } = parseNodeFile(definitionBytes, file);
  if (node?.nodeType === PACKAGE_NODE_TYPE) {
    const cause = `node_type ${PACKAGE_NODE_TYPE} is reserved for manifest.yaml`;
    return createSkippedItem(file, `${cause}; use another node_type`);
  }
  if (node?.nodeType !== 'raisin:Skill') {
    return { content: node && { ...node, body: '' }, diagnostics };
  }

  const { body, ...properties } = node.properties;
  const warn = (key: string, message: string): number =>
    diagnostics.push(createWarningDiagnostic(file, getKeyLine(key), message));
  if (body !== undefined && body !== null && coerceString(body) === undefined) {
    const hint = 'write "body: |" and indent the text under it';
    return createSkippedItem(file, `"body" is not a string; ${hint}`);
  }
  if (properties.name === undefined && defaultName !== '') {
    properties.name = defaultName;
    warn('name', `the skill has no name and defaults to "${defaultName}"; add "name: …"`);
  }
  const name = coerceString(properties.name) ?? '';
  if (!isSkillName(name)) {
    const cause = `"${name}" is not a valid name, so grants ignore the skill`;
    warn('name', `${cause}; ${SKILL_NAME_HINT}`);
  }
  if (!coerceString(properties.description)?.trim() && isEnabledByProperties(properties)) {
    warn('description', 'the skill has no description, so grants ignore it; add "description: …"');
  }
  return {
    content: { nodeType: node.nodeType, properties, body: coerceString(body) ?? '' },
    diagnostics,
  };
}

function parseBundleItem(
  definitionBytes: Uint8Array,
  file: string,
  defaultName: string,
): ParsedItem {
  const { map, diagnostics } = parseYamlFile(definitionBytes, file, 'verbatim');
  if (!map) return { content: null, diagnostics };
  if (map.skills === undefined && map.members === undefined) {
    return createSkippedItem(file, 'the bundle lists no skills; add "skills:" with their names');
  }
  const properties = { ...map, name: map.name ?? defaultName };
  return { content: { nodeType: 'raisin:Bundle', properties, body: '' }, diagnostics };
}

function parseDocumentItem(definitionBytes: Uint8Array, file: string): ParsedItem {
  const body = decodeText(definitionBytes);
  if (body.includes('\0') || body.startsWith('%PDF-')) {
    const cause = 'the file is binary, and a bucket accepts only text';
    return createSkippedItem(file, `${cause}; convert it to plain text or Markdown`);
  }
  const content = { nodeType: 'raisin:Document', properties: {}, body };
  return { content, diagnostics: listEncodingWarnings(body, file) };
}

function createSkippedItem(file: string, message: string): ParsedItem {
  return { content: null, diagnostics: [createErrorDiagnostic(file, 1, message)] };
}
