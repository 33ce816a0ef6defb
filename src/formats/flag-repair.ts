import { findPropertyEntries, isFlagRestrictive, parseFlagValue } from './flags.ts';
import { type Json, mergeRestrictiveLists, type Properties } from './properties.ts';
import {
  type FlagName,
  isFlagName,
  isRestrictiveListKey,
  normalizeKey,
  RESTRICTIVE_FLAG_VALUES,
} from './property-keys.ts';

/** The flags with unambiguous names, which therefore also apply at the wrong nesting level. */
export const INVOCATION_FLAGS: readonly FlagName[] = ['disable-model-invocation', 'user-invocable'];

const ASSIGNMENT_LINE_PATTERN =
  /^(\s{0,16})["']?([^\s:：﹕=#"'][^:：﹕=#"']{0,63})["']? ?([:：﹕=])(.*)$/;
/** A top-level key with a plain scalar on its line, into which YAML folds an indented line. */
const PLAIN_SCALAR_LINE_PATTERN = /^[^\s:]+:\s+[^\s"'|>[{#&]/;

interface LineRepair {
  lineIndex: number;
  message: string;
}

export interface FlagWarning {
  /** The key in its original spelling. */
  key: string;
  message: string;
}

/**
 * Rewrites as `key: value` each restrictive line that YAML would fold into the preceding value.
 * The line count does not change. `lineIndex` counts from 0.
 */
export function repairRestrictiveLines(yaml: string): {
  repairedYaml: string;
  repairs: LineRepair[];
} {
  const repairs: LineRepair[] = [];
  let followsPlainScalar = false;
  const lines = yaml.split('\n').map((line, lineIndex) => {
    const [, indent = '', writtenKey = '', separator, value = ''] =
      ASSIGNMENT_LINE_PATTERN.exec(line) ?? [];
    const key = normalizeKey(writtenKey);
    const isMisindented = followsPlainScalar && INVOCATION_FLAGS.some((flag) => flag === key);
    if (/^[^\s#]/.test(line)) followsPlainScalar = PLAIN_SCALAR_LINE_PATTERN.test(line);
    const needsRepair =
      indent === ''
        ? (isFlagName(key) || isRestrictiveListKey(key)) &&
          (separator !== ':' || /[^\w-]/.test(writtenKey.trimEnd()))
        : isMisindented;
    if (!needsRepair) return line;
    const repairedLine = `${key}: ${value.trim()}`;
    const cause = `the line ${JSON.stringify(line)} is read as ${JSON.stringify(repairedLine)}`;
    repairs.push({ lineIndex, message: `${cause}; write it that way, without indentation` });
    return repairedLine;
  });
  return { repairedYaml: lines.join('\n'), repairs };
}

/** Returns the value of a duplicate `key`: the more restrictive value, or else `laterValue`. */
export function mergeDuplicateValues(key: string, earlierValue: Json, laterValue: Json): Json {
  const normalizedKey = normalizeKey(key);
  if (isRestrictiveListKey(normalizedKey)) {
    return mergeRestrictiveLists(normalizedKey, [earlierValue, laterValue]) ?? null;
  }
  const isEarlierRestrictive =
    isFlagName(normalizedKey) && isFlagRestrictive({ [key]: earlierValue }, normalizedKey);
  return isEarlierRestrictive ? earlierValue : laterValue;
}

/** Returns each of `flags` that `source` restricts and `properties` does not, as properties. */
export function findMissingRestrictions(
  properties: Properties,
  source: Properties,
  flags: readonly FlagName[],
): Properties {
  const missingFlags = flags.filter(
    (flag) => isFlagRestrictive(source, flag) && !isFlagRestrictive(properties, flag),
  );
  return Object.fromEntries(missingFlags.map((flag) => [flag, RESTRICTIVE_FLAG_VALUES[flag]]));
}

/** Reports each restrictive flag that is not a boolean, is misspelled, or has conflicting values. */
export function validateFlags(properties: Properties): FlagWarning[] {
  return Object.entries(RESTRICTIVE_FLAG_VALUES).flatMap(([flag, restrictiveValue]) => {
    const entries = findPropertyEntries(properties, flag);
    const warnings = entries.flatMap(([key, value]): FlagWarning[] => {
      const quotedKey = JSON.stringify(key);
      if (parseFlagValue(value) === undefined) {
        const cause = `the value ${JSON.stringify(value).slice(0, 80)} of ${quotedKey} is not a boolean`;
        return [
          { key, message: `${cause} and is read as ${restrictiveValue}; write true or false` },
        ];
      }
      if (key.replaceAll('_', '-') === flag) return [];
      return [{ key, message: `the key ${quotedKey} is read as "${flag}"; write it that way` }];
    });
    const parsedValues = new Set(entries.map(([, value]) => parseFlagValue(value)));
    if (parsedValues.has(true) && parsedValues.has(false)) {
      const cause = `"${flag}" is given as both true and false, and is read as ${restrictiveValue}`;
      warnings.push({ key: entries[0]?.[0] ?? flag, message: `${cause}; remove one of them` });
    }
    return warnings;
  });
}
