import { mergeDuplicateValues } from './flag-repair.ts';
import { isProperties, type Json, type Properties } from './properties.ts';
import { parseYamlDocument } from './yaml.ts';

/** The keys whose values are text, even if YAML parses them as a list, a map or a comment. */
export const PROSE_KEYS = new Set(['name', 'description', 'argument-hint', 'argument_hint']);

/** Matches `key:` with or without a following space, but not a URL scheme such as `https://`. */
const KEY_LINE_PATTERN = /^["']?([\p{L}\p{N}_][\p{L}\p{N}_.-]*)["']?[ \t]*:(?!\/\/)/u;
const MAX_NESTING_DEPTH = 4;

/**
 * Parses frontmatter that is not strict YAML, one key at a time. A value that is not valid YAML is
 * read as verbatim text. Returns undefined if `text` is ambiguous, as after an unclosed quote or
 * bracket.
 */
export function repairMap(text: string, depth = 0): Properties | undefined {
  const blocks = splitBlocks(text, (line) => KEY_LINE_PATTERN.test(line));
  if (!blocks || depth > MAX_NESTING_DEPTH) return undefined;
  const entries = new Map<string, Json>();
  for (const block of blocks) {
    const [prefix = '', key = ''] = KEY_LINE_PATTERN.exec(getFirstLine(block)) ?? [];
    const value = repairValue(key, block.slice(prefix.length), depth);
    if (value === undefined) return undefined;
    const earlierValue = entries.get(key);
    entries.set(
      key,
      earlierValue === undefined ? value : mergeDuplicateValues(key, earlierValue, value),
    );
  }
  return Object.fromEntries(entries);
}

/** Folds the lines of `text` as YAML folds a plain scalar, and drops comment lines. */
export function foldLines(text: string): string {
  const lines = text.split('\n').map((line) => line.trim());
  const contentLines = lines.filter((line, index) => index === 0 || !line.startsWith('#'));
  const paragraphs = contentLines.join('\n').trim().split(/\n\n+/);
  return paragraphs.map((paragraph) => paragraph.replaceAll('\n', ' ')).join('\n');
}

function repairValue(key: string, rawValue: string, depth: number): Json | undefined {
  const isProse = depth === 0 && PROSE_KEYS.has(key);
  const parsed = parseYamlDocument(`value: ${rawValue}\n`, 'verbatim');
  if ('error' in parsed && parsed.error.isLimitExceeded) return undefined;
  if ('value' in parsed && isProperties(parsed.value) && Object.keys(parsed.value).length === 1) {
    if (!isProse || /^\s*["'|>]/.test(rawValue)) return parsed.value.value;
  }
  if (!isProse && getFirstLine(rawValue).trim() === '') {
    const nestedText = removeIndentation(rawValue);
    const collection = repairList(nestedText, depth + 1) ?? repairMap(nestedText, depth + 1);
    if (collection) return collection;
  }
  return parseVerbatimValue(rawValue, isProse);
}

function repairList(text: string, depth: number): Json[] | undefined {
  const blocks = splitBlocks(text, (line) => line.startsWith('- '));
  if (!blocks || depth > MAX_NESTING_DEPTH) return undefined;
  const items = blocks.map((block) => repairValue('', block.slice(2), depth));
  return items.every((item) => item !== undefined) ? items : undefined;
}

function parseVerbatimValue(rawValue: string, isProse: boolean): Json | undefined {
  const text = foldLines(rawValue.replace(/^[ \t]*[|>][+-]?[ \t]*\n/, ''));
  const [openingDelimiter = ''] = text;
  const closingDelimiter = { '"': '"', "'": "'", '[': ']', '{': '}' }[openingDelimiter];
  if (!closingDelimiter) return text;
  if (!text.includes(closingDelimiter, 1)) return undefined;
  if (!text.endsWith(closingDelimiter)) return text;
  const innerText = text.slice(1, -1);
  if (openingDelimiter === closingDelimiter) return innerText;
  if (isProse || openingDelimiter === '{' || innerText.includes(']')) return text;
  const items = innerText.match(/(?:\([^()]*\)|[^,])+/g) ?? [];
  return items.map((item) => item.trim().replace(/^(["'])(.*)\1$/, '$2'));
}

/** Splits `text` before each block start. Returns undefined if content precedes the first one. */
function splitBlocks(text: string, isBlockStart: (line: string) => boolean): string[] | undefined {
  const blocks: string[][] = [];
  for (const line of text.split('\n')) {
    const currentBlock = blocks.at(-1);
    if (isBlockStart(line)) blocks.push([line]);
    else if (currentBlock) currentBlock.push(line);
    else if (!/^\s*(#|$)/.test(line)) return undefined;
  }
  return blocks.length > 0 ? blocks.map((lines) => lines.join('\n')) : undefined;
}

function getFirstLine(text: string): string {
  return text.split('\n', 1)[0] ?? '';
}

function removeIndentation(text: string): string {
  const lines = text
    .split('\n')
    .map((line) => line.replace(/^\t+/, (tabs) => '  '.repeat(tabs.length)));
  const getIndent = (line: string): number => line.length - line.trimStart().length;
  const indent = getIndent(lines.find((line) => line.trim() !== '') ?? '');
  return lines.map((line) => line.slice(Math.min(indent, getIndent(line)))).join('\n');
}
