import { tokenizeText } from '../../analysis/tokenizer.ts';

/** The ranked fields of a skill or passage, in descending order of weight per term. */
export interface SearchableText {
  name: string;
  /** The description, with the trigger and `when_to_use`. */
  summary: string;
  body: string;
}

/** The term hashes of each field, in order. They take a quarter of the memory of strings. */
export type TermSequence = Record<keyof SearchableText, Int32Array>;

export function buildTermSequence({ name, summary, body }: SearchableText): TermSequence {
  const hashTerms = (text: string): Int32Array =>
    new Int32Array(tokenizeText(text).map(computeTermHash));
  return { name: hashTerms(name), summary: hashTerms(summary), body: hashTerms(body) };
}

export function countTerms({ name, summary, body }: TermSequence): number {
  return name.length + summary.length + body.length;
}

/** FNV-1a, truncated to the 31 bits that V8 stores unboxed. */
export function computeTermHash(term: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < term.length; index++) {
    hash = Math.imul(hash ^ term.charCodeAt(index), 0x01000193);
  }
  return hash >> 1;
}
