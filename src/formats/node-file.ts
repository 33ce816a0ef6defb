import { parse, stringify } from 'yaml';
import { createErrorDiagnostic, createWarningDiagnostic, type Diagnostic } from './diagnostic.ts';
import { findMissingRestrictions, validateFlags } from './flag-repair.ts';
import { isProperties, type Properties } from './properties.ts';
import { FLAG_NAMES, normalizeKey } from './property-keys.ts';
import {
  DEFINITION_FILE_TOO_LARGE_MESSAGE,
  decodeText,
  listEncodingWarnings,
  MAX_DEFINITION_FILE_BYTES,
} from './text-decoding.ts';
import { parseYamlDocument, SINGLE_LINE_STRINGIFY_OPTIONS, type YamlScalarMode } from './yaml.ts';

/** The keys that are reported if incorrect indentation puts them outside `properties`. */
const PROPERTY_KEYS = [
  'description',
  'body',
  'enabled',
  'skills',
  'tools',
  'roles',
  'global_skills',
];

export interface NodeContent {
  nodeType: string;
  /** For a skill, these still include `body`. */
  properties: Properties;
}

interface ParseDiagnostics {
  diagnostics: Diagnostic[];
  /** Returns the line of the first occurrence of `key`, or 1. */
  getKeyLine(key: string): number;
}

export interface ParsedNodeFile extends ParseDiagnostics {
  node: NodeContent | null;
}

export interface ParsedYamlFile extends ParseDiagnostics {
  map: Properties | null;
}

/** Parses a YAML file whose top level is a map. */
export function parseYamlFile(
  bytes: Uint8Array,
  file: string,
  scalarMode: YamlScalarMode,
): ParsedYamlFile {
  if (bytes.length > MAX_DEFINITION_FILE_BYTES) {
    return { map: null, ...createParseFailure(file, 1, DEFINITION_FILE_TOO_LARGE_MESSAGE) };
  }
  const text = decodeText(bytes);
  const result = parseYamlDocument(text, scalarMode);
  if ('error' in result) {
    const message = `the file cannot be read as YAML (${result.error.cause}); correct it`;
    return { map: null, ...createParseFailure(file, result.error.line, message) };
  }
  const map = result.value ?? {};
  if (!isProperties(map)) {
    const message = 'the file is not a YAML map; write "key: value" lines';
    return { map: null, ...createParseFailure(file, 1, message) };
  }
  const getKeyLine = (key: string): number =>
    text.split('\n').findIndex((line) => line.trimStart().startsWith(`${key}:`)) + 1 || 1;
  return { map, diagnostics: listEncodingWarnings(text, file), getKeyLine };
}

/** Parses a `.node.yaml`, which has a `node_type` and `properties`. */
export function parseNodeFile(bytes: Uint8Array, file: string): ParsedNodeFile {
  const { map, diagnostics, getKeyLine } = parseYamlFile(bytes, file, 'core');
  if (!map) return { node: null, diagnostics, getKeyLine };
  const nodeType = map.node_type;
  const properties = map.properties ?? {};
  if (typeof nodeType !== 'string' || nodeType.trim() === '') {
    const message = 'the file has no node_type; add one, such as "node_type: raisin:Skill"';
    return { node: null, ...createParseFailure(file, getKeyLine('node_type'), message) };
  }
  if (!isProperties(properties)) {
    const message = '"properties" is not a map; indent "key: value" lines under it';
    return { node: null, ...createParseFailure(file, getKeyLine('properties'), message) };
  }
  const warn = (key: string, message: string): void => {
    diagnostics.push(createWarningDiagnostic(file, getKeyLine(key), message));
  };
  const misplacedFlags = findMissingRestrictions(properties, map, FLAG_NAMES);
  const isApplied = (key: string): boolean => Object.hasOwn(misplacedFlags, normalizeKey(key));
  for (const key of Object.keys(map).filter(isApplied)) {
    const cause = `"${key}" is outside "properties" and is read as ${misplacedFlags[normalizeKey(key)]}`;
    warn(key, `${cause}; indent it under that key`);
  }
  for (const { key, message } of validateFlags(properties)) warn(key, message);
  const ignoredKey = Object.keys(map).find((key) => PROPERTY_KEYS.includes(key) && !isApplied(key));
  if (ignoredKey) {
    const cause = `"${ignoredKey}" is outside "properties" and has no effect`;
    warn(ignoredKey, `${cause}; indent it under that key`);
  }
  const node = { nodeType: nodeType.trim(), properties: { ...properties, ...misplacedFlags } };
  return { node, diagnostics, getKeyLine };
}

/** Renders a `.node.yaml` that round-trips through `parseNodeFile`. */
export function renderNodeFile({ nodeType, properties }: NodeContent): string {
  const node = { node_type: nodeType, properties };
  const options = { lineWidth: 0, aliasDuplicateObjects: false };
  const text = stringify(node, options);
  // Block scalars are the most readable, but lose a value that is only whitespace.
  const isLossless = JSON.stringify(parse(text)) === JSON.stringify(node);
  return isLossless ? text : stringify(node, { ...options, ...SINGLE_LINE_STRINGIFY_OPTIONS });
}

function createParseFailure(file: string, line: number, message: string): ParseDiagnostics {
  return { diagnostics: [createErrorDiagnostic(file, line, message)], getKeyLine: () => line };
}
