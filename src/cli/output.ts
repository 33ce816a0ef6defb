export interface JsonOption {
  json?: boolean;
}

/** Replaces control characters, so that skill content cannot inject terminal escape sequences. */
export function sanitizeTerminalText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, '\ufffd');
}

/** Prints `value` as JSON if `json` is set, and otherwise the sanitized result of `formatValue`. */
export function printResult<Value>(
  { json }: JsonOption,
  value: Value,
  formatValue: (value: Value) => string,
): void {
  const text = json ? JSON.stringify(value, null, 2) : sanitizeTerminalText(formatValue(value));
  if (text) console.log(text);
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Formats `rows` in aligned columns. On a terminal, each line is truncated to its width. */
export function formatTable(rows: string[][]): string {
  const normalizedRows = rows.map((row) => row.map((cell) => cell.replace(/\s+/g, ' ').trim()));
  const columnWidths: number[] = [];
  for (const row of normalizedRows) {
    for (const [index, cell] of row.entries()) {
      columnWidths[index] = Math.max(columnWidths[index] ?? 0, cell.length);
    }
  }
  const maxWidth = process.stdout.columns || Number.POSITIVE_INFINITY;
  return normalizedRows
    .map((row) => {
      const paddedCells = row.map((cell, index) =>
        index < row.length - 1 ? cell.padEnd(columnWidths[index] ?? 0) : cell,
      );
      const line = paddedCells.join('  ').trimEnd();
      return line.length > maxWidth ? `${line.slice(0, maxWidth - 1)}…` : line;
    })
    .join('\n');
}

/** Formats up to `limit` rows as an indented table under `title`. Returns '' if `rows` is empty. */
export function formatTableSection(title: string, rows: string[][], limit = rows.length): string {
  if (rows.length === 0) return '';
  const notice = rows.length > limit ? `\n  and ${rows.length - limit} more (see --json)` : '';
  return `${title}\n${formatTable(rows.slice(0, limit).map((row) => ['', ...row]))}${notice}`;
}
