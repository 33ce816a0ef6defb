/** The boolean properties that restrict a node, each with the value that applies the restriction. */
export const RESTRICTIVE_FLAG_VALUES = {
  'disable-model-invocation': true,
  'user-invocable': false,
  'global-skills': false,
  enabled: false,
} as const;

export type FlagName = keyof typeof RESTRICTIVE_FLAG_VALUES;

export const FLAG_NAMES = Object.keys(RESTRICTIVE_FLAG_VALUES) as FlagName[];

/** The list properties that restrict a node. */
export const RESTRICTIVE_LIST_KEYS = [
  'allowed-tools',
  'blocked-tools',
  'requires-tools',
  'requires-servers',
  'fallback-for-tools',
  'fallback-for-servers',
] as const;

/** The property that is added to a skill whose `agents/openai.yaml` forbids implicit invocation. */
export const CODEX_MANUAL_ONLY_KEY = 'disable-model-invocation (agents/openai.yaml)';

const RESTRICTIVE_KEYS_BY_LETTERS = new Map(
  [...FLAG_NAMES, ...RESTRICTIVE_LIST_KEYS].map((key) => [key.replaceAll('-', ''), key]),
);

/**
 * Returns `key` in NFKC and lower case, with hyphens for underscores and Unicode dashes. A
 * restrictive key is also recognized with other separators or none, as in `userInvocable`.
 */
export function normalizeKey(key: string): string {
  if (key === CODEX_MANUAL_ONLY_KEY) return 'disable-model-invocation';
  const normalizedKey = key
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/[_\p{Dash}]/gu, '-');
  return RESTRICTIVE_KEYS_BY_LETTERS.get(normalizedKey.replace(/[-.\s]/g, '')) ?? normalizedKey;
}

/** Whether `key`, which must be normalized, names a restrictive flag. */
export function isFlagName(key: string): key is FlagName {
  return Object.hasOwn(RESTRICTIVE_FLAG_VALUES, key);
}

/** Whether `key`, which must be normalized, names a restrictive list. */
export function isRestrictiveListKey(key: string): boolean {
  return RESTRICTIVE_LIST_KEYS.some((listKey) => listKey === key);
}
