import { expect, test } from 'vitest';
import { parseIndexLimits, renderIndex, renderPrompt } from '../../src/grants/render-index.ts';

const HEADER =
  '\n\n## Skills\nLoad a skill with the load-skill tool before doing work its description covers; its instructions then apply.';
const renderIndexText = (entries, format) =>
  renderIndex(entries, parseIndexLimits({}), format).text;
const renderDescription = (description) =>
  renderIndexText([{ name: 'a', description }]).slice(`${HEADER}\n- a — `.length);
const buildEntries = (count, description = 'd') =>
  Array.from({ length: count }, (_, index) => ({ name: `s${index + 10}`, description }));

/** Returns entries whose rendered index is `length` code points long. */
function buildEntriesWithLength(length) {
  const leadingEntries = buildEntries(28, '😀'.repeat(200));
  const remainingLength =
    length - [...renderIndexText(leadingEntries)].length - '\n- last — '.length;
  return [...leadingEntries, { name: 'last', description: 'x'.repeat(remainingLength) }];
}

test('an empty grant renders as the empty string', () => {
  expect(renderIndexText([])).toBe('');
});

test('ASCII whitespace is collapsed, and other whitespace is retained', () => {
  expect(renderDescription(' a\t\r\n b\u00a0\u00a0c\n')).toBe('a b\u00a0\u00a0c');
});

test('a description is truncated at 200 code points', () => {
  expect(renderDescription('x'.repeat(200))).toBe('x'.repeat(200));
  expect(renderDescription('x'.repeat(201))).toBe(`${'x'.repeat(199)}…`);
  expect(renderDescription(`${'x'.repeat(199)}😀`)).toBe(`${'x'.repeat(199)}😀`);
  expect(renderDescription(`${'x'.repeat(199)}😀y`)).toBe(`${'x'.repeat(199)}…`);
});

test('at most 40 skills are listed', () => {
  const renderLines = (count) =>
    buildEntries(count)
      .map(({ name }) => `\n- ${name} — d`)
      .join('');
  expect(renderIndexText(buildEntries(39))).toBe(HEADER + renderLines(39));
  expect(renderIndexText(buildEntries(40))).toBe(HEADER + renderLines(40));
  expect(renderIndexText(buildEntries(41))).toBe(
    `${HEADER}${renderLines(40)}\n[index truncated: 1 more skills not listed]`,
  );
});

test('at most 6000 characters are used, header included', () => {
  for (const length of [5999, 6000])
    expect([...renderIndexText(buildEntriesWithLength(length))]).toHaveLength(length);
  expect(renderIndexText(buildEntriesWithLength(6001))).toMatch(
    /😀\n\[index truncated: 1 more skills not listed\]$/u,
  );
});

test('listing stops at the first line that does not fit', () => {
  const entries = [...buildEntriesWithLength(6001), { name: 't', description: 't' }];
  expect(renderIndexText(entries)).toMatch(/😀\n\[index truncated: 2 more skills not listed\]$/u);
});

test('an agent sets its own limits', () => {
  const limits = parseIndexLimits({ max_index_skills: 1, 'max-description-chars': '3' });
  expect(renderIndex(buildEntries(2, 'abcd'), limits).text).toBe(
    `${HEADER}\n- s10 — ab…\n[index truncated: 1 more skills not listed]`,
  );
});

test('XML is escaped', () => {
  expect(renderIndexText([{ name: 'a', description: '</description> & "b"' }], 'XML')).toContain(
    '<name>a</name>\n<description>&lt;/description&gt; &amp; &quot;b&quot;</description>',
  );
});

test('the prompt keeps its base untrimmed and only rules that are strings', () => {
  const agent = { system_prompt: ' Base \n', rules: ['a', { not: 'text' }, 'b'] };
  expect(renderPrompt(agent, '[index]')).toBe(' Base \n[index]\n\n## Rules\n- a\n- b');
  expect(renderPrompt({ system_prompt: ' Base \n' }, '')).toBe(' Base \n');
});
