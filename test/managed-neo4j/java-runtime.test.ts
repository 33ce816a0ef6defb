import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireJavaRuntime } from '../../src/managed-neo4j/java-runtime.ts';
import { createNonAsciiDirectory } from './temporary-directory.ts';

function createJavaHome(banner: string) {
  const javaHome = createNonAsciiDirectory();
  mkdirSync(join(javaHome, 'bin'));
  writeFileSync(join(javaHome, 'bin/java'), `#!/bin/sh\necho '${banner}' >&2\n`, { mode: 0o755 });
  return javaHome;
}

test('the error for a missing Java runtime names both fixes', async () => {
  await expect(requireJavaRuntime({ PATH: createNonAsciiDirectory() })).rejects.toThrow(
    /no Java was found; install a Java runtime \(JRE\) 25 or later, or run `docker compose up`/,
  );
});

test.each([
  ['java version "1.8.0_392"', 8],
  ['openjdk version "11.0.21" 2023-10-17', 11],
  ['openjdk version "24.0.2" 2025-07-15', 24],
])('%s is too old', async (banner, majorVersion) => {
  const PATH = join(createJavaHome(banner), 'bin');
  await expect(requireJavaRuntime({ PATH })).rejects.toThrow(
    `java is Java ${majorVersion}; install a Java runtime`,
  );
});

test('JAVA_HOME takes precedence, unless its Java is too old', async () => {
  const supportedHome = createJavaHome('openjdk version "26" 2026');
  const outdatedHome = createJavaHome('java version "21.0.1"');
  const PATH = join(createJavaHome('openjdk version "25.0.3"'), 'bin');
  expect((await requireJavaRuntime({ PATH, JAVA_HOME: supportedHome })).command).toBe(
    join(supportedHome, 'bin/java'),
  );
  expect((await requireJavaRuntime({ PATH, JAVA_HOME: outdatedHome })).command).toBe('java');
});
