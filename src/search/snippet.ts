import { tokenizeText } from '../analysis/tokenizer.ts';
import { findTermIndex, type ParsedQuery } from './parse-query.ts';
import { computeTermHash } from './ranking/term-sequence.ts';

const TARGET_SNIPPET_LENGTH = 200;
/** A snippet consists of whole segments, each a few words or 20 characters of unspaced text. */
const SEGMENT_PATTERN = /.{1,30}(?: |$)|.{1,20}/gu;
const WINDOW_SEGMENT_COUNT = 6;

/**
 * Returns about `TARGET_SNIPPET_LENGTH` characters of plain text: the earliest window of `texts`
 * with the most distinct terms of `query`.
 */
export function buildSnippet(query: ParsedQuery, texts: readonly string[]): string {
  let bestWindow = { termCount: -1, segments: [''], start: 0 };
  for (const text of texts) {
    const segments = text.replace(/\s+/g, ' ').trim().match(SEGMENT_PATTERN) ?? [];
    // Maps each term in the window to the index of the last segment that contains it.
    const windowTerms = new Map<number, number>();
    for (const [index, segment] of segments.entries()) {
      for (const term of tokenizeText(segment)) {
        const termIndex = findTermIndex(query, computeTermHash(term));
        if (termIndex !== undefined) windowTerms.set(termIndex, index);
      }
      if (windowTerms.size <= bestWindow.termCount) continue;
      for (const [termIndex, lastIndex] of windowTerms) {
        if (lastIndex <= index - WINDOW_SEGMENT_COUNT) windowTerms.delete(termIndex);
      }
      if (windowTerms.size <= bestWindow.termCount) continue;
      // Starts at the beginning of the text if the window extends that far.
      const start = index < WINDOW_SEGMENT_COUNT ? 0 : Math.min(...windowTerms.values()) - 1;
      bestWindow = { termCount: windowTerms.size, segments, start: Math.max(0, start) };
    }
    if (bestWindow.termCount === query.terms.length) break;
  }
  return joinSegments(bestWindow.segments, bestWindow.start);
}

function joinSegments(segments: readonly string[], start: number): string {
  let text = '';
  let end = start;
  while (end < segments.length && text.length < TARGET_SNIPPET_LENGTH) text += segments[end++];
  return `${start > 0 ? '…' : ''}${text.trim()}${end < segments.length ? '…' : ''}`;
}
