import { isErrorDiagnostic } from '../../formats/diagnostic.ts';
import { formatDiagnosticLines } from '../formatting/format-import-report.ts';
import { formatCount, type JsonOption, printResult } from '../output.ts';
import { openSource } from '../sources/open-source.ts';
import { validateSource } from './validate-source.ts';
import { writePackageArchive } from './write-package-archive.ts';

export async function runValidateCommand(
  location: string,
  options: JsonOption & { ref?: string },
): Promise<void> {
  await using source = await openSource(location, options.ref);
  const { checked, diagnostics } = await validateSource(source);
  const errorCount = diagnostics.filter(isErrorDiagnostic).length;
  const counts = `${formatCount(errorCount, 'error')}, ${formatCount(diagnostics.length - errorCount, 'warning')}`;
  printResult(options, { valid: errorCount === 0, checked, diagnostics }, () =>
    [...formatDiagnosticLines(diagnostics), `Checked ${checked}: ${counts}`].join('\n'),
  );
  if (errorCount > 0) process.exitCode = 1;
}

export async function runPackCommand(
  directory: string,
  options: JsonOption & { out?: string },
): Promise<void> {
  await using source = await openSource(directory);
  const result = await writePackageArchive(source, options.out);
  const summary = result.file ? `Wrote ${result.file}` : 'Nothing was packed.';
  const lines = [...formatDiagnosticLines(result.diagnostics), summary];
  printResult(options, result, () => lines.join('\n'));
  if (!result.file) process.exitCode = 1;
}
