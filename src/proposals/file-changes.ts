import { ApplicationError } from '../common/errors.ts';
import { RelativePathSet } from '../common/path-validation.ts';
import { getFileName, isEnvFile, isIgnoredSystemFile } from '../common/relative-path.ts';
import { MAX_DEFINITION_FILE_BYTES } from '../formats/text-decoding.ts';
import type { ProposalAction, ProposedFileChange } from './proposal.ts';

/** A reviewer must read every proposed file, so each has the size limit of a SKILL.md. */
const MAX_TEXT_BYTES = MAX_DEFINITION_FILE_BYTES;
const MAX_PATH_BYTES = 240;
const MAX_REPORTED_MATCH_LINES = 5;

export interface ChangeRequest {
  action: ProposalAction;
  name: string;
  content?: string | null;
  filePath?: string | null;
  oldString?: string | null;
  newString?: string | null;
  replaceAll?: boolean | null;
}

export interface TargetSkillFiles {
  definitionFile: string;
  /** The path of every file, including `definitionFile`. */
  paths: string[];
  /** The text of the file at `resolveTargetPath`, or null if it is absent or binary. */
  text: string | null;
}

/** Returns the path that a request changes. `SKILL.md` is an alias for `definitionFile`. */
export function resolveTargetPath(
  { action, filePath }: Omit<ChangeRequest, 'name'>,
  definitionFile: string,
): string {
  const path = filePath?.replace(/^\.\//, '').normalize();
  const isFileAction = action === 'WRITE_FILE' || action === 'REMOVE_FILE';
  if (!path && isFileAction) {
    throw createMissingArgumentError(action, 'file_path', 'a path such as references/notes.md');
  }
  if (!path || path === 'SKILL.md' || path === definitionFile) return definitionFile;
  if (isFileAction || action === 'PATCH') return path;
  throw createBadInputError(
    `${action.toLowerCase()} does not accept file_path ${quotePath(path)}; use write_file, patch or remove_file`,
  );
}

/** Returns the validated change that `request` makes, or undefined for the action `DELETE`. */
export function buildFileChange(
  request: ChangeRequest,
  skill: TargetSkillFiles,
): ProposedFileChange | undefined {
  const { action, content } = request;
  const path = resolveTargetPath(request, skill.definitionFile);
  if (action === 'DELETE') return undefined;
  if (action === 'REMOVE_FILE') return validateFileChange({ path, text: null }, skill);
  if (action === 'PATCH') {
    return validateFileChange({ path, text: applyPatch(request, path, skill) }, skill);
  }
  if (typeof content !== 'string') {
    throw createMissingArgumentError(
      action,
      'content',
      path === skill.definitionFile ? 'the whole SKILL.md' : 'the file’s text',
    );
  }
  return validateFileChange({ path, text: content }, skill);
}

/** Returns `change`, or throws if the resulting skill could not be exported as a directory. */
export function validateFileChange(
  change: ProposedFileChange,
  skill: Omit<TargetSkillFiles, 'text'>,
): ProposedFileChange {
  const { path, text } = change;
  if (text === null) {
    if (path === skill.definitionFile) {
      throw createBadInputError(`${path} defines the skill; delete the skill instead`);
    }
    if (!skill.paths.includes(path)) throw createFileNotFoundError(path, skill);
    return change;
  }
  enforceFileSizeLimit(Buffer.byteLength(text), path);
  if (/[\0\p{Cs}]/u.test(text)) {
    throw createBadInputError(`${path} is not text; only text can be reviewed`);
  }
  const pathError = skill.paths.includes(path) ? undefined : validateNewPath(path, skill.paths);
  if (pathError) throw createBadInputError(`the path ${quotePath(path)} ${pathError}`);
  return change;
}

function validateNewPath(path: string, paths: string[]): string | undefined {
  const pathSet = new RelativePathSet();
  for (const existingPath of paths) pathSet.tryAdd(existingPath);
  const pathError = pathSet.tryAdd(path);
  if (pathError) return `${pathError}; use a path such as references/notes.md`;
  // A reviewer must be able to read the path, so a proposal has further restrictions.
  if (/[\\:\p{C}\p{Default_Ignorable_Code_Point}]/u.test(path)) {
    return 'is not a plain path inside the skill; use one such as references/notes.md';
  }
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    return `exceeds the limit of ${MAX_PATH_BYTES} bytes; shorten it`;
  }
  const name = getFileName(path);
  if (
    /^(skill\.md|\.node\.ya?ml)$/i.test(name) ||
    isEnvFile(name) ||
    path.split('/').some(isIgnoredSystemFile)
  ) {
    return 'has a name that is reserved; choose another';
  }
  return undefined;
}

function applyPatch(request: ChangeRequest, path: string, skill: TargetSkillFiles): string {
  const { oldString, newString, replaceAll } = request;
  if (!oldString) {
    throw createMissingArgumentError('PATCH', 'old_string', 'the exact text to replace');
  }
  if (typeof newString !== 'string') {
    throw createMissingArgumentError('PATCH', 'new_string', 'the replacement, which may be empty');
  }
  if (!skill.paths.includes(path)) throw createFileNotFoundError(path, skill);
  if (skill.text === null) {
    throw createBadInputError(`${path} is not text of up to 1 MiB; it cannot be patched`);
  }

  // `loadSkill` normalizes line endings to "\n", so a patch is converted to those of the file.
  const { text } = skill;
  const convertLineEndings = (substring: string): string =>
    text.includes('\r\n') ? substring.replace(/\r?\n/g, '\r\n') : substring;
  const searchText = text.includes(oldString) ? oldString : convertLineEndings(oldString);
  const replacement = convertLineEndings(newString);
  const firstOffset = text.indexOf(searchText);
  if (firstOffset === -1) {
    throw createBadInputError(
      `old_string does not occur in ${path}; copy it exactly, including whitespace`,
    );
  }
  const parts = text.split(searchText);
  if (!replaceAll && text.includes(searchText, firstOffset + 1)) {
    const matchCount = Math.max(2, parts.length - 1);
    const cause = `old_string occurs ${matchCount} times in ${path} (${formatMatchLines(text, searchText)})`;
    throw createBadInputError(`${cause}; include more of the text around it, or set replace_all`);
  }
  enforceFileSizeLimit(
    text.length + (parts.length - 1) * (replacement.length - searchText.length),
    path,
  );
  return parts.join(replacement);
}

function formatMatchLines(text: string, substring: string): string {
  const lineNumbers: number[] = [];
  let offset = text.indexOf(substring);
  for (
    ;
    offset !== -1 && lineNumbers.length < MAX_REPORTED_MATCH_LINES;
    offset = text.indexOf(substring, offset + 1)
  ) {
    lineNumbers.push(text.slice(0, offset).split('\n').length);
  }
  return `lines ${lineNumbers.join(', ')}${offset === -1 ? '' : ', …'}`;
}

function enforceFileSizeLimit(size: number, path: string): void {
  if (size <= MAX_TEXT_BYTES) return;
  const cause = `${path} would exceed the limit of 1 MiB for a proposed file`;
  throw new ApplicationError('LIMIT_EXCEEDED', `${cause}; split it into smaller files`);
}

function createFileNotFoundError(
  path: string,
  { paths }: Pick<TargetSkillFiles, 'paths'>,
): ApplicationError {
  const cause = `the skill has no file ${quotePath(path)}`;
  return new ApplicationError('NOT_FOUND', `${cause}; it has ${paths.slice(0, 20).join(', ')}`);
}

function createMissingArgumentError(
  action: ProposalAction,
  argument: string,
  hint: string,
): ApplicationError {
  return createBadInputError(`${action.toLowerCase()} requires ${argument}; pass ${hint}`);
}

function quotePath(path: string): string {
  return JSON.stringify(path.slice(0, 80));
}

function createBadInputError(message: string): ApplicationError {
  return new ApplicationError('BAD_INPUT', message);
}
