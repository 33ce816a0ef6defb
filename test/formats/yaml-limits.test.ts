import { expect, test } from 'vitest';
import { parseSkill } from '../../src/formats/parse-skill.ts';
import { parseYamlDocument } from '../../src/formats/yaml.ts';
import { parseRunUpload } from '../../src/runs/parse-upload.ts';

const formatSkill = (value) => `---\nname: a\ndescription: About a\nkey: ${value}\n---\nBody`;

test('frontmatter is limited to 32,768 characters', () => {
  const parseWithValueLength = (length) =>
    parseSkill(Buffer.from(formatSkill('x'.repeat(length))), 'SKILL.md');
  expect(parseWithValueLength(32_000).skill.properties.key).toHaveLength(32_000);
  expect(parseWithValueLength(33_000)).toMatchObject({
    skill: null,
    diagnostics: [{ message: expect.stringContaining('limit of 32768 characters') }],
  });
});

test.each([
  ['items', `key: [${'a,'.repeat(50_000)}]`],
  ['escape sequences', `key: "${'\\q'.repeat(100_000)}"`],
])('a YAML document with too many %s is rejected', (_, text) => {
  expect(parseYamlDocument(text, 'core').error.cause).toBe(
    'the document is over the limit of 100000 YAML tokens',
  );
});

test('a long block scalar and a list of 10,000 items are within the token limit', () => {
  const text = `body: |\n${'  - a: [b]\n'.repeat(50_000)}skills:\n${'  - /a/b\n'.repeat(10_000)}`;
  expect(parseYamlDocument(text, 'core').value.skills).toHaveLength(10_000);
});

test('reading attached skills yields to the event loop', async () => {
  const events = [];
  setImmediate(() => events.push('other work'));
  await parseRunUpload([{ path: 'a/SKILL.md', text: formatSkill('b') }], 'author');
  expect(events).toEqual(['other work']);
});
