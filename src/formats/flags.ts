import { coerceBoolean, type Json, type Properties } from './properties.ts';
import { type FlagName, normalizeKey, RESTRICTIVE_FLAG_VALUES } from './property-keys.ts';

/** Returns the entries of `properties` whose key is a spelling of `key`. */
export function findPropertyEntries(properties: Properties, key: string): [string, Json][] {
  const normalizedKey = normalizeKey(key);
  return Object.entries(properties).filter(([name]) => normalizeKey(name) === normalizedKey);
}

/** Parses a flag's value, including full-width forms. Returns undefined if it is not a boolean. */
export function parseFlagValue(value: Json | undefined): boolean | undefined {
  return coerceBoolean(typeof value === 'string' ? value.normalize('NFKC') : value);
}

/** Whether any spelling of `flag` has the restrictive value, or a value that is not a boolean. */
export function isFlagRestrictive(properties: Properties, flag: FlagName): boolean {
  const permissiveValue = !RESTRICTIVE_FLAG_VALUES[flag];
  return findPropertyEntries(properties, flag).some(
    ([, value]) => value !== undefined && parseFlagValue(value) !== permissiveValue,
  );
}

export function isModelInvocationDisabled(properties: Properties): boolean {
  return isFlagRestrictive(properties, 'disable-model-invocation');
}

export function isUserInvocationEnabled(properties: Properties): boolean {
  return !isFlagRestrictive(properties, 'user-invocable');
}

export function usesGlobalSkills(properties: Properties): boolean {
  return !isFlagRestrictive(properties, 'global-skills');
}

export function isEnabledByProperties(properties: Properties): boolean {
  return !isFlagRestrictive(properties, 'enabled');
}
