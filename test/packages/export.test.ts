import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { writeExport } from '../../src/cli/packages/write-export.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  createZipArchive,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  exportToDirectory,
  fetchExport,
  fetchNode,
  formatReportDiagnostics,
  importOverHttp,
} from './support.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
});

const ENCODERS = {
  plain: (text) => Buffer.from(text),
  crlf: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  bom: (text) => Buffer.from(`\ufeff${text}`),
  utf16: (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  utf16be: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  blankStart: (text) => Buffer.from(`\n\n${text}`),
};

const characterArbitrary = fc.constantFrom(...'ab1 _-.%#&\'"$é日😀ß', 'e\u0301');
const segmentArbitrary = fc
  .string({ unit: characterArbitrary, minLength: 1, maxLength: 6 })
  .filter((name) => !/^\.+$/.test(name));
const createPathArbitrary = (suffix) =>
  fc
    .array(segmentArbitrary, { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('d/') + suffix);
const definitionBytesArbitrary = fc
  .tuple(fc.string({ unit: 'grapheme' }), fc.constantFrom(...Object.values(ENCODERS)))
  .map(([body, encode]) => encode(buildSkillText('generated', body)));
const contentArbitrary = fc
  .tuple(fc.uint8Array({ maxLength: 300 }), fc.boolean())
  .map(([bytes, executable]) => (executable ? { executable: bytes } : bytes));
const skillArbitrary = fc.record({
  directory: createPathArbitrary('d'),
  definitionFile: fc.constantFrom('SKILL.md', 'skill.md'),
  bytes: definitionBytesArbitrary,
  files: fc.array(fc.tuple(createPathArbitrary('f'), contentArbitrary), { maxLength: 5 }),
});
const treeArbitrary = fc
  .array(skillArbitrary, { minLength: 1, maxLength: 5 })
  .map((skills) =>
    Object.fromEntries(
      skills.flatMap(({ directory, definitionFile, bytes, files }) => [
        [`${directory}/${definitionFile}`, bytes],
        ...files.map(([path, file]) => [`${directory}/${path}`, file]),
      ]),
    ),
  );

test('an export reproduces the imported files, from a directory and from a zip archive', async () => {
  let runCount = 0;
  const checkRoundTrip = async (files, isZipped) => {
    const directory = writeFileTree(files);
    const to = `/trees/${runCount++}`;
    const zipFile =
      isZipped && join(writeFileTree({ 'tree.zip': await createZipArchive(files) }), 'tree.zip');
    expect(await importOverHttp(admin, zipFile || directory, { to })).toMatchObject({
      ok: true,
      skipped: 0,
    });
    expect(readFileTree(await exportToDirectory(admin, { path: to }))).toEqual(
      readFileTree(directory),
    );
  };
  await fc.assert(fc.asyncProperty(treeArbitrary, fc.boolean(), checkRoundTrip), {
    seed: 4,
    numRuns: 25,
    endOnFailure: true,
  });
});

test('a flat skill is exported as a directory, with the same bytes', async () => {
  const text = '---\r\ntrigger: sum up a pipeline\r\n---\r\nSteps';
  await importOverHttp(admin, writeFileTree({ 'a/b.md': text }), { to: '/flat' });
  const expected = readFileTree(writeFileTree({ 'a/b/SKILL.md': text }));
  expect(readFileTree(await exportToDirectory(admin, { path: '/flat' }))).toEqual(expected);
});

test('an empty file and a large file are exported unchanged', async () => {
  const files = { 'a/__init__.py': '', 'a/model.bin': randomBytes(2 ** 20) };
  const directory = writeFileTree({ 'a/SKILL.md': buildSkillText('a'), ...files });
  await importOverHttp(admin, directory, { to: '/sizes' });
  expect(readFileTree(await exportToDirectory(admin, { path: '/sizes' }))).toEqual(
    readFileTree(directory),
  );
});

test('encodings, line endings and leading blank lines do not affect the parsed node', async () => {
  const text = buildSkillText('a', '# Héllo\n\n1. Go.\n', 'Use when: ça va');
  const node =
    'node_type: raisin:Skill\nproperties:\n  name: b\n  description: Bé\n  body: |\n    Go.\n';
  const results = [];
  for (const [encoding, encode] of Object.entries(ENCODERS)) {
    await importOverHttp(
      admin,
      writeFileTree({ 'a/SKILL.md': encode(text), 'b/.node.yaml': encode(node) }),
      {
        to: `/${encoding}`,
      },
    );
    const fetchSkill = (name) => fetchNode(admin, `/${encoding}/${name}`, 'name description body');
    results.push([await fetchSkill('a'), await fetchSkill('b')]);
  }
  const expectedNodes = [
    { name: 'a', description: 'Use when: ça va', body: '# Héllo\n\n1. Go.\n' },
    { name: 'b', description: 'Bé', body: 'Go.\n' },
  ];
  expect(results).toEqual(Object.keys(ENCODERS).map(() => expectedNodes));
});

test('a single skill is exported as its own directory, and a bucket as its files', async () => {
  await admin.createSkill('/typed/in');
  expect(Object.keys(readFileTree(await exportToDirectory(admin, { path: '/typed/in' })))).toEqual([
    'in/SKILL.md',
  ]);
  const documents = writeFileTree({ 'faq.md': '# FAQ', 'more/terms.txt': 'Terms' });
  await importOverHttp(admin, documents, { to: '/buckets/docs' });
  expect(readFileTree(await exportToDirectory(admin, { path: '/buckets/docs' }))).toEqual(
    readFileTree(documents),
  );
  expect((await fetchExport(admin, { path: '/absent' })).status).toBe(404);
});

test('an export overwrites no file without force, and never follows a symbolic link', async () => {
  await admin.createSkill('/safe/a');
  await admin.createSkill('/safe/b');
  await admin.createSkill('/safe/c');
  await admin.createSkill('/safe/.git', { name: 'git' });
  const outsideDirectory = writeFileTree({ 'target.md': 'outside' });
  const outputDirectory = writeFileTree({ 'a/SKILL.md': 'my edit' });
  symlinkSync(outsideDirectory, join(outputDirectory, 'b'));
  mkdirSync(join(outputDirectory, 'c'));
  symlinkSync(join(outsideDirectory, 'target.md'), join(outputDirectory, 'c/SKILL.md'));
  const runExport = async (options) =>
    writeExport((await fetchExport(admin, { path: '/safe' })).body, outputDirectory, options);

  expect(formatReportDiagnostics(await runExport())).toEqual([
    expect.stringMatching(/^.git\/SKILL.md:1: this path is not safe/),
    expect.stringMatching(/^a\/SKILL.md:1: a different file is there/),
    expect.stringMatching(/^b\/SKILL.md:1: .*b is a link/),
    expect.stringMatching(/^c\/SKILL.md:1: a different file is there/),
  ]);
  expect(readFileSync(join(outputDirectory, 'a/SKILL.md'), 'utf8')).toBe('my edit');
  expect((await runExport({ force: true })).files).toBe(2);
  expect(readFileTree(outsideDirectory)).toEqual({ 'target.md': '- outside' });
});

test('a path from a server cannot escape the output directory, and a truncated export fails', async () => {
  const directory = createTemporaryDirectory();
  const file = { kind: 'file', path: '../x', size: 0, executable: false, sha256: '0'.repeat(64) };
  async function* streamTruncatedExport() {
    yield Buffer.from(`${JSON.stringify(file)}\n`);
  }
  await expect(writeExport(streamTruncatedExport(), join(directory, 'out'))).rejects.toThrow(
    'ended early',
  );
  expect(readdirSync(directory, { recursive: true })).toEqual(['out']);
});
