import { ApplicationError } from '../common/errors.ts';
import { RelativePathSet, validateRelativePath } from '../common/path-validation.ts';
import { RUN_WORKSPACE } from '../formats/attached-skill.ts';
import { isCodexMetadataPath, parseCodexPolicy } from '../formats/codex-metadata.ts';
import {
  createErrorDiagnostic,
  createWarningDiagnostic,
  type Diagnostic,
  isErrorDiagnostic,
} from '../formats/diagnostic.ts';
import { parseSkill } from '../formats/parse-skill.ts';
import { buildNodeVersion, createFileRef } from '../model/draft.ts';
import { SKILL } from '../model/node.ts';
import type { RunUpload } from '../model/run-upload.ts';
import { yieldToEventLoop } from '../platform/cooperative-scheduler.ts';

const MAX_UPLOAD_FILES = 500;
const MAX_UPLOAD_BYTES = 2 * 2 ** 20;
const MAX_PATH_LENGTH = 512;
const ATTACHED_SKILLS_ROOT = '/.agents/skills';

export interface AttachedFile {
  path: string;
  text?: string | null;
  base64?: string | null;
}

/** Parses a `.agents/skills/` tree. An invalid skill directory is reported and skipped. */
export async function parseRunUpload(files: AttachedFile[], author: string): Promise<RunUpload> {
  const upload: RunUpload = { directories: [], versions: [], diagnostics: [] };
  for (const [directory, bytesByPath] of groupFilesByDirectory(files, upload.diagnostics)) {
    await yieldToEventLoop();
    const definitionPath = [...bytesByPath.keys()]
      .sort()
      .find((path) => path.toLowerCase() === 'skill.md');
    const bytes = definitionPath && bytesByPath.get(definitionPath);
    const { skill, diagnostics } = bytes
      ? parseSkill(bytes, `${directory}/${definitionPath}`, { directoryName: directory })
      : {
          skill: null,
          diagnostics: [
            createErrorDiagnostic(directory, 1, 'the directory has no SKILL.md; add one'),
          ],
        };
    upload.diagnostics.push(...diagnostics);
    if (!skill || !definitionPath) {
      upload.directories.push({
        folder: directory,
        error: diagnostics.find(isErrorDiagnostic)?.message,
      });
      continue;
    }
    for (const [path, content] of bytesByPath) {
      if (!isCodexMetadataPath(path)) continue;
      upload.diagnostics.push(...parseCodexPolicy(content, `${directory}/${path}`).diagnostics);
    }
    const fileRefs = Array.from(bytesByPath, ([path, content]) => createFileRef(path, content));
    const location = { workspace: RUN_WORKSPACE, path: `${ATTACHED_SKILLS_ROOT}/${directory}` };
    const draft = {
      ...location,
      nodeType: SKILL,
      ...skill,
      entry: definitionPath,
      files: fileRefs,
    };
    const { node, version } = buildNodeVersion(draft, undefined, author, {});
    upload.directories.push({ folder: directory, node });
    upload.versions.push({ node, version, contents: [...bytesByPath.values()] });
  }
  return upload;
}

function groupFilesByDirectory(
  files: AttachedFile[],
  diagnostics: Diagnostic[],
): Map<string, Map<string, Buffer>> {
  if (files.length > MAX_UPLOAD_FILES) {
    const cause = `the upload's ${files.length} files are over the limit of ${MAX_UPLOAD_FILES}`;
    throw new ApplicationError(
      'LIMIT_EXCEEDED',
      `${cause}; attach fewer, or import them into the library`,
    );
  }
  const directories = new Map<string, Map<string, Buffer>>();
  let totalBytes = 0;
  for (const file of files) {
    const bytes = decodeAttachedFile(file);
    totalBytes += bytes.length;
    if (totalBytes > MAX_UPLOAD_BYTES) {
      const cause = 'the upload is over the limit of 2 MiB';
      throw new ApplicationError(
        'LIMIT_EXCEEDED',
        `${cause}; attach less, or import it into the library`,
      );
    }
    const path = file.path.replace(/^(\.\/)?(\/?\.agents\/skills\/)?/, '');
    const [directory = '', ...segments] = path.split('/');
    const pathError = validateAttachedPath(path);
    if (pathError) {
      diagnostics.push(createPathError(file.path.slice(0, MAX_PATH_LENGTH), pathError));
    } else if (segments.length === 0) {
      const message =
        'the file is omitted because it is not in a skill directory; move it into one';
      diagnostics.push(createWarningDiagnostic(path, 1, message));
    } else {
      directories.getOrInsertComputed(directory, () => new Map()).set(segments.join('/'), bytes);
    }
  }
  for (const [directory, bytesByPath] of directories) {
    const pathSet = new RelativePathSet();
    // SKILL.md is added first, so that it is the file retained after a collision.
    const paths = new Set(bytesByPath.has('SKILL.md') ? ['SKILL.md'] : []).union(bytesByPath);
    for (const path of paths) {
      const pathError = pathSet.tryAdd(path);
      if (!pathError) continue;
      bytesByPath.delete(path);
      diagnostics.push(createPathError(`${directory}/${path}`, pathError));
    }
  }
  return directories;
}

function validateAttachedPath(path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH) return `is longer than ${MAX_PATH_LENGTH} characters`;
  const hasInvalidCharacter = /[\\\p{Cc}\p{Cs}]/u.test(path);
  return (
    validateRelativePath(path) ??
    (hasInvalidCharacter ? 'has a backslash, a control character or a lone surrogate' : undefined)
  );
}

function createPathError(path: string, pathError: string): Diagnostic {
  const hint = 'give it a plain relative path such as deploy/SKILL.md';
  const message = `the file is omitted because its path ${pathError}; ${hint}`;
  return createErrorDiagnostic(path, 1, message);
}

function decodeAttachedFile({ path, text, base64 }: AttachedFile): Buffer {
  const quotedPath = JSON.stringify(path.slice(0, MAX_PATH_LENGTH));
  if ((typeof text === 'string') === (typeof base64 === 'string')) {
    throw new ApplicationError(
      'BAD_INPUT',
      `the file ${quotedPath} needs text or base64; pass exactly one`,
    );
  }
  if (base64 && !/^[\w+/\s=-]*$/.test(base64)) {
    throw new ApplicationError(
      'BAD_INPUT',
      `the base64 of ${quotedPath} is not valid; encode the file again`,
    );
  }
  return typeof text === 'string' ? Buffer.from(text) : Buffer.from(base64 ?? '', 'base64');
}
