import { countCodePoints } from './code-points.ts';

/** Limits on the length of a text, in Unicode code points. */
export const MAX_LENGTH = {
  /** Applies to every string without a limit of its own, such as paths, names and cursors. */
  default: 8_192,
  message: 65_536,
  query: 131_072,
  /** Fits the base64 encoding of the 2 MiB that a run accepts as attachments. */
  file: 3 * 2 ** 20,
} as const;

export const MAX_LIST_ITEMS = 10_000;
const MAX_JSON_VALUES = 100_000;
const MAX_JSON_DEPTH = 64;

/** Formats the error for the argument at `path`, whose `actual` size exceeds `limit`. */
export function formatLimitError(
  path: string,
  limit: number,
  unit: string,
  actual?: number,
): string {
  const size = actual === undefined ? '' : ` (it has ${actual})`;
  return `${path} is over the limit of ${limit} ${unit}${size}; send a smaller value`;
}

/** Returns an error message if `text` has more than `maxLength` code points. */
export function validateTextLength(
  path: string,
  text: string,
  maxLength: number,
): string | undefined {
  if (text.length <= maxLength) return undefined;
  const length = countCodePoints(text);
  return length > maxLength ? formatLimitError(path, maxLength, 'characters', length) : undefined;
}

export interface JsonMeasurement {
  /** The total length of the keys and strings that were visited before the first error. */
  characterCount: number;
  valueCount: number;
  error?: string;
}

/**
 * Checks `root` against the JSON limits. `getMaxLength` receives the key of the nearest enclosing
 * object of a string, or undefined if there is none.
 */
export function measureJson(
  rootPath: string,
  root: unknown,
  getMaxLength: (key: string | undefined) => number,
): JsonMeasurement {
  const totals = { characterCount: 0, valueCount: 0 };
  function visitValue(
    value: unknown,
    path: string,
    depth: number,
    key?: string,
  ): string | undefined {
    if (++totals.valueCount > MAX_JSON_VALUES) {
      return formatLimitError(rootPath, MAX_JSON_VALUES, 'JSON values');
    }
    if (typeof value === 'string') {
      totals.characterCount += value.length;
      return validateTextLength(path, value, getMaxLength(key));
    }
    if (typeof value !== 'object' || value === null) return undefined;
    if (depth === MAX_JSON_DEPTH) return formatLimitError(rootPath, depth, 'levels of nesting');
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) {
        const error = visitValue(item, `${path}[${index}]`, depth + 1, key);
        if (error) return error;
      }
      return undefined;
    }
    for (const name of Object.keys(value)) {
      totals.characterCount += name.length;
      const error =
        validateTextLength(`a key of ${path}`, name, MAX_LENGTH.default) ??
        visitValue(Reflect.get(value, name), `${path}.${name.slice(0, 64)}`, depth + 1, name);
      if (error) return error;
    }
    return undefined;
  }
  const error = visitValue(root, rootPath, 0);
  return { ...totals, error };
}
