import { LRUCache } from 'lru-cache';

/** A shorter text is escaped faster than it is looked up. */
const MIN_CACHED_TEXT_LENGTH = 400;

/**
 * Escaping a skill body or an index dominates the cost of a request, and the same strings are
 * requested repeatedly. The key is the content, so an entry cannot become stale.
 */
const encodedTextCache = new LRUCache<string, string>({
  maxSize: 96 * 2 ** 20,
  maxEntrySize: 2 ** 19,
  sizeCalculation: (encoded, text) => encoded.length + text.length,
  memoMethod: (text) => encodeUtf8ByteString(JSON.stringify(text)),
});

/**
 * Encodes `value` as UTF-8 JSON with one character for each byte, to be written as `latin1`. Node
 * sends such a string in one write with the headers, without transcoding it.
 */
export function encodeResult(value: unknown): string {
  if (typeof value === 'string' && value.length >= MIN_CACHED_TEXT_LENGTH) {
    return encodedTextCache.memo(value);
  }
  // Strings in a list are rarely requested twice, and would evict the useful entries.
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    return encodeUtf8ByteString(JSON.stringify(value));
  }
  let members = '';
  for (const key of Object.keys(value)) {
    const member: unknown = Reflect.get(value, key);
    if (member === undefined) continue;
    const name = /^\w+$/.test(key) ? `"${key}"` : encodeUtf8ByteString(JSON.stringify(key));
    members += `${members && ','}${name}:${encodeResult(member)}`;
  }
  return `{${members}}`;
}

function encodeUtf8ByteString(text: string): string {
  return /[^\p{ASCII}]/u.test(text) ? Buffer.from(text).toString('latin1') : text;
}
