import type { EvaluationReport, FailedQuery } from './evaluate-search.ts';
import type { RankingScores } from './ranking-scores.ts';

const MAX_DISPLAYED_QUERY_LENGTH = 100;

/** Formats `report` for the terminal, listing at most `missLimit` misses. */
export function formatEvaluationReport(report: EvaluationReport, missLimit: number): string {
  const { search, byLabel, match, misses, unknown } = report;
  const rows: [string, RankingScores][] = [['all', search], ...Object.entries(byLabel)];
  const labelWidth = Math.max(...rows.map(([label]) => label.length), 'Search'.length);
  const formatRow = (label: string, ...cells: string[]): string =>
    label.padEnd(labelWidth) + cells.map((cell) => cell.padStart(9)).join('');
  const formatRate = (value: number | null): string => (value === null ? 'no cases' : `${value}%`);

  const lines = [
    formatRow('Search', 'queries', 'Hit@1', 'nDCG@10'),
    ...rows.map(([label, { queries, hitAt1, ndcgAt10 }]) =>
      formatRow(label, String(queries), hitAt1.toFixed(1), ndcgAt10.toFixed(1)),
    ),
    '',
    `Matching: kept ${formatRate(match.kept)}, declined ${formatRate(match.declined)}, silent off topic ${formatRate(match.silentOffTopic)}`,
  ];
  if (unknown.length > 0) {
    lines.push('', `Not in the library, and counted as misses: ${unknown.join(', ')}`);
  }
  if (misses.length > 0) {
    const listedMisses = misses.slice(0, missLimit);
    lines.push(
      '',
      `Misses (${listedMisses.length} of ${misses.length} shown)`,
      ...listedMisses.map(formatFailedQuery),
    );
  }
  return lines.join('\n');
}

function formatFailedQuery({ query, expected, rank, topResult }: FailedQuery): string {
  const ellipsis = query.length > MAX_DISPLAYED_QUERY_LENGTH ? '\u2026' : '';
  return [
    `  ${JSON.stringify(query.slice(0, MAX_DISPLAYED_QUERY_LENGTH) + ellipsis)}`,
    `    expected    ${expected.join(', ')} (${rank === null ? 'not found' : `rank ${rank}`})`,
    `    top result  ${topResult ?? 'none'}`,
  ].join('\n');
}
