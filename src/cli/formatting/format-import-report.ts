import { quote } from 'shell-quote';
import type { Diagnostic } from '../../formats/diagnostic.ts';
import type { ImportReport } from '../../formats/import/protocol.ts';

/** Above this count, changes are listed only in a dry run. */
const MAX_PRINTED_CHANGES = 20;
const MAX_PRINTED_PATHS = 3;
const CHANGE_PREFIXES = { created: '+', updated: '~', removed: '-' };

export function formatDiagnosticLines(diagnostics: Diagnostic[]): string[] {
  return diagnostics.map(({ file, line, severity, message }) => {
    return `${file}:${line}: ${severity}: ${message}`;
  });
}

export function formatImportReport(report: ImportReport, { dryRun }: { dryRun?: boolean }): string {
  const { created, updated, unchanged, removed, skipped, changes, grantable, granted } = report;
  const diagnosticLines = formatDiagnosticLines(report.diagnostics);
  const printedChanges = dryRun || changes.length <= MAX_PRINTED_CHANGES ? changes : [];
  const counts = `${created} created, ${updated} updated, ${unchanged} unchanged, ${removed} removed, ${skipped} skipped`;
  const subject = report.package ? `${report.package.name} ${report.package.version}: ` : '';
  const summary = [`${subject}${counts}${dryRun ? ' (dry run: nothing was changed)' : ''}`];
  if (!report.ok && skipped > 0 && created + updated + unchanged === 0) {
    summary.push('Nothing was imported.');
  }

  const omittedCount = grantable.length - MAX_PRINTED_PATHS;
  const paths =
    grantable.slice(0, MAX_PRINTED_PATHS).join(', ') +
    (omittedCount > 0 ? ` and ${omittedCount} more` : '');
  if (granted.length > 0) summary.push(`Granted ${paths} to ${granted.join(', ')}`);
  else if (grantable.length === 1 && created > 0 && !dryRun) {
    summary.push(`To grant it to an agent: skillgraph grant AGENT ${quote(grantable)}`);
  } else if (grantable.length > 1 && created > 0 && !dryRun) {
    summary.push(`To grant ${paths} to an agent, run this again with --grant AGENT`);
  }
  const changeLines = printedChanges.map(
    ({ action, path }) => `${CHANGE_PREFIXES[action]} ${path}`,
  );
  return [...diagnosticLines, ...changeLines, ...summary].join('\n');
}
