const SURROGATE_PAIR_PATTERN = /[\ud800-\udbff][\udc00-\udfff]/g;

/** Returns the length of `text` in Unicode code points, the unit of every limit on a grant. */
export function countCodePoints(text: string): number {
  return text.length - (text.match(SURROGATE_PAIR_PATTERN)?.length ?? 0);
}

/** As `text.slice`, with `start` and `end` in code points. */
export function sliceCodePoints(text: string, start: number, end: number): string {
  return countCodePoints(text) === text.length
    ? text.slice(start, end)
    : Array.from(text).slice(start, end).join('');
}

/** Compares in code point order, which differs from the UTF-16 order of `<`. */
export function compareCodePoints(a: string, b: string): number {
  if (/[\ud800-\uffff]/.test(a + b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}
