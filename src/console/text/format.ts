import { getParentDirectory } from '../../common/relative-path.ts';

const NUMBER_FORMAT = new Intl.NumberFormat('en');

export function formatNumber(value: number): string {
  return NUMBER_FORMAT.format(value);
}

export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatFileSize(byteCount: number): string {
  if (byteCount < 1024) return `${byteCount} B`;
  return byteCount < 2 ** 20
    ? `${(byteCount / 1024).toFixed(1)} KB`
    : `${(byteCount / 2 ** 20).toFixed(1)} MB`;
}

/** Formats `HIDDEN_BY_LOCAL` as "Hidden by local". */
export function formatEnumValue(value: string): string {
  return value.charAt(0).toUpperCase() + value.slice(1).toLowerCase().replaceAll('_', ' ');
}

/**
 * Capitalizes `message` and appends a period. A first word that may be an identifier is unchanged.
 */
export function formatSentence(message: string): string {
  const capitalized = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(capitalized) ? capitalized : `${capitalized}.`;
}

export function getParentPath(path: string): string {
  return getParentDirectory(path) || '/';
}
