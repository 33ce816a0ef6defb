import { STOP_WORDS } from '../../analysis/stop-words.ts';

/** `isInstanceSpecific` marks a word that belongs to one request, such as a name or a number. */
export interface MessageWord {
  /** Lowercase, without surrounding punctuation. */
  text: string;
  isInstanceSpecific: boolean;
  /** Whether the word has an uppercase letter other than at the start of a sentence. */
  isProperNoun: boolean;
}

const QUOTED_TEXT_PATTERN = /"[^"]*"|“[^”]*”|«[^»]*»|`[^`]*`|(?<!\S)['‘][^'’]*['’](?!\p{L})/gu;
const ALPHABETIC_WORD_PATTERN = /^[\p{L}\p{M}]+(?:['’-][\p{L}\p{M}]+)*$/u;
const NUMBER_WORD_PATTERN =
  /^(?:(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)-?)+$/;
const STREET_SUFFIX_PATTERN =
  /^(street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|crescent|terrace|square|gardens|highway)$/;
/** These suffixes end a street address only after a house number. */
const NUMBERED_STREET_SUFFIX_PATTERN = /^(way|close|place|row|hill|park|walk|grove|circle)$/;
const NAME_PREFIX_PATTERN = /^(mr|mrs|ms|miss|mx|dr|prof|sir|named|called|dear|regards|sincerely)$/;
const MAX_STREET_NAME_WORDS = 3;
/** Embedding time is linear in the text length, and dominates the cost of promotion. */
const MAX_EMBEDDING_TEXT_WORDS = 24;
/** Replaces quoted text. It is a digit, so it is marked as instance-specific. */
const QUOTED_TEXT_PLACEHOLDER = ' 0 ';

/** Greetings and similar words, which do not distinguish one request from another. */
const FILLER_WORD_PATTERN =
  /^(hi|hello|hey|dear|please|pls|kindly|thanks|thank|thx|cheers|urgent|urgently|asap|quick|quickly)$/;

export function isFillerWord({ text }: MessageWord): boolean {
  return FILLER_WORD_PATTERN.test(text);
}

/** Splits `message` into words, and marks names, street addresses and numbers by their form. */
export function tokenizeMessage(message: string): MessageWord[] {
  const chunks =
    message.replace(QUOTED_TEXT_PATTERN, QUOTED_TEXT_PLACEHOLDER).match(/[^\s，。、！？]+/g) ?? [];
  const rawWords = chunks.map((chunk) => chunk.replace(/^[([{*_¿¡]+|[)\]}*_.,;:!?]+$/g, ''));
  const words = rawWords.map((rawWord, index): MessageWord => {
    const text = rawWord.toLowerCase().replaceAll('’', "'");
    const startsSentence = index === 0 || /[.!?:]$/.test(chunks[index - 1] ?? '');
    const isProperNoun =
      /\p{Lu}/u.test(rawWord.slice(startsSentence ? 1 : 0)) && !/^i('|$)/.test(text);
    return {
      text,
      isProperNoun,
      isInstanceSpecific: !ALPHABETIC_WORD_PATTERN.test(rawWord) || NUMBER_WORD_PATTERN.test(text),
    };
  });
  for (const index of words.keys()) {
    for (const word of findStreetAddressWords(words, index)) word.isInstanceSpecific = true;
    for (const word of findPersonNameWords(words, index)) word.isInstanceSpecific = true;
  }
  return words.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
}

/** Returns the text by which messages are compared, without instance-specific or filler words. */
export function buildMessageEmbeddingText(message: string): string {
  const words = tokenizeMessage(message).filter(
    (word, index, allWords) =>
      !word.isInstanceSpecific && !isFillerWord(word) && allWords[index - 1]?.text !== 'thank',
  );
  const commonWords = words.filter(({ isProperNoun }) => !isProperNoun);
  // In title case, in uppercase text and in German, capital letters do not indicate names.
  const selectedWords = commonWords.length * 2 > words.length ? commonWords : words;
  return selectedWords
    .slice(0, MAX_EMBEDDING_TEXT_WORDS)
    .map(({ text }) => text)
    .join(' ');
}

function findStreetAddressWords(words: MessageWord[], suffixIndex: number): MessageWord[] {
  const text = words[suffixIndex]?.text ?? '';
  if (!STREET_SUFFIX_PATTERN.test(text) && !NUMBERED_STREET_SUFFIX_PATTERN.test(text)) return [];
  const precedingWords = words.slice(
    Math.max(0, suffixIndex - MAX_STREET_NAME_WORDS - 1),
    suffixIndex,
  );
  const numberIndex = precedingWords.findLastIndex((word) => /^\d/.test(word.text));
  const startIndex = precedingWords.findLastIndex((word) => STOP_WORDS.has(word.text)) + 1;
  const isNumbered = numberIndex >= startIndex;
  if (startIndex === precedingWords.length || (!isNumbered && !STREET_SUFFIX_PATTERN.test(text)))
    return [];
  // The town follows the street.
  const townWords = words.slice(suffixIndex + 1, suffixIndex + 3);
  const stopWordIndex = townWords.findIndex((word) => STOP_WORDS.has(word.text));
  const streetWords = words.slice(
    suffixIndex -
      precedingWords.length +
      (isNumbered ? numberIndex : Math.max(startIndex, precedingWords.length - 2)),
    suffixIndex + 1,
  );
  return [
    ...streetWords,
    ...(stopWordIndex === -1 ? townWords : townWords.slice(0, stopWordIndex)),
  ];
}

function findPersonNameWords(words: MessageWord[], index: number): MessageWord[] {
  const text = words[index]?.text ?? '';
  const introducesName = text === 'is' && words[index - 1]?.text === 'name';
  if (!introducesName && !NAME_PREFIX_PATTERN.test(text)) return [];
  return words.slice(index + 1, index + 3).filter((word) => !STOP_WORDS.has(word.text));
}
