import { isRestrictiveListKey, normalizeKey } from './property-keys.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A skill's frontmatter, or the `properties` of any other node, as its author wrote them. */
export type Properties = { [key: string]: Json };

export function isProperties(value: unknown): value is Properties {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Returns the value of `key`, spelled with underscores or with hyphens. A restrictive list is read
 * under every spelling that `normalizeKey` recognizes.
 */
export function getProperty(properties: Properties, key: string): Json | undefined {
  const listKey = key.replaceAll('_', '-');
  if (isRestrictiveListKey(listKey)) {
    const entries = Object.entries(properties).filter(([name]) => normalizeKey(name) === listKey);
    return mergeRestrictiveLists(
      listKey,
      entries.map(([, value]) => value),
    );
  }
  return properties[key.replaceAll('-', '_')] ?? properties[key.replaceAll('_', '-')];
}

/** Combines the values of a repeated key: `allowed-tools` by intersection, other lists by union. */
export function mergeRestrictiveLists(listKey: string, values: Json[]): Json | undefined {
  const definedValues = values.filter((value) => value !== null && value !== '');
  if (definedValues.length < 2) return definedValues[0];
  const lists = definedValues.map(parseNameList);
  const union = [...new Set(lists.flat())];
  if (listKey !== 'allowed-tools') return union;
  return union.filter((name) => lists.every((list) => list.includes(name)));
}

export function coerceString(value: Json | undefined): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

export function coerceProperties(value: Json | undefined): Properties {
  return isProperties(value) ? value : {};
}

/** Returns `value` as a list. A single value is shorthand for a list of one item. */
export function coerceList(value: Json | undefined): Json[] {
  if (value === undefined || value === null || value === '') return [];
  return Array.isArray(value) ? value : [value];
}

/** Also accepts the booleans of YAML 1.1, so that `enabled: no` disables a node. */
export function coerceBoolean(value: Json | undefined): boolean | undefined {
  const text = typeof value === 'object' ? '' : String(value).trim().toLowerCase();
  if (['true', 'yes', 'on', '1'].includes(text)) return true;
  if (['false', 'no', 'off', '0'].includes(text)) return false;
  return undefined;
}

/** Parses a list, or names separated by commas or spaces. `Bash(git add:*)` is one name. */
export function parseNameList(value: Json | undefined): string[] {
  return coerceList(value).flatMap(
    (item) => coerceString(item)?.match(/(?:\([^()]*\)|[^\s,])+/g) ?? [],
  );
}
