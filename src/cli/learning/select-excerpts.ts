import { countOccurrences } from '../../analysis/count-occurrences.ts';
import type { SourceText } from '../../analysis/grounding.ts';
import { tokenizeText } from '../../analysis/tokenizer.ts';

const MAX_CHUNK_LENGTH = 1_500;
/** Documentation is more useful to a draft than code with the same terms, so it is boosted. */
const DOCUMENT_EXTENSION_PATTERN = /\.(md|mdx|rst|txt|pdf)$/i;

interface SourceChunk {
  source: SourceText;
  text: string;
  /** The distinct terms of the goal that occur in `text` or in the source's path. */
  terms: string[];
}

/** Selects the chunks most relevant to `goal`, up to `budget` characters, in source order. */
export function selectExcerpts(goal: string, sources: SourceText[], budget: number): SourceText[] {
  if (sources.reduce((sum, { text }) => sum + text.length, 0) <= budget) return sources;
  const goalTerms = new Set(tokenizeText(goal));
  const chunks = sources.flatMap((source) =>
    splitText(source.text, Math.min(MAX_CHUNK_LENGTH, budget)).map((text): SourceChunk => {
      const terms = tokenizeText(`${source.path}\n${text}`).filter((term) => goalTerms.has(term));
      return { source, text, terms: [...new Set(terms)] };
    }),
  );
  const documentFrequencies = countOccurrences(chunks.flatMap(({ terms }) => terms));
  const scoredChunks = chunks.map((chunk) => {
    const weights = chunk.terms.map((term) =>
      Math.log(1 + chunks.length / (documentFrequencies.get(term) ?? 1)),
    );
    const boost = DOCUMENT_EXTENSION_PATTERN.test(chunk.source.path) ? 1.5 : 1;
    return { chunk, score: boost * weights.reduce((sum, weight) => sum + weight, 0.1) };
  });

  const selectedChunks = new Set<SourceChunk>();
  let remainingBudget = budget;
  for (const { chunk } of scoredChunks.sort((a, b) => b.score - a.score)) {
    if (chunk.text.length > remainingBudget) continue;
    selectedChunks.add(chunk);
    remainingBudget -= chunk.text.length;
  }
  const excerptsBySource = new Map<SourceText, string>();
  for (const [index, chunk] of chunks.entries()) {
    if (!selectedChunks.has(chunk)) continue;
    const excerpt = excerptsBySource.get(chunk.source);
    const previousChunk = chunks[index - 1];
    const isContiguous = previousChunk !== undefined && selectedChunks.has(previousChunk);
    const separator = excerpt === undefined || isContiguous ? '' : '\n[…]\n';
    excerptsBySource.set(chunk.source, `${excerpt ?? ''}${separator}${chunk.text}`);
  }
  return [...excerptsBySource].map(([{ path }, text]) => ({ path, text }));
}

/** Splits `text` into chunks of at most `maxLength`, preferably at a blank line or a line end. */
function splitText(text: string, maxLength: number): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length;) {
    const window = text.slice(start, start + maxLength);
    const ends = ['\n\n', '\n'].map((end) => window.lastIndexOf(end) + end.length);
    const preferredEnd = ends.find((end) => end > maxLength / 2) ?? maxLength;
    const size = window.length < maxLength ? maxLength : preferredEnd;
    chunks.push(window.slice(0, size));
    start += size;
  }
  return chunks;
}
