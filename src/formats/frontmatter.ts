import matter from 'gray-matter';
import { type Document, isMap, isNode, isScalar, isSeq, type Node } from 'yaml';
import { createErrorDiagnostic, createWarningDiagnostic, type Diagnostic } from './diagnostic.ts';
import {
  findMissingRestrictions,
  INVOCATION_FLAGS,
  repairRestrictiveLines,
  validateFlags,
} from './flag-repair.ts';
import { foldLines, PROSE_KEYS, repairMap } from './frontmatter-repair.ts';
import { coerceProperties, isProperties, type Properties } from './properties.ts';
import {
  DEFINITION_FILE_TOO_LARGE_MESSAGE,
  decodeText,
  getLineNumber,
  listEncodingWarnings,
  MAX_DEFINITION_FILE_BYTES,
} from './text-decoding.ts';
import { parseYamlDocument } from './yaml.ts';

const MAX_FRONTMATTER_LINES = 2000;
/** Parsing blocks the event loop, and any credential can call `checkSkill`. */
const MAX_FRONTMATTER_LENGTH = 32_768;
const OPENING_FENCE_PATTERN = /^---[ \t]*(?:ya?ml[ \t]*)?\n/;

/** A Markdown file, split into its frontmatter and its body. */
export interface Frontmatter {
  properties: Properties;
  body: string;
  /** Set if the frontmatter is not strict YAML. The same object is among the diagnostics. */
  repairWarning?: Diagnostic;
  /** Returns the line of the top-level `key`, or of the opening fence if `key` is absent. */
  getKeyLine(key: string): number;
}

export interface FrontmatterResult {
  frontmatter: Frontmatter | null;
  diagnostics: Diagnostic[];
}

/** Parses YAML frontmatter and repairs unambiguous syntax errors. It never executes code. */
export function parseFrontmatter(bytes: Uint8Array, file: string): FrontmatterResult {
  const createFailure = (line: number, message: string): FrontmatterResult => ({
    frontmatter: null,
    diagnostics: [createErrorDiagnostic(file, line, message)],
  });
  if (bytes.length > MAX_DEFINITION_FILE_BYTES) {
    return createFailure(1, DEFINITION_FILE_TOO_LARGE_MESSAGE);
  }
  const fileText = decodeText(bytes);
  const text = fileText.trimStart();
  const fenceLine = getLineNumber(fileText, fileText.length - text.length);
  const fenceError = validateFences(text);
  if (fenceError) return createFailure(fenceLine, fenceError);

  // `validateFences` accepts only YAML, so gray-matter never selects its JavaScript engine.
  const parts = matter(text, { engines: { yaml: () => ({}) } });
  const originalYaml = `${parts.matter.slice(parts.matter.indexOf('\n') + 1)}\n`;
  const { repairedYaml: yaml, repairs } = repairRestrictiveLines(originalYaml);
  const lineWarnings = repairs.map(({ lineIndex, message }) =>
    createWarningDiagnostic(file, fenceLine + 1 + lineIndex, message),
  );
  const diagnostics = [...listEncodingWarnings(fileText, file), ...lineWarnings];
  const getKeyLine = (key: string): number =>
    fenceLine + 1 + yaml.split('\n').findIndex((line) => line.startsWith(`${key}:`));
  const body = stripLeadingBlankLines(parts.content);

  const parsed = parseYamlDocument(yaml, 'verbatim');
  if ('value' in parsed) {
    const values = parsed.value ?? {};
    if (!isProperties(values)) {
      const message = 'the frontmatter is not a map; write "name: …" and "description: …" lines';
      return createFailure(fenceLine + 1, message);
    }
    const properties = { ...values, ...extractVerbatimProse(parsed.document, yaml) };
    const [repairWarning] = lineWarnings;
    return resolveFlags({ properties, body, repairWarning, getKeyLine }, diagnostics, file);
  }

  const { line, cause, isLimitExceeded } = parsed.error;
  const properties = isLimitExceeded ? undefined : repairMap(yaml.slice(0, -1));
  if (!properties) {
    const message = `the frontmatter cannot be read as YAML (${cause}); correct it`;
    return createFailure(fenceLine + line, message);
  }
  const message = `the frontmatter is not strict YAML (${cause}); quote the value or correct the line`;
  const repairWarning = createWarningDiagnostic(file, fenceLine + line, message);
  diagnostics.push(repairWarning);
  return resolveFlags({ properties, body, repairWarning, getKeyLine }, diagnostics, file);
}

/** Applies the invocation flags that are nested under `metadata`, and adds the flag warnings. */
function resolveFlags(
  frontmatter: Frontmatter,
  diagnostics: Diagnostic[],
  file: string,
): FrontmatterResult {
  const { properties, getKeyLine } = frontmatter;
  const metadata = coerceProperties(properties.metadata);
  const nestedFlags = findMissingRestrictions(properties, metadata, INVOCATION_FLAGS);
  const warnings = validateFlags(properties);
  for (const [flag, value] of Object.entries(nestedFlags)) {
    const cause = `"${flag}" under "metadata" is read as "${flag}: ${value}"`;
    warnings.push({ key: 'metadata', message: `${cause}; move it to the top level` });
  }
  return {
    frontmatter: { ...frontmatter, properties: { ...properties, ...nestedFlags } },
    diagnostics: [
      ...diagnostics,
      ...warnings.map(({ key, message }) =>
        createWarningDiagnostic(file, getKeyLine(key), message),
      ),
    ],
  };
}

/** gray-matter accepts any language and an unclosed fence, and is quadratic in blank lines. */
function validateFences(text: string): string | undefined {
  if (!OPENING_FENCE_PATTERN.test(text)) {
    return /^---[ \t]*\w/.test(text)
      ? 'the frontmatter is not YAML; open it with a line that contains only "---"'
      : 'there is no frontmatter; start the file with "---", a name, a description and "---"';
  }
  const closingFenceIndex = text.indexOf('\n---');
  if (closingFenceIndex === -1 || !/^\n---[ \t]*(\n|$)/.test(text.slice(closingFenceIndex))) {
    return 'the frontmatter is never closed; end it with a line that contains only "---"';
  }
  if (text.slice(0, closingFenceIndex).split(/[\n\u2028\u2029]/).length > MAX_FRONTMATTER_LINES) {
    return 'the frontmatter is over the limit of 2,000 lines; move long content into the body';
  }
  if (closingFenceIndex > MAX_FRONTMATTER_LENGTH) {
    return `the frontmatter is over the limit of ${MAX_FRONTMATTER_LENGTH} characters (it has ${closingFenceIndex}); move long content into the body`;
  }
  return undefined;
}

function stripLeadingBlankLines(content: string): string {
  const whitespaceLength = content.length - content.trimStart().length;
  return content.slice(content.lastIndexOf('\n', whitespaceLength) + 1);
}

/**
 * Returns the source text of the values that YAML misreads: `[file]`, `true`, or text with ` #`.
 */
function extractVerbatimProse({ contents }: Document, yaml: string): Properties {
  const prose: Properties = {};
  for (const { key, value } of isMap(contents) ? contents.items : []) {
    if (!isScalar(key) || !isNode(value) || !key.range || !value.range) continue;
    const name = String(key.value);
    if (!PROSE_KEYS.has(name) || !isProseMisparsed(name, value)) continue;
    const includesComment = name === 'description' && isScalar(value);
    const endIndex = includesComment ? yaml.indexOf('\n', value.range[1]) : value.range[1];
    prose[name] = foldLines(yaml.slice(yaml.indexOf(':', key.range[1]) + 1, endIndex));
  }
  return prose;
}

function isProseMisparsed(key: string, value: Node): boolean {
  if (isMap(value) || isSeq(value)) return value.flow === true || key === 'description';
  if (!isScalar(value) || value.type !== 'PLAIN') return false;
  if (key === 'description' && value.comment !== undefined) return true;
  return typeof value.value === 'boolean';
}
