import { stemmer } from 'stemmer';
import { STOP_WORDS } from './stop-words.ts';

/** Scripts that do not separate words with spaces, or that attach particles to words. */
const UNSPACED_SCRIPTS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const WORD_PATTERN = new RegExp(
  String.raw`[${UNSPACED_SCRIPTS}]+|[[\p{L}\p{N}\p{M}]--[${UNSPACED_SCRIPTS}]]+`,
  'gv',
);
const UNSPACED_SCRIPT_PATTERN = new RegExp(`^[${UNSPACED_SCRIPTS}]`, 'u');
/** A single Han character or Hangul syllable can be a word; a single kana cannot. */
const UNIGRAM_PATTERN = /[\p{sc=Han}\p{sc=Hangul}]/u;
const LATIN_ACCENT_PATTERN = /(?<=\p{sc=Latin})\p{M}+/gu;
/** A longer sequence of letters is usually a hash or encoded data. */
const MAX_WORD_LENGTH = 48;
const MAX_CACHED_WORDS = 60_000;

/** Text between ASCII separators: usually one word, and faster to match than `WORD_PATTERN`. */
const CHUNK_PATTERN = /[0-9A-Za-z\u0080-\uffff]+/g;
const ASCII_WORD_PATTERN = /^\w+$/;

// Stemming dominates the cost of tokenizing, and words repeat. The map is cleared when it is full,
// which avoids the bookkeeping of an LRU cache on each lookup.
const termCache = new Map<string, readonly string[]>();

/**
 * Returns the terms of `text` in order: the stems of its words except stop words, and the unigrams
 * and bigrams of unspaced scripts. A term contains only lowercase letters and digits.
 */
export function tokenizeText(text: string): string[] {
  const terms: string[] = [];
  for (const chunk of text.match(CHUNK_PATTERN) ?? []) {
    for (const term of termCache.get(chunk) ?? tokenizeChunk(chunk)) terms.push(term);
  }
  return terms;
}

function tokenizeChunk(chunk: string): string[] {
  if (chunk.length > MAX_WORD_LENGTH) {
    return (chunk.match(WORD_PATTERN) ?? []).flatMap(tokenizeWord);
  }

  if (termCache.size >= MAX_CACHED_WORDS) termCache.clear();
  // V8 represents a match as a slice that retains the whole text, so the cache key is a copy.
  const cacheKey = [...chunk].join('');
  const terms = ASCII_WORD_PATTERN.test(cacheKey)
    ? stemUnlessStopWord(cacheKey.toLowerCase())
    : (cacheKey.match(WORD_PATTERN) ?? []).flatMap(tokenizeWord);
  termCache.set(cacheKey, terms);
  return terms;
}

function tokenizeWord(word: string): string[] {
  if (UNSPACED_SCRIPT_PATTERN.test(word)) return buildCharacterNgrams(word);
  return word.length > MAX_WORD_LENGTH ? [] : normalizeAndStemWord(word);
}

function normalizeAndStemWord(word: string): string[] {
  const normalizedWord = word
    .normalize('NFKD')
    .toLowerCase()
    .replace(LATIN_ACCENT_PATTERN, '')
    .normalize('NFC');
  // Normalization can introduce punctuation (½) or leave only marks (a variation selector).
  const parts = normalizedWord.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return parts.flatMap(stemUnlessStopWord);
}

function stemUnlessStopWord(word: string): string[] {
  return STOP_WORDS.has(word) ? [] : [stemmer(word)];
}

function buildCharacterNgrams(word: string): string[] {
  const characters = word.normalize('NFKC').match(/[\p{L}\p{N}\p{M}]/gu) ?? [];
  return characters.flatMap((character, index) => {
    const nextCharacter = characters[index + 1];
    const unigrams = characters.length === 1 || UNIGRAM_PATTERN.test(character) ? [character] : [];
    return nextCharacter === undefined ? unigrams : [...unigrams, character + nextCharacter];
  });
}
