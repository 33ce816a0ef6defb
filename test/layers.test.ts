import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { writeFileTree } from './support/file-trees.ts';

const BIOME_PATH = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
const CONFIG_FILES = ['biome.json', 'biome.layers.json'];

/** Lints a project whose only source file is `path`, which imports `specifier`. */
function lintImport(path, specifier) {
  const projectDirectory = writeFileTree({
    ...Object.fromEntries(
      CONFIG_FILES.map((name) => [name, readFileSync(new URL(`../${name}`, import.meta.url))]),
    ),
    [path]: `import type { Imported } from '${specifier}';\n\nexport type Exported = Imported;\n`,
  });
  return spawnSync(process.execPath, [BIOME_PATH, 'lint', '--vcs-enabled=false', path], {
    cwd: projectDirectory,
    encoding: 'utf8',
  });
}

test.each([
  ['src/storage/example.ts', '../access/caller.ts'],
  ['src/search/example.ts', '../usage/usage-counter.ts'],
  ['src/delivery/example.ts', '../runs/run-service.ts'],
  ['src/runs/tools/example.ts', '../../server/application.ts'],
  ['src/cli/commands/example.ts', '../../packages/export.ts'],
  ['src/console/runs/example.ts', '../../runs/run-service.ts'],
])('the linter rejects an import from %s of %s', (path, specifier) => {
  const { status, stderr } = lintImport(path, specifier);
  expect([status, stderr]).toEqual([1, expect.stringContaining('noRestrictedImports')]);
});

test('the linter accepts an import from a lower layer', () => {
  expect(lintImport('src/runs/tools/example.ts', '../../access/caller.ts').status).toBe(0);
});
