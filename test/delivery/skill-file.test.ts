import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { buildSkillFile, truncateUtf16Text } from '../../src/delivery/skill-file.ts';
import { parseSkill } from '../../src/formats/parse-skill.ts';

function buildServedFile(text) {
  const bytes = Buffer.from(text);
  const { skill } = parseSkill(bytes, 'SKILL.md');
  return buildSkillFile({ ...skill, name: skill.properties.name, bytes });
}

test.each([
  ['comments and numbers', '---\nname: a\n# why\ndescription: B.\nversion: 1.10\n---\nBody'],
  ['a folded description', '---\nname: a\ndescription: >\n  B\n  c.\n---\n'],
  ['CRLF line endings', '---\r\nname: a\r\ndescription: B.\r\n---\r\nBody\r\n'],
])('a conformant file with %s is served unchanged', async (_, text) => {
  expect((await buildServedFile(text)).rendering).toBeUndefined();
});

test.each([
  ['description: Use when: x', { description: 'Use when: x' }],
  ['description: Fixes issue #12 fast', { description: 'Fixes issue #12 fast' }],
  ['description: "two\n  lines"', { description: 'two lines' }],
  [`description: ${'x'.repeat(1025)}`, { description: `${'x'.repeat(1023)}…` }],
  ['description: B\nmetadata:\n  n: 1.10\n  os: [a]', { metadata: { n: '1.10', os: '["a"]' } }],
  ['description: B\ncompatibility: [node, git]', { compatibility: 'node, git' }],
  ['description: B\ndisable_model_invocation: yes', { 'disable-model-invocation': true }],
  ['description: B\nuser-invocable: "no"', { 'user-invocable': false }],
])('%j is rendered in conformant form', async (yaml, expected) => {
  const { frontmatter, rendering } = await buildServedFile(`---\nname: a\n${yaml}\n---\n\nBody\n`);
  expect(frontmatter).toMatchObject({ name: 'a', ...expected });
  expect(String(rendering)).toMatch(/\n---\n\nBody\n$/);
});

test('a byte order mark is removed', async () => {
  const { rendering } = await buildServedFile('\ufeff---\nname: a\ndescription: B\n---\n');
  expect(String(rendering)).toBe('---\nname: "a"\ndescription: "B"\n---\n');
});

test('any content has one rendering, which a full YAML parser reads as hosts do', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\n---\n', '\u2028---\u2028', '? x', '__proto__', 'null', '1', '<<', '\ud800'),
  );
  const properties = fc.dictionary(text, fc.oneof(text, fc.jsonValue({ maxDepth: 3 })));
  const property = fc.asyncProperty(properties, text, async (otherProperties, description) => {
    const storedProperties = JSON.parse(JSON.stringify({ ...otherProperties, description }));
    const skill = { name: 'a', properties: storedProperties, body: '---\nBody' };
    const { frontmatter, rendering } = await buildSkillFile(skill);
    expect(frontmatter.description).toBe(description.trim() || 'a');
    expect(parse(String(rendering).split('\n---\n')[0].slice(4))).toEqual(frontmatter);
    expect((await buildSkillFile(skill)).rendering).toEqual(rendering);
  });
  await fc.assert(property, { seed: 8, numRuns: 400 });
});

test('truncation never splits a surrogate pair', () => {
  expect(truncateUtf16Text('ab😀c', 4)).toBe('ab…');
  expect(truncateUtf16Text('ab😀', 4)).toBe('ab😀');
});
