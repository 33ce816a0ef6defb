import {
  createErrorDiagnostic,
  createWarningDiagnostic,
  type Diagnostic,
} from '../../formats/diagnostic.ts';
import type { ImportReport } from '../../formats/import/protocol.ts';
import { type Address, formatDisplayAddress } from '../../model/address.ts';
import { SKILL } from '../../model/node.ts';

type ImportItemStatus = ImportReport['changes'][number]['action'] | 'unchanged';

/** Accumulates the results for the items of one source. */
export class ImportReportBuilder {
  readonly report = createEmptyReport();
  /** The skills of the source that are now in the library. */
  readonly skillAddresses: Address[] = [];

  /** Counts the node, and adds it to `skillAddresses` if `nodeType` is passed and is a skill. */
  recordStatus(status: ImportItemStatus, address: Address, nodeType?: string): void {
    this.report[status]++;
    if (nodeType === SKILL) this.skillAddresses.push(address);
    if (status === 'unchanged') return;
    this.report.changes.push({ action: status, path: formatDisplayAddress(address) });
  }

  addDiagnostics(diagnostics: Diagnostic[]): void {
    for (const diagnostic of diagnostics) this.report.diagnostics.push(diagnostic);
  }

  addWarning(file: string, message: string): void {
    this.report.diagnostics.push(createWarningDiagnostic(file, 1, message));
  }

  addFatalError(file: string, message: string): void {
    this.report.ok = false;
    this.report.diagnostics.push(createErrorDiagnostic(file, 1, message));
  }

  /** Skips an invalid or duplicate item without failing the import. */
  skipItem(diagnostics: Diagnostic[]): void {
    this.report.skipped++;
    this.addDiagnostics(diagnostics);
  }

  /** Skips a valid item that cannot be written, and fails the import. */
  rejectItem(file: string, message: string): void {
    this.report.skipped++;
    this.addFatalError(file, message);
  }

  /** Reports all `itemCount` items as skipped, and retains only the diagnostics. */
  markAborted(itemCount: number): void {
    const { diagnostics } = this.report;
    Object.assign(this.report, createEmptyReport(), { ok: false, skipped: itemCount, diagnostics });
    this.skillAddresses.length = 0;
  }
}

export function mergeImportReports(reports: ImportReport[]): ImportReport {
  const mergedReport = createEmptyReport();
  for (const report of reports) {
    for (const key of ['created', 'updated', 'unchanged', 'removed', 'skipped'] as const) {
      mergedReport[key] += report[key];
    }
    mergedReport.ok &&= report.ok;
    mergedReport.package ??= report.package;
  }
  mergedReport.diagnostics = reports.flatMap(({ diagnostics }) => diagnostics);
  mergedReport.changes = reports.flatMap(({ changes }) => changes);
  return mergedReport;
}

function createEmptyReport(): ImportReport {
  const counts = { created: 0, updated: 0, unchanged: 0, removed: 0, skipped: 0 };
  return { ok: true, ...counts, diagnostics: [], changes: [], grantable: [], granted: [] };
}
