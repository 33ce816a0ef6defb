import { MAX_LENGTH, measureJson } from '../../common/argument-limits.ts';

/** Maximum lengths by argument name, for every tool. Other strings have `MAX_LENGTH.default`. */
const TEXT_LIMITS = new Map<string | undefined, number>([
  ['query', MAX_LENGTH.query],
  ['content', MAX_LENGTH.file],
  ['old_string', MAX_LENGTH.file],
  ['new_string', MAX_LENGTH.file],
  ['text', MAX_LENGTH.file],
]);

/** Returns an error message if `toolArguments` exceeds a limit. */
export function validateToolArguments(toolArguments: unknown): string | undefined {
  const getMaxLength = (key?: string): number => TEXT_LIMITS.get(key) ?? MAX_LENGTH.default;
  return measureJson('arguments', toolArguments, getMaxLength).error;
}
