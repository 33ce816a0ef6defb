import ms from 'ms';

export const DAY_MS = 86_400_000;

/** Parses a number followed by s, m, h, d, w or y into milliseconds; undefined for other text. */
export function parseDuration(text: string): number | undefined {
  return /^-?\d+(\.\d+)?[smhdwy]$/.test(text) ? ms(text as ms.StringValue) : undefined;
}

/** Returns the UTC date of `epochMs` as YYYY-MM-DD. */
export function formatIsoDate(epochMs: number): string {
  return new Date(epochMs).toISOString().slice(0, 10);
}
