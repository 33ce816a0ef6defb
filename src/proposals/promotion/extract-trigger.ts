import { countOccurrences } from '../../analysis/count-occurrences.ts';
import { STOP_WORDS } from '../../analysis/stop-words.ts';
import { tokenizeText } from '../../analysis/tokenizer.ts';
import { isDictionaryWord } from './dictionary.ts';
import { isFillerWord, type MessageWord, tokenizeMessage } from './message-words.ts';
import type { RunSample } from './run-sample.ts';

/** A word that this many distinct users wrote is not personal data. */
const MIN_DISTINCT_USERS = 3;
const MAX_EXAMPLE_REQUESTS = 3;
const MAX_EXAMPLE_WORDS = 20;
const MAX_NAME_KEYWORDS = 3;
const REDACTION_MARKER = '…';
/** Verbs that occur in any request, and so are not keywords. */
const REQUEST_VERB_PATTERN = /^(needs?|wants?|like|get|give|put|help)$/;

export interface ExtractedTrigger {
  /** Redacted messages, the most typical first. Empty if no keyword is safe to copy. */
  exampleRequests: string[];
  /** The few words that most messages share. */
  keywords: string[];
}

/**
 * Extracts the request that the messages of a cluster have in common. A denylist would miss
 * personal data that does not look like it, so a word is redacted unless `isSafe` accepts it.
 */
export function extractTrigger(runSamples: RunSample[]): ExtractedTrigger {
  const messages = runSamples.map(({ message, user }) => ({
    user,
    words: tokenizeMessage(message),
  }));
  const messageCounts = countOccurrences(
    messages.values().flatMap(({ words }) => new Set(words.map(stemWord))),
  );
  const usersByWord = new Map<string, Set<string>>();
  for (const { words, user } of messages) {
    if (user === undefined) continue;
    for (const { text } of words) usersByWord.getOrInsertComputed(text, () => new Set()).add(user);
  }
  const getMessageCount = (word: MessageWord): number => messageCounts.get(stemWord(word)) ?? 0;
  const allWords = messages.flatMap(({ words }) => words);
  const properNouns = new Set(allWords.filter((word) => word.isProperNoun).map(({ text }) => text));
  const toolNameWords = new Set(
    runSamples.flatMap(({ tools }) => tools.flatMap((tool) => tool.toLowerCase().split(/[\W_]+/))),
  );

  const isSafe = (word: MessageWord): boolean => {
    const { text, isInstanceSpecific, isProperNoun } = word;
    if (isInstanceSpecific) return false;
    if (isStopWord(word)) return !isProperNoun;
    if (properNouns.has(text)) return toolNameWords.has(text) && getMessageCount(word) > 1;
    const userCount = usersByWord.get(text)?.size ?? 0;
    if (toolNameWords.has(text) || userCount >= MIN_DISTINCT_USERS) return true;
    return text.replace(/'s$/, '').split('-').every(isDictionaryWord);
  };
  const isKeyword = (word: MessageWord): boolean =>
    isSafe(word) &&
    !isStopWord(word) &&
    !isFillerWord(word) &&
    !REQUEST_VERB_PATTERN.test(word.text);

  // A typical message has many keywords in common with the others, and few other words.
  const rankedMessages = messages
    .map(({ words }) => {
      const leadingWords = words.slice(0, MAX_EXAMPLE_WORDS);
      const keywords = leadingWords.filter(isKeyword);
      const sharedCount = keywords.reduce((sum, word) => sum + getMessageCount(word) - 1, 0);
      const score = sharedCount / (2 + leadingWords.filter((word) => !isStopWord(word)).length);
      return { words: leadingWords, keywords, score };
    })
    .filter(({ keywords }) => keywords.length > 0)
    .sort((a, b) => b.score - a.score);
  const examplesByKeywords = new Map<string, MessageWord[]>();
  for (const { words, keywords } of rankedMessages) {
    const key = keywords.map(stemWord).sort().join(' ');
    if (examplesByKeywords.size < MAX_EXAMPLE_REQUESTS) examplesByKeywords.getOrInsert(key, words);
  }
  const topKeywords = [
    ...new Map((rankedMessages[0]?.keywords ?? []).map((word) => [stemWord(word), word])).values(),
  ];
  const mostFrequentKeywords = topKeywords
    .toSorted((a, b) => getMessageCount(b) - getMessageCount(a))
    .slice(0, MAX_NAME_KEYWORDS);
  return {
    exampleRequests: [...examplesByKeywords.values()].map((words) =>
      formatExampleRequest(words, isSafe, isKeyword),
    ),
    keywords: topKeywords
      .filter((word) => mostFrequentKeywords.includes(word))
      .map(({ text }) => text),
  };
}

/** Formats `words` up to the last keyword, with one marker for each sequence of unsafe words. */
function formatExampleRequest(
  words: MessageWord[],
  isSafe: (word: MessageWord) => boolean,
  isKeyword: (word: MessageWord) => boolean,
): string {
  const startIndex = words.findIndex((word) => isSafe(word) && !isFillerWord(word));
  return words
    .slice(startIndex, words.findLastIndex(isKeyword) + 1)
    .map((word) => (isSafe(word) ? word.text.replace(/^i(?='|$)/, 'I') : REDACTION_MARKER))
    .filter(
      (text, index, texts) => text !== REDACTION_MARKER || texts[index - 1] !== REDACTION_MARKER,
    )
    .join(' ');
}

function isStopWord({ text }: MessageWord): boolean {
  return text.split("'").every((part) => STOP_WORDS.has(part));
}

function stemWord({ text }: MessageWord): string {
  return tokenizeText(text).join(' ');
}
