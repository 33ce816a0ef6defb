import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Contains a space and a non-ASCII character. */
export const NON_ASCII_PREFIX = join(tmpdir(), 'skillgraph é-');

/** Creates a directory that is removed when the test finishes. */
export function createNonAsciiDirectory() {
  const { path, remove } = mkdtempDisposableSync(NON_ASCII_PREFIX);
  onTestFinished(() => remove());
  return path;
}
