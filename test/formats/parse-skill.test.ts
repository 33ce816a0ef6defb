import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml, stringify } from 'yaml';
import { parseFrontmatter } from '../../src/formats/frontmatter.ts';
import { parseNodeFile, renderNodeFile } from '../../src/formats/node-file.ts';
import { parseSkill } from '../../src/formats/parse-skill.ts';
import { renderSkill } from '../../src/formats/render-skill.ts';

const parseSkillText = (text, options = {}) => parseSkill(Buffer.from(text), 'SKILL.md', options);
const buildSkillText = (lines) => `---\nname: a\n${lines}\n---\nBody\n`;

test.each(['!has(node.a) && node.b == 1', '! has(node.a)'])(
  'a node file does not lose the "!" of %s',
  (value) => {
    const text = `node_type: raisin:Role\nproperties:\n  condition: ${value}\n`;
    expect(parseNodeFile(Buffer.from(text), '.node.yaml')).toMatchObject({
      node: null,
      diagnostics: [{ line: 3, message: expect.stringContaining('starts with "!" needs quotes') }],
    });
  },
);

describe('hand-written frontmatter', () => {
  test.each([
    ['description: Use when: it rains', { description: 'Use when: it rains' }, 1],
    ['description: One: two\n  three\n\n  four', { description: 'One: two three\nfour' }, 1],
    ['description: wraps\nwithout indenting', { description: 'wraps without indenting' }, 1],
    ['description: "say "hi" now"', { description: 'say "hi" now' }, 1],
    ['description: "Quoted" then more', { description: '"Quoted" then more' }, 1],
    ['description: *Bold* start', { description: '*Bold* start' }, 1],
    ['description: !important note', { description: '!important note' }, 1],
    ['description: d\nwhen: ! has(a) && b', { when: '! has(a) && b' }, 1],
    ['description: `code` first', { description: '`code` first' }, 1],
    ['description: old\ndescription: new', { description: 'new' }, 1],
    ['description: Fix issue #12 now', { description: 'Fix issue #12 now' }, 0],
    ['description: "quoted" # a comment', { description: 'quoted' }, 0],
    ['description: #1 tool for it', { description: '#1 tool for it' }, 0],
    ['description:\n  Use when: it rains', { description: 'Use when: it rains' }, 0],
    ['description: [beta]', { description: '[beta]' }, 0],
    ['description: true', { description: 'true' }, 0],
    ['description: d\nversion: 1.10\nenabled: false', { version: '1.10', enabled: false }, 0],
    ['description: d\nargument-hint: [file]', { 'argument-hint': '[file]' }, 0],
    ['description: d\nargument-hint: [a] [b]', { 'argument-hint': '[a] [b]' }, 1],
    ['description: d\ntools: [a, b]', { tools: ['a', 'b'] }, 0],
    ['description: d\nblocked-tools: [@a, B(x, y)]', { 'blocked-tools': ['@a', 'B(x, y)'] }, 1],
    ['description: d\npaths:\n  - *.ts\n  - b', { paths: ['*.ts', 'b'] }, 1],
    ['description: d\nmetadata:\n\tby: me: you', { metadata: { by: 'me: you' } }, 1],
    ['description: a: b\nenabled: false\ntags: [x]', { enabled: false, tags: ['x'] }, 1],
    ['description: a: b\nenabled:false', { description: 'a: b', enabled: false }, 1],
  ])('%j', (lines, expected, warningCount) => {
    const { skill, diagnostics } = parseSkillText(buildSkillText(lines));
    expect(skill).toMatchObject({ properties: expected, body: 'Body\n' });
    expect(diagnostics.map(({ severity }) => severity)).toEqual(
      Array(warningCount).fill('warning'),
    );
  });

  const aliasBombLines = [...'bcdefghi'].map(
    (key, index) => `${key}: &${key} [${Array(5).fill(`*${'xbcdefgh'[index]}`)}]`,
  );
  test.each([
    ['# Title\n', 1, 'there is no frontmatter'],
    ['---\nname: a\n', 1, 'never closed'],
    ['---js\n{name: (() => { throw 1 })()}\n---\n', 1, 'is not YAML'],
    ['---\njust text\n---\n', 2, 'not a map'],
    [buildSkillText('license: MIT'), 1, 'no description'],
    [buildSkillText('description: "never closed'), 4, 'cannot be read as YAML'],
    [buildSkillText('description: [never closed'), 4, 'cannot be read as YAML'],
    [buildSkillText(`description: d\nx: &x [1]\n${aliasBombLines.join('\n')}`), 2, 'limit of 50'],
    [buildSkillText('description: d\nx: &x [*x]'), 2, 'limit of 50'],
    [buildSkillText('\n'.repeat(500_000)), 1, 'limit of 2,000 lines'],
    [buildSkillText('description: d') + 'x'.repeat(1 << 20), 1, 'limit of 1 MiB'],
  ])('rejects invalid file %#', (text, line, cause) => {
    expect(parseSkillText(text)).toEqual({
      skill: null,
      diagnostics: [
        { severity: 'error', file: 'SKILL.md', line, message: expect.stringContaining(cause) },
      ],
    });
  });

  test.each([
    ['My Skill', 'my-skill'],
    ['under_score', 'under-score'],
    ['Ümlaut', 'umlaut'],
    ['a'.repeat(65), 'a'.repeat(64)],
    ['技能', 'from-directory'],
  ])('the invalid name %s becomes a slug and a title', (title, name) => {
    const { skill } = parseSkillText(`---\nname: ${title}\ndescription: d\n---\n`, {
      directoryName: 'from-directory',
    });
    expect(skill?.properties).toEqual({ name, title, description: 'd' });
  });

  test('a flat file takes its name from the file name and its description from the trigger', () => {
    expect(parseSkillText('---\ntrigger: "sum up"\n---\n', { defaultName: 'summary' })).toEqual({
      skill: {
        properties: { name: 'summary', description: 'sum up', trigger: 'sum up' },
        body: '',
      },
      diagnostics: [],
    });
  });

  const plainText = '---\nname: a\ndescription: Café\n---\n\n  indented\nend\n';
  test.each([
    ['CRLF', Buffer.from(plainText.replaceAll('\n', '\r\n'))],
    ['CR', Buffer.from(plainText.replaceAll('\n', '\r'))],
    ['a BOM', Buffer.from(`\uFEFF${plainText}`)],
    ['UTF-16 LE', Buffer.from(`\uFEFF${plainText}`, 'utf16le')],
    ['UTF-16 BE', Buffer.from(`\uFEFF${plainText}`, 'utf16le').swap16()],
    ['blank lines first', Buffer.from(`\n \n${plainText}`)],
    ['spaces after the fences', Buffer.from(plainText.replaceAll('---', '--- '))],
  ])('a file with %s is parsed like the plain UTF-8 file', (_, bytes) => {
    expect(parseSkill(bytes, 'SKILL.md')).toEqual({
      skill: { properties: { name: 'a', description: 'Café' }, body: '  indented\nend\n' },
      diagnostics: [],
    });
  });

  test('bytes that are not UTF-8 are reported', () => {
    const { diagnostics } = parseSkill(Buffer.from(plainText, 'latin1'), 'SKILL.md');
    expect(diagnostics).toMatchObject([{ line: 3, message: expect.stringContaining('not UTF-8') }]);
  });
});

describe('generated frontmatter', () => {
  const fragments = [
    ...':#-"\'[]{}&*!|>@`%,?\\\t\n ',
    ': ',
    '\n  ',
    '\n- ',
    '---',
    'a',
    'é',
    '1.10',
    'true',
  ];
  const randomYaml = fc.string({
    unit: fc.constantFrom(...fragments, '\ndescription: ', '\nk: '),
    size: 'medium',
  });
  const text = fc.oneof(randomYaml, fc.string({ unit: 'grapheme' }));
  const key = fc.stringMatching(/^k[a-z_-]{0,5}$/);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      text,
      fc.boolean(),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const properties = fc
    .tuple(fc.dictionary(key, value, { maxKeys: 4 }), text)
    .map(([remainder, description]) => ({
      name: 'a',
      description: `d${description}`,
      ...remainder,
    }));
  const runOptions = { seed: 4, numRuns: 400 };

  test('random input returns a skill or an error, and never throws', async () => {
    await fc.assert(
      fc.property(randomYaml, (lines) => {
        const { skill, diagnostics } = parseSkillText(buildSkillText(`description: ${lines}`));
        expect(skill === null).toBe(diagnostics.some(({ severity }) => severity === 'error'));
      }),
      { ...runOptions, numRuns: 1000 },
    );
  });

  test('valid YAML is parsed unchanged, also next to a line that needs repair', async () => {
    const style = fc.record({
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL'),
      defaultKeyType: fc.constant('PLAIN'),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(0, 30),
    });
    await fc.assert(
      fc.property(properties, style, fc.boolean(), (sourceProperties, options, needsRepair) => {
        const yaml = stringify(sourceProperties, options);
        const expectedProperties = parseYaml(yaml);
        const file = `---\n${needsRepair ? 'note: a: b\n' : ''}${yaml}---\n`;
        const { frontmatter } = parseFrontmatter(Buffer.from(file), 'SKILL.md');
        expect(frontmatter?.properties).toEqual(
          needsRepair ? { note: 'a: b', ...expectedProperties } : expectedProperties,
        );
        expect(frontmatter?.repairWarning !== undefined).toBe(needsRepair);
      }),
      runOptions,
    );
  });

  test('rendering and parsing round-trip', async () => {
    await fc.assert(
      fc.property(properties, text, (sourceProperties, remainder) => {
        const skill = { properties: sourceProperties, body: `b${remainder}` };
        expect(parseSkillText(renderSkill(skill)).skill).toEqual(skill);
        const node = { nodeType: 'raisin:AIAgent', properties: { ...sourceProperties, count: 3 } };
        expect(parseNodeFile(Buffer.from(renderNodeFile(node)), '.node.yaml').node).toEqual(node);
      }),
      runOptions,
    );
  });
});
