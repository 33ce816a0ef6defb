import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { STATE_FILE_NAME } from '../../sources/state-file.ts';
import { connectToServer } from '../connect.ts';
import { formatDiagnosticLines } from '../formatting/format-import-report.ts';
import { formatCount, type JsonOption, printResult } from '../output.ts';
import { downloadStream } from './http-transport.ts';
import { writeExport } from './write-export.ts';

interface ExportCommandOptions extends JsonOption {
  out: string;
  workspace?: string;
  force?: boolean;
}

export async function runExportCommand(
  pathOrPackage: string,
  options: ExportCommandOptions,
): Promise<void> {
  const { out: outputDirectory, workspace } = options;
  const query = new URLSearchParams(
    pathOrPackage.startsWith('/') ? { path: pathOrPackage } : { package: pathOrPackage },
  );
  if (workspace) query.set('workspace', workspace);
  if (existsSync(join(outputDirectory, STATE_FILE_NAME))) query.set('hasStateFile', 'true');
  const stream = await downloadStream(await connectToServer(), '/export', query);
  const report = await writeExport(stream, outputDirectory, options);
  printResult(options, report, ({ nodes, files, diagnostics }) => {
    const summary = `Wrote ${formatCount(files, 'file')} of ${formatCount(nodes, 'node')} to ${outputDirectory}`;
    return [...formatDiagnosticLines(diagnostics), summary].join('\n');
  });
  if (report.diagnostics.length > 0) process.exitCode = 1;
}
