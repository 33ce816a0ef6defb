import * as fs from 'node:fs';
import { join } from 'node:path';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import { buildCollisionKey, validateRelativePath } from '../../common/path-validation.ts';
import { getParentDirectory } from '../../common/relative-path.ts';
import { ByteReader } from '../../formats/byte-reader.ts';
import { createErrorDiagnostic, type Diagnostic } from '../../formats/diagnostic.ts';
import { exportLineSchema } from '../../formats/import/protocol.ts';

export interface ExportReport {
  nodes: number;
  files: number;
  diagnostics: Diagnostic[];
}

/**
 * Writes the export in `stream` to `outputDirectory`, and never outside it. An existing file with
 * different content is overwritten only if `force` is set.
 */
export async function writeExport(
  stream: AsyncIterable<Uint8Array>,
  outputDirectory: string,
  { force = false } = {},
): Promise<ExportReport> {
  try {
    fs.mkdirSync(outputDirectory, { recursive: true });
  } catch (cause) {
    const message = `${outputDirectory} cannot be created (${getErrorMessage(cause)}); check --out`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  const reader = new ByteReader(stream);
  const verifiedDirectories = new Set(['']);
  const writtenPathsByKey = new Map<string, string[]>();
  const diagnostics: Diagnostic[] = [];

  function ensureDirectory(directory: string): void {
    if (verifiedDirectories.has(directory)) return;
    ensureDirectory(getParentDirectory(directory));
    const stats = fs.lstatSync(join(outputDirectory, directory), { throwIfNoEntry: false });
    if (!stats) fs.mkdirSync(join(outputDirectory, directory));
    else if (!stats.isDirectory()) throw new Error(`${directory} is a link or a file`);
    verifiedDirectories.add(directory);
  }

  for (let fileCount = 0; ;) {
    const line = exportLineSchema.parse(await reader.readJsonLine(1));
    if (line.kind === 'end') return { nodes: line.nodes, files: fileCount, diagnostics };
    const addError = (message: string): number =>
      diagnostics.push(createErrorDiagnostic(line.path, 1, message));
    if (line.kind === 'withheld') {
      addError(
        'your roles cannot read all of its fields, so it is omitted; ask an admin to export it',
      );
      continue;
    }
    const bytes = await reader.readBytes(line.size);
    const pathError = validateRelativePath(line.path);
    if (pathError) {
      addError(
        `this path is not safe to write, because it ${pathError}; the file is still stored, so read it through the API, or move the node`,
      );
      continue;
    }
    try {
      ensureDirectory(getParentDirectory(line.path));
      const key = buildCollisionKey(line.path);
      const earlierPaths = writtenPathsByKey.get(key) ?? [];
      const file = join(outputDirectory, line.path);
      const collision = earlierPaths.find(
        (path) => path !== line.path && isSameFile(join(outputDirectory, path), file),
      );
      if (collision !== undefined) {
        addError(
          `this path and ${JSON.stringify(collision)} refer to the same file; export to a case-sensitive file system`,
        );
      } else if (writeExportedFile(file, bytes, line.executable, force)) {
        writtenPathsByKey.set(key, [...earlierPaths, line.path]);
        fileCount++;
      } else addError('a different file is there already; use --force to replace it');
    } catch (error) {
      addError(
        `the file cannot be written (${getErrorMessage(error)}); export into an empty directory`,
      );
    }
  }
}

function isSameFile(firstPath: string, secondPath: string): boolean {
  const options = { bigint: true, throwIfNoEntry: false } as const;
  return fs.lstatSync(firstPath, options)?.ino === fs.lstatSync(secondPath, options)?.ino;
}

/** Returns false if `file` exists with different content and `force` is not set. */
function writeExportedFile(
  file: string,
  bytes: Buffer,
  executable: boolean,
  force: boolean,
): boolean {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (stats) {
    const hasSameContent =
      stats.isFile() && stats.size === bytes.length && bytes.equals(fs.readFileSync(file));
    if (hasSameContent && ((stats.mode & 0o100) !== 0) === executable) return true;
    if (!hasSameContent && !force) return false;
    fs.unlinkSync(file);
  }
  // Exclusive creation never follows a link.
  fs.writeFileSync(file, bytes, { flag: 'wx', mode: executable ? 0o777 : 0o666 });
  return true;
}
