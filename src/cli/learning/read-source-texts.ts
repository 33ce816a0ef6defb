import { isUtf8 } from 'node:buffer';
import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { detectCredentialKind } from '../../analysis/findings.ts';
import type { SourceText } from '../../analysis/grounding.ts';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import { getFileName, isEnvFile, joinPath } from '../../common/relative-path.ts';
import { createWarningDiagnostic, type Diagnostic } from '../../formats/diagnostic.ts';
import { decodeText } from '../../formats/text-decoding.ts';
import { readDirectory, readSingleFile } from '../../sources/directory.ts';
import type { SourceFile } from '../../sources/source.ts';

const MAX_FILES = 2_000;
const MAX_FILE_BYTES = 2 * 2 ** 20;
const MAX_PDF_BYTES = 32 * 2 ** 20;
const MAX_TEXT_LENGTH = 32 * 2 ** 20;

/** Generated and vendored files, which are skipped in a directory. */
const GENERATED_PATH_PATTERN =
  /(^|\/)(node_modules|vendor|\.venv|__pycache__)\/|(\.lock|-lock\.(json|yaml)|\.min\.(js|css)|\.map|\.svg)$/;
const PRIVATE_KEY_PATTERN = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/;

export interface SourceTextsResult {
  sources: SourceText[];
  /** One warning for each skipped file or line. */
  diagnostics: Diagnostic[];
}

/** Reads the code, Markdown and PDF files at `locations`, without apparent credentials. */
export async function readSourceTexts(locations: string[]): Promise<SourceTextsResult> {
  const absolutePaths = new Set(locations.map((location) => resolve(location)));
  const files = [...absolutePaths].flatMap((path) => listSourceFiles(path, locations.length > 1));
  if (files.length > MAX_FILES) {
    throw createLimitError(`${files.length} source files exceed the limit of ${MAX_FILES}`);
  }

  const result: SourceTextsResult = { sources: [], diagnostics: [] };
  let totalLength = 0;
  for (const file of files) {
    try {
      const text = redactCredentialLines(file.path, await readText(file), result.diagnostics);
      if (text.trim() !== '') result.sources.push({ path: file.path, text });
      totalLength += text.length;
    } catch (error) {
      result.diagnostics.push(
        createWarningDiagnostic(file.path, 1, `skipped: ${getErrorMessage(error)}`),
      );
    }
    if (totalLength > MAX_TEXT_LENGTH) {
      throw createLimitError('the sources exceed the limit of 32 MiB of text');
    }
  }
  if (result.sources.length === 0) {
    const [firstDiagnostic] = result.diagnostics;
    const detail = firstDiagnostic
      ? ` (${firstDiagnostic.file} was ${firstDiagnostic.message})`
      : '';
    const hint = 'pass code, Markdown or PDF files that contain text';
    throw new ApplicationError('BAD_INPUT', `there is no text to learn from${detail}; ${hint}`);
  }
  return result;
}

function listSourceFiles(location: string, includeDirectoryName: boolean): SourceFile[] {
  if (!existsSync(location)) {
    throw new ApplicationError(
      'NOT_FOUND',
      `${location} does not exist; pass files or directories`,
    );
  }
  const stats = statSync(location);
  if (stats.isFile()) return readSingleFile(location).files;
  if (!stats.isDirectory()) {
    throw new ApplicationError(
      'BAD_INPUT',
      `${location} is not a regular file; pass files or directories`,
    );
  }
  return readDirectory(location)
    .files.filter(({ path }) => !GENERATED_PATH_PATTERN.test(path))
    .map((file) => ({
      ...file,
      path: joinPath(includeDirectoryName ? basename(location) : '', file.path),
    }));
}

async function readText(file: SourceFile): Promise<string> {
  const isPdf = /\.pdf$/i.test(file.path);
  if (isEnvFile(getFileName(file.path))) throw new Error('it may contain secrets');
  if (file.size > (isPdf ? MAX_PDF_BYTES : MAX_FILE_BYTES)) {
    throw new Error(`its size of ${file.size} bytes exceeds the limit of ${isPdf ? 32 : 2} MiB`);
  }
  const bytes = await file.read();
  if (isPdf) return extractPdfText(bytes);
  const text = decodeText(bytes);
  const isBinary = text.includes('\0') || (!isUtf8(bytes) && /[^\P{Cc}\s]/u.test(text));
  if (isBinary) throw new Error('it is not text');
  if (PRIVATE_KEY_PATTERN.test(text)) throw new Error('it contains a private key');
  return text;
}

async function extractPdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  const document = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  const text = (await extractText(document)).text.join('\n\n');
  if (text.trim() === '') throw new Error('the PDF has no text layer');
  if (PRIVATE_KEY_PATTERN.test(text)) throw new Error('it contains a private key');
  return text;
}

/** Blanks each line with an apparent credential, because the model may be a third party's. */
function redactCredentialLines(path: string, text: string, diagnostics: Diagnostic[]): string {
  const lines = text.split('\n').map((line, index) => {
    const credentialKind = detectCredentialKind(line);
    if (credentialKind) {
      diagnostics.push(
        createWarningDiagnostic(path, index + 1, `line skipped: it looks like ${credentialKind}`),
      );
    }
    return credentialKind ? '' : line;
  });
  return lines.join('\n');
}

function createLimitError(cause: string): ApplicationError {
  return new ApplicationError(
    'LIMIT_EXCEEDED',
    `${cause}; pass only the files that are relevant to --goal`,
  );
}
