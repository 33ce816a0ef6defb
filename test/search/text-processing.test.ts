import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { tokenizeText } from '../../src/analysis/tokenizer.ts';
import { parseQuery } from '../../src/search/parse-query.ts';
import { buildSnippet } from '../../src/search/snippet.ts';
import { splitIntoPassages } from '../../src/search/split-passages.ts';

describe('terms', () => {
  it.each([
    ['Refunding the late-deliveries', ['refund', 'late', 'deliveri']],
    ['name:(a OR b*) AND "c"~2 \\', ['name', 'b', 'c', '2']],
    ['Café cafe\u0301 ＣＡＦＥ', ['cafe', 'cafe', 'cafe']],
    ['날씨를', ['날', '날씨', '씨', '씨를', '를']],
    ['API文档', ['api', '文', '文档', '档']],
    ['データ', ['デー', 'ータ']],
    ['what is it', []],
    ['?! — … ❤️ 🎉', []],
  ])('of %s', (text, terms) => {
    expect(tokenizeText(text)).toEqual(terms);
  });

  it('never contain a character that Lucene reads as syntax', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (text) => {
        for (const term of tokenizeText(text)) expect(term).toMatch(/^[\p{L}\p{N}\p{M}]+$/u);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('of a very long query are those of its two ends', () => {
    const filler = Array.from({ length: 9000 }, (_, index) => `w${index}`).join(' ');
    const { terms } = parseQuery(`refund ${filler} parcel`);
    expect([terms.length, terms[0], terms.at(-1)]).toEqual([4000, 'refund', 'parcel']);
  });
});

describe('a snippet', () => {
  const filler = 'Nothing of interest stands here. '.repeat(30);

  it('is the window with the most terms of the query', () => {
    const body = `A parcel. ${filler}Late parcels get\n a voucher. ${filler}`;
    const snippet = buildSnippet(parseQuery('late parcel'), ['About shipping.', body]);
    expect(snippet).toMatch(/^….*Late parcels get a voucher\..*…$/);
    expect(snippet.length).toBeLessThan(240);
  });

  it('is the description when the body has no additional query term', () => {
    expect(buildSnippet(parseQuery('zebra'), ['About shipping.', filler])).toBe('About shipping.');
  });

  it('finds a word in text without spaces', () => {
    const body = `${'这是一段无关的文字'.repeat(60)}今天天气很好${'其他内容'.repeat(90)}`;
    expect(buildSnippet(parseQuery('天气'), ['', body])).toContain('天气');
  });
});

describe('passages', () => {
  it('start at headings and record the nearest one', () => {
    expect(
      splitIntoPassages('# Policy\r\n\r\n## Returns\n\n30 days.\n\nNo fee.\n\n## Repairs\nFree.'),
    ).toEqual([
      { heading: 'Returns', text: '# Policy\n\n## Returns\n\n30 days.\n\nNo fee.' },
      { heading: 'Repairs', text: '## Repairs\nFree.' },
    ]);
  });

  it('are bounded and lose no text', async () => {
    const fragment = fc.constantFrom(
      'word ',
      'End. ',
      '\n',
      '\n\n',
      '\n\n# Title\n\n',
      '語'.repeat(700),
    );
    await fc.assert(
      fc.property(fc.array(fragment, { maxLength: 400, size: 'max' }), (fragments) => {
        const texts = splitIntoPassages(fragments.join('')).map(({ text }) => text);
        expect(texts.join('').replace(/\s/g, '')).toBe(fragments.join('').replace(/\s/g, ''));
        for (const text of texts) expect(text.length).toBeLessThanOrEqual(2002);
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});
