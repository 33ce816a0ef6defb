import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { validateSource } from '../../src/cli/packages/validate-source.ts';
import { readDirectory } from '../../src/sources/directory.ts';
import { fetchNode, importOverHttp, updateNodeBody } from '../packages/support.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { runCli, useServer } from '../support/server.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
});

test('import prints its report and a grant hint, and export reproduces the files', async () => {
  const directory = writeFileTree({
    'a/SKILL.md': buildSkillText('a'),
    'b/SKILL.md': buildSkillText('other'),
  });
  expect(await admin.runCli(['import', directory, '--to', '/my skills'])).toMatchObject({
    code: 0,
    stdout: `b/SKILL.md:2: warning: the name "other" differs from its directory "b"; rename one of them
+ /my skills/a
+ /my skills/b
2 created, 0 updated, 0 unchanged, 0 removed, 0 skipped
To grant it to an agent: skillgraph grant AGENT '/my skills'
`,
  });
  const outputDirectory = join(createTemporaryDirectory(), 'out');
  expect((await admin.runCli(['export', '/my skills', '--out', outputDirectory])).code).toBe(0);
  expect(readFileTree(outputDirectory)).toEqual(readFileTree(directory));

  await updateNodeBody(admin, '/my skills/a', 1, 'Mine.');
  const secondImport = await admin.runCli(['import', directory, '--to', '/my skills', '--json']);
  expect(secondImport.code).toBe(1);
  expect(JSON.parse(secondImport.stdout)).toMatchObject({
    unchanged: 1,
    skipped: 1,
    diagnostics: [{ severity: 'error', file: 'a/SKILL.md', line: 1 }],
  });
});

test('versions are listed, compared and restored', async () => {
  await admin.createSkill('/v/tale', { body: 'One.\n' });
  await updateNodeBody(admin, '/v/tale', 1, 'Two.\n');
  const [history, diff] = await Promise.all([
    admin.runCli(['history', 'tale']),
    admin.runCli(['diff', 'tale']),
  ]);
  expect(history.stdout).toMatch(/^2 .* admin-token {2}edited\n1 /);
  expect(diff.stdout).toContain('-One.\n+Two.\n');
  await admin.runCli(['revert', 'tale', '1']);
  await admin.executeQuery('mutation { deleteNode(path: "/v") { count } }');
  expect((await admin.runCli(['undelete', '/v'])).stdout).toBe('Restored 1 node at /v\n');
  expect(await fetchNode(admin, '/v/tale')).toEqual({ version: 3, body: 'One.\n' });
});

test('uninstall shows the losses, and removes only once it is confirmed', async () => {
  const tree = {
    'manifest.yaml': 'name: kit\nversion: 1.0.0\n',
    'content/functions/kit/a/SKILL.md': buildSkillText('a'),
  };
  await importOverHttp(admin, writeFileTree(tree));
  await admin.createNode('raisin:AIAgent', '/agents/a', { skills: ['/kit/a'] });
  expect(await admin.runCli(['uninstall', 'kit'])).toEqual({
    code: 1,
    stdout: 'Would remove kit 1.0.0 with 1 node\n/agents/a would lose a\n',
    stderr: 'error: kit was not removed; confirm with --yes\n',
  });
  expect((await admin.runCli(['uninstall', 'kit', '--yes'])).code).toBe(0);
  expect(await fetchNode(admin, '/kit/a')).toBeNull();
});

test('create writes a valid skill, and validate exits 1 on an error, both without a server', async () => {
  const cwd = createTemporaryDirectory();
  await runCli(['create', 'my-skill', '--description', 'Use when: it #counts'], { cwd });
  expect(await validateSource(readDirectory(cwd))).toEqual({ checked: 1, diagnostics: [] });
  expect((await runCli(['create', '../Bad'], { cwd })).stderr).toMatch('is not a valid name');
  expect(readdirSync(cwd)).toEqual(['my-skill']);

  writeFileTree({ 'long/SKILL.md': buildSkillText('long', '', 'x'.repeat(1025)) }, cwd);
  expect(await runCli(['validate', '.'], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^long\/SKILL.md:3: error: "description" has 1025 characters/),
  });
});
