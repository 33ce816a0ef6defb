import { type Document, isScalar, Lexer, parseDocument, visit } from 'yaml';
import { getErrorMessage } from '../common/errors.ts';
import type { Json } from './properties.ts';
import { getLineNumber } from './text-decoding.ts';

const MAX_ALIASES = 50;
/** Parsing takes time per token and blocks the event loop. A list of 10,000 paths has 60,000. */
const MAX_TOKENS = 100_000;

/** `stringify` options that write each value on one line, with quotes where needed. */
export const SINGLE_LINE_STRINGIFY_OPTIONS = { blockQuote: false, doubleQuotedAsJSON: true };

export interface YamlParseError {
  line: number;
  cause: string;
  /** The text exceeds a resource limit, so the caller must not attempt a repair. */
  isLimitExceeded?: boolean;
}

export type YamlResult = { value: Json; document: Document } | { error: YamlParseError };

/**
 * How plain scalars are parsed. `verbatim` resolves only booleans and null, so that `1.10` remains
 * a string. `core` is the YAML core schema.
 */
export type YamlScalarMode = 'verbatim' | 'core';

/** Parses one YAML document into JSON data, with bounded alias expansion. It never throws. */
export function parseYamlDocument(text: string, scalarMode: YamlScalarMode): YamlResult {
  if (exceedsTokenLimit(text)) {
    const cause = `the document is over the limit of ${MAX_TOKENS} YAML tokens`;
    return { error: { line: 1, cause, isLimitExceeded: true } };
  }
  try {
    const document = parseDocument(text, {
      ...(scalarMode === 'verbatim' && { schema: 'failsafe', customTags: ['bool', 'null'] }),
      resolveKnownTags: false,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
      // The library's check takes quadratic time; `findStructuralError` replaces it.
      uniqueKeys: false,
    });
    const [error] = document.errors;
    if (error) return { error: { line: getLineNumber(text, error.pos[0]), cause: error.message } };
    const structuralError = findStructuralError(document, text);
    if (structuralError) return { error: structuralError };
    const value: Json = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIASES })));
    return { value, document };
  } catch (error) {
    const cause = getErrorMessage(error).split('\n')[0] ?? '';
    if (/alias count|circular/.test(cause)) return { error: createAliasLimitError(1) };
    return { error: { line: 1, cause, isLimitExceeded: error instanceof RangeError } };
  }
}

/** An uncommon escape sequence counts as a token, since each can produce an error of its own. */
function exceedsTokenLimit(text: string): boolean {
  if (text.length <= MAX_TOKENS / 2) return false;
  let tokenCount = 0;
  for (const token of new Lexer().lex(text)) {
    tokenCount += token.startsWith('"') ? token.split(/\\[^n"\\]/).length : 1;
    if (tokenCount > MAX_TOKENS) return true;
  }
  return false;
}

function createAliasLimitError(line: number): YamlParseError {
  return { line, cause: `aliases expand past the limit of ${MAX_ALIASES}`, isLimitExceeded: true };
}

function findStructuralError(document: Document, text: string): YamlParseError | undefined {
  let structuralError: YamlParseError | undefined;
  let aliasCount = 0;
  visit(document, {
    Alias(_, alias) {
      if (++aliasCount <= MAX_ALIASES) return undefined;
      structuralError = createAliasLimitError(getLineNumber(text, alias.range?.[0] ?? 0));
      return visit.BREAK;
    },
    // A tag would silently consume the start of a value, such as the negation in a condition.
    Scalar(_, { tag, range }) {
      if (!tag?.startsWith('!')) return undefined;
      const cause = 'a value that starts with "!" needs quotes';
      structuralError = { line: getLineNumber(text, range?.[0] ?? 0), cause };
      return visit.BREAK;
    },
    Map(_, map) {
      const seenKeys = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (seenKeys.has(key.value)) {
          const line = getLineNumber(text, key.range?.[0] ?? 0);
          structuralError = { line, cause: `the key "${key.value}" is given twice` };
          return visit.BREAK;
        }
        seenKeys.add(key.value);
      }
      return undefined;
    },
  });
  return structuralError;
}
