import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { createWarningDiagnostic, type Diagnostic } from './diagnostic.ts';

/** The size limit of a `SKILL.md` or a node file. */
export const MAX_DEFINITION_FILE_BYTES = 1024 * 1024;
export const DEFINITION_FILE_TOO_LARGE_MESSAGE =
  'the file is over the limit of 1 MiB per SKILL.md or node file; move long content into separate files';

/** Decodes UTF-8, or UTF-16 with a byte order mark, and normalizes line endings to `\n`. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** Returns the 1-based line number of the character at `offset`. */
export function getLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Returns a warning if `text` contains the replacement character U+FFFD. */
export function listEncodingWarnings(text: string, file: string): Diagnostic[] {
  const offset = text.indexOf('\uFFFD');
  if (offset === -1) return [];
  const message = 'some characters are not UTF-8 and read as U+FFFD; save the file as UTF-8';
  return [createWarningDiagnostic(file, getLineNumber(text, offset), message)];
}
