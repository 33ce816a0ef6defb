import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import { type Diagnostic, isErrorDiagnostic, prefixDiagnosticPath } from '../formats/diagnostic.ts';
import {
  encodeJsonLine,
  type FileIndex,
  type HashedItem,
  IMPORT_PROTOCOL_VERSION,
  type ImportOptions,
  type ImportPlan,
  type ImportReport,
  type ImportRequestSource,
} from '../formats/import/protocol.ts';
import { computeSha256 } from '../platform/hash.ts';
import { validateCodexMetadata } from './codex-warnings.ts';
import { groupFilesByNode, type SourceItem } from './group-files-by-node.ts';
import type { ImportSource } from './source.ts';
import { readStateFile } from './state-file.ts';

/** Sends the two requests of an import: over HTTP, or by a function call within the server. */
export interface ImportTransport {
  /** Posts `body` to `/import/plan`. */
  requestPlan(body: AsyncIterable<Uint8Array>): Promise<ImportPlan>;
  /** Posts `body` to `/import`. */
  sendUpload(body: AsyncIterable<Uint8Array>): Promise<ImportReport>;
  onProgress?(phase: 'reading' | 'importing', completedCount: number, totalCount: number): void;
}

/** Imports `sources`, uploading only the files that the server does not have. */
export async function uploadSources(
  sources: ImportSource[],
  options: ImportOptions,
  transport: ImportTransport,
): Promise<ImportReport> {
  const asDocuments = /^\/buckets\/[^/]/.test(options.to ?? '');
  const itemsBySource: SourceItem[][] = [];
  const requestSources: ImportRequestSource[] = [];
  const localDiagnostics: Diagnostic[] = [];
  for (const { id, name, commit, files, diagnostics } of sources) {
    const layout = await groupFilesByNode(files, asDocuments);
    const items: HashedItem[] = [];
    for (const item of layout.items) {
      const hashedItem = await hashItemFiles(item);
      items.push(hashedItem);
      if (!hashedItem.error) layout.diagnostics.push(...(await validateCodexMetadata(item)));
      transport.onProgress?.('reading', items.length, layout.items.length);
    }
    itemsBySource.push(layout.items);
    requestSources.push({
      id,
      name,
      commit,
      items,
      unassignedFiles: layout.unassignedFiles.filter(
        (path) => options.sync && /\.(md|ya?ml)$/i.test(path),
      ),
      stateFiles: await Promise.all(layout.stateFiles.map(readStateFile)),
      isListingIncomplete: diagnostics.some(isErrorDiagnostic),
    });
    for (const diagnostic of [...diagnostics, ...layout.diagnostics]) {
      localDiagnostics.push(options.sync ? prefixDiagnosticPath(id, diagnostic) : diagnostic);
    }
  }

  async function* streamRequestBody(fileIndexes: FileIndex[]): AsyncGenerator<Uint8Array> {
    yield encodeJsonLine({
      protocolVersion: IMPORT_PROTOCOL_VERSION,
      sources: requestSources,
      options,
      sentFiles: fileIndexes,
    });
    for (const [index, [sourceIndex, itemIndex, fileIndex]] of fileIndexes.entries()) {
      const file = itemsBySource[sourceIndex]?.[itemIndex]?.files[fileIndex];
      if (!file) {
        throw new Error(
          `the server requested sources[${sourceIndex}].items[${itemIndex}].files[${fileIndex}], which does not exist`,
        );
      }
      yield await file.read().catch((error: unknown) => {
        throw new ApplicationError('BAD_INPUT', formatReadError(file.path, error));
      });
      transport.onProgress?.('importing', index + 1, fileIndexes.length);
    }
  }

  const plan = await transport.requestPlan(streamRequestBody([]));
  const report = await transport.sendUpload(streamRequestBody(plan.requestedFiles));
  return { ...report, diagnostics: [...localDiagnostics, ...report.diagnostics] };
}

async function hashItemFiles(item: SourceItem): Promise<HashedItem> {
  if (item.error) return { ...item, files: [] };
  const files: HashedItem['files'] = [];
  for (const { read, ...file } of item.files) {
    try {
      files.push({ ...file, sha256: computeSha256(await read()) });
    } catch (error) {
      return { ...item, files: [], error: formatReadError(file.path, error) };
    }
  }
  return { ...item, files };
}

function formatReadError(path: string, error: unknown): string {
  return `${path} cannot be read (${getErrorMessage(error)}); check the file and import again`;
}
