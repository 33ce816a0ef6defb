import type { SearchScope } from './search-scope.ts';
import { buildSummaryText } from './skill-text.ts';

const LAST_WORD_PATTERN = /(?<![\p{L}\p{N}])[\p{L}\p{N}]{1,32}$/u;
const MAX_COMPLETIONS = 3;
const MAX_PREFIX_MATCHES = 200;

/**
 * Replaces the last word of `text` with its most frequent completions in the scope. Descriptions
 * are searched only if no name matches. Returns `text` if the last word is already complete.
 */
export function completeLastWord(text: string, { skills }: SearchScope): string {
  const prefix = LAST_WORD_PATTERN.exec(text.slice(-64))?.[0];
  if (!prefix) return text;
  const completionPattern = new RegExp(String.raw`(?<![\p{L}\p{N}])${prefix}[\p{L}\p{N}]*`, 'iu');
  const counts = new Map<string, number>();
  let matchCount = 0;
  for (const getText of [({ name }: { name: string }) => name, buildSummaryText]) {
    for (const skill of skills) {
      const completion = completionPattern.exec(getText(skill))?.[0].toLowerCase();
      if (completion === prefix.toLowerCase()) return text;
      if (!completion) continue;
      counts.set(completion, (counts.get(completion) ?? 0) + 1);
      if (++matchCount === MAX_PREFIX_MATCHES) break;
    }
    if (matchCount > 0) break;
  }
  const topCompletions = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_COMPLETIONS);
  if (topCompletions.length === 0) return text;
  return text.slice(0, -prefix.length) + topCompletions.map(([completion]) => completion).join(' ');
}
