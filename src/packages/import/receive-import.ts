import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import { ByteReader } from '../../formats/byte-reader.ts';
import { prefixDiagnosticPath } from '../../formats/diagnostic.ts';
import { NO_SKILL_FOUND_MESSAGE } from '../../formats/import/item.ts';
import {
  IMPORT_PROTOCOL_VERSION,
  type ImportPlan,
  type ImportReport,
  type ImportUpload,
  importUploadSchema,
  protocolVersionSchema,
} from '../../formats/import/protocol.ts';
import type { Origin } from '../../model/node.ts';
import { commitAtomically } from './commit-atomically.ts';
import { commitInBatches } from './commit-in-batches.ts';
import { diffSources, planImport, requireImportPermission } from './diff-sources.ts';
import { grantImportedSkills } from './grant-imported-skills.ts';
import { ImportReportBuilder, mergeImportReports } from './import-report-builder.ts';
import { NameReservations } from './name-reservations.ts';
import type { ImportJob } from './parse-import-items.ts';
import {
  formatSourceLabel,
  pruneSyncedNodes,
  retainLastValidVersion,
} from './prune-synced-nodes.ts';
import { UploadReader } from './upload-reader.ts';

/** Enough for about 200,000 files. */
const MAX_FILE_LIST_MIB = 64;

/** Handles the first request of an import, whose response lists the files to upload. */
export async function receivePlanRequest(
  caller: Caller,
  body: AsyncIterable<Uint8Array>,
): Promise<ImportPlan> {
  requireImportPermission(caller);
  return planImport(caller, await readUploadHeader(new ByteReader(body)));
}

/** Handles the second request of an import. `origin` must never come from a client. */
export async function receiveImport(
  caller: Caller,
  body: AsyncIterable<Uint8Array>,
  origin?: Origin,
): Promise<ImportReport> {
  requireImportPermission(caller);
  const reader = new ByteReader(body);
  const upload = await readUploadHeader(reader);
  const { options } = upload;
  const { sync: syncName } = options;
  const context = {
    caller,
    options,
    uploadReader: new UploadReader(caller, reader, upload),
    reservations: new NameReservations(),
  };
  const jobs = (await diffSources(caller, upload)).map((diff): ImportJob => {
    const { id, commit } = diff.source;
    return {
      ...diff,
      ...context,
      provenance: { origin, source: formatSourceLabel(id, syncName), commit },
      reportBuilder: new ImportReportBuilder(),
      invalidItems: [],
    };
  });

  for (const job of jobs) await importSource(job);
  const reports = jobs.map(({ source, reportBuilder: { report } }) => ({
    ...report,
    diagnostics: report.diagnostics
      .toSorted((a, b) => (a.file < b.file ? -1 : Number(a.file > b.file)))
      .map((diagnostic) => (syncName ? prefixDiagnosticPath(source.id, diagnostic) : diagnostic)),
  }));
  if (syncName) reports.push(await pruneSyncedNodes(context, jobs, syncName));
  const report = mergeImportReports(reports);
  await grantImportedSkills(jobs, report);
  return report;
}

async function importSource(job: ImportJob): Promise<void> {
  const { isPackage, options, itemStates, source, reportBuilder } = job;
  if (isPackage && !options.sync && (options.to !== undefined || options.global)) {
    const message =
      'a package is installed at the paths under its content/; omit --to and --global';
    reportBuilder.addWarning(source.items[0]?.definitionFile ?? '.', message);
  }
  await (isPackage || options.strict ? commitAtomically(job) : commitInBatches(job));
  if (source.isListingIncomplete) reportBuilder.report.ok = false;
  if (options.sync) await retainLastValidVersion(job);
  else if (itemStates.length === 0) reportBuilder.addFatalError('.', NO_SKILL_FOUND_MESSAGE);
  else if (reportBuilder.report.skipped === itemStates.length) reportBuilder.report.ok = false;
}

async function readUploadHeader(reader: ByteReader): Promise<ImportUpload> {
  const header = await reader.readJsonLine(MAX_FILE_LIST_MIB);
  const { data, error } = importUploadSchema.safeParse(header);
  if (data) return data;
  const clientVersion = protocolVersionSchema.safeParse(header).data?.protocolVersion;
  if (clientVersion !== undefined && clientVersion !== IMPORT_PROTOCOL_VERSION) {
    const cause = `the client uses import protocol version ${clientVersion}, and the server version ${IMPORT_PROTOCOL_VERSION}`;
    throw new ApplicationError(
      'BAD_INPUT',
      `${cause}; use the command line of the server's release`,
    );
  }
  // Only the first issue is reported, because a list of this size can have thousands.
  const [issue] = error.issues;
  const cause = `the list of files is not valid (${issue?.path.join('.')}: ${issue?.message})`;
  throw new ApplicationError('BAD_INPUT', `${cause}; use the command line of the server's version`);
}
