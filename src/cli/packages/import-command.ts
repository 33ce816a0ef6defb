import type { ImportOptions } from '../../formats/import/protocol.ts';
import { uploadSources } from '../../sources/upload-sources.ts';
import { connectToServer } from '../connect.ts';
import { formatImportReport } from '../formatting/format-import-report.ts';
import { resolveAgentPath } from '../node-paths.ts';
import { type JsonOption, printResult } from '../output.ts';
import { openSource } from '../sources/open-source.ts';
import { createHttpTransport } from './http-transport.ts';

export async function runImportCommand(
  location: string,
  { ref, json, ...importOptions }: ImportOptions & JsonOption & { ref?: string },
): Promise<void> {
  const transport = createHttpTransport(await connectToServer());
  const options = { ...importOptions, grant: importOptions.grant?.map(resolveAgentPath) };
  await using source = await openSource(location, ref);
  const report = await uploadSources([source], options, transport);
  printResult({ json }, report, () => formatImportReport(report, options));
  if (!report.ok) process.exitCode = 1;
}
