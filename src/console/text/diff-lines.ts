import { diffWordsWithSpace, parsePatch } from 'diff';

/** Above this word edit distance, a line is shown without word-level highlighting. */
const MAX_WORD_EDITS = 24;

export interface DiffLine {
  /** `+`, `-`, a space, or `@` for a hunk header. */
  sign: string;
  text: string;
  oldLineNumber?: number;
  newLineNumber?: number;
  /** The text of the line that this line replaces or is replaced by. */
  pairedText?: string;
}

interface DiffSpan {
  text: string;
  isChanged: boolean;
}

/** Parses a unified diff into lines with their old and new line numbers. */
export function parseDiffLines(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  for (const hunk of parsePatch(patch).flatMap((file) => file.hunks)) {
    let [oldLineNumber, newLineNumber] = [hunk.oldStart, hunk.newStart];
    if (oldLineNumber > 1) lines.push({ sign: '@', text: `From line ${newLineNumber}` });
    let removedLines: DiffLine[] = [];
    let pairedCount = 0;
    for (const rawLine of hunk.lines) {
      const line: DiffLine = { sign: rawLine.charAt(0), text: rawLine.slice(1).replace(/\r$/, '') };
      if (line.sign === '\\') continue;
      if (line.sign !== '+') line.oldLineNumber = oldLineNumber++;
      if (line.sign !== '-') line.newLineNumber = newLineNumber++;
      if (line.sign === '-') removedLines.push(line);
      if (line.sign === ' ') [removedLines, pairedCount] = [[], 0];
      const pairedLine = line.sign === '+' ? removedLines[pairedCount++] : undefined;
      if (pairedLine) [line.pairedText, pairedLine.pairedText] = [pairedLine.text, line.text];
      lines.push(line);
    }
  }
  return lines;
}

/** Splits `text` into spans, marking the words that are absent from `pairedText`. */
export function computeWordSpans({ text, pairedText }: DiffLine): DiffSpan[] {
  const changes =
    pairedText === undefined
      ? undefined
      : diffWordsWithSpace(pairedText, text, { maxEditLength: MAX_WORD_EDITS });
  if (!changes) return [{ text, isChanged: false }];
  return changes
    .filter((change) => !change.removed)
    .map((change) => ({ text: change.value, isChanged: change.added }));
}
