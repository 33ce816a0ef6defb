import { MIN_TOOL_JACCARD_INDEX, type RunFeatures } from './run-similarity.ts';

const MAX_KEY_TOOLS = 4;
const MAX_KEY_TERMS = 6;
const MAX_OMITTED_TOOLS = 12;
export const MAX_TOOL_KEYS = 1 + MAX_OMITTED_TOOLS;
export const MAX_BLOCKING_KEYS = MAX_TOOL_KEYS + MAX_KEY_TOOLS * MAX_KEY_TERMS;

/** Returns the blocking keys of a run. Only runs that share a key are compared. */
export function computeBlockingKeys(
  { tools, text }: RunFeatures,
  firstSharedTerm: number,
): { tools: number[]; terms: number[] } {
  // Prefix filtering: sets that reach `MIN_TOOL_JACCARD_INDEX` share one of their rarest tools.
  const prefixLength = tools.length - Math.ceil(MIN_TOOL_JACCARD_INDEX * tools.length - 1e-9) + 1;
  const terms = text.terms.filter((term) => term >= firstSharedTerm).slice(0, MAX_KEY_TERMS);
  return {
    tools: computeToolKeys(tools),
    terms: tools
      .slice(0, Math.min(prefixLength, MAX_KEY_TOOLS))
      .flatMap((tool) => terms.map((term) => hashPair(tool, term))),
  };
}

/** Returns the key of the set `tools`, then the keys of its subsets that omit one tool. */
export function computeToolKeys(tools: number[]): number[] {
  const setKey = tools.reduce((sum, tool) => sum ^ hashPair(tool, -2), 0);
  const omittedTools = tools.length > 2 ? tools.slice(0, MAX_OMITTED_TOOLS) : [];
  return [setKey, ...omittedTools.map((tool) => setKey ^ hashPair(tool, -2))];
}

/** Returns a well-distributed 32-bit hash of `a` and `b`. */
function hashPair(a: number, b: number): number {
  const sum = Math.imul(a + 1, 0x9e3779b1) ^ Math.imul(b + 1, 0x85ebca6b);
  const mixedBits = Math.imul(sum ^ (sum >>> 15), 0xc2b2ae35);
  return mixedBits ^ (mixedBits >>> 13);
}
