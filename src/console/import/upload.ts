import { zipSync } from 'fflate';
import pLimit from 'p-limit';
import type { ImportReport } from '../../formats/import/protocol.ts';
import { postForJson } from '../api/request.ts';
import { buildUrl } from '../shell/urls.ts';
import { formatCount, formatFileSize } from '../text/format.ts';
import { type FileSelection, isArchive } from './file-selection.ts';
import { filterUploadFiles } from './filter-upload-files.ts';

const MAX_UPLOAD_BYTES = 128 * 2 ** 20;
const MAX_UPLOAD_FILES = 65_535;

interface UploadOptions {
  to: string;
  grant: string;
  force: boolean;
}

/** Uploads an archive unchanged, and any other `selection` as a zip created in the browser. */
export async function uploadSelection(
  selection: FileSelection,
  { to, grant, force }: UploadOptions,
): Promise<ImportReport> {
  const { files, warnings } = await filterUploadFiles(await selection.listFiles());
  const byteCount = [...files.values()].reduce((sum, file) => sum + file.size, 0);
  if (byteCount > MAX_UPLOAD_BYTES || files.size > MAX_UPLOAD_FILES) {
    throw new Error(
      `the upload (${formatFileSize(byteCount)}, ${formatCount(files.size, 'file')}) exceeds the limit of 128 MiB or 65,535 files; use "skillgraph import"`,
    );
  }
  const archive = isArchive(selection.name) ? files.get(selection.name) : undefined;
  const name = archive ? selection.name : `${selection.name}.zip`;
  const url = buildUrl('/import/archive', {
    name,
    to: to.trim(),
    grant,
    force: force ? 'true' : '',
  });
  const report = await postForJson<ImportReport>(url, archive ?? (await createZipArchive(files)));
  return { ...report, diagnostics: [...report.diagnostics, ...warnings] };
}

async function createZipArchive(files: Map<string, File>): Promise<Blob> {
  const entries = await pLimit(32).map(files, async ([path, file]) => {
    return [path, new Uint8Array(await file.arrayBuffer())] as const;
  });
  return new Blob([zipSync(Object.fromEntries(entries), { level: 0 })]);
}
