import { type Finding, scanFile } from '../analysis/findings.ts';
import { ApplicationError } from '../common/errors.ts';
import { lintSkill } from '../formats/lint-skill.ts';
import { coerceString } from '../formats/properties.ts';
import { type Address, parseLocation } from '../model/address.ts';
import { buildDraft } from '../model/build-draft.ts';
import { createFileRef, type NodeDraft } from '../model/draft.ts';
import { SKILL, type StoredVersion } from '../model/node.ts';
import type { ProposalContent, ProposedFileChange } from './proposal.ts';

export const DEFAULT_DEFINITION_FILE = 'SKILL.md';
const MAX_CHANGED_FILES = 20;

export type ProposedChanges = Pick<ProposalContent, 'entry' | 'files'>;

export interface ProposalDraft {
  draft: NodeDraft;
  /** The contents of the new files, which are stored only when the proposal is approved. */
  blobs: Buffer[];
}

/** Applies `changes` to `base`. Submission and approval both use it, so their results agree. */
export function buildProposalDraft(
  address: Address,
  changes: ProposedChanges,
  base?: StoredVersion,
): ProposalDraft {
  const rebuiltDefinition =
    base && changes.entry === undefined
      ? undefined
      : buildDraft(address, SKILL, { content: changes.entry ?? '' }, base);
  const definition = rebuiltDefinition?.draft ?? base;
  if (!definition) throw new Error('a proposal draft requires changes.entry or base');

  const files = new Map(definition.files.map((file) => [file.path, file]));
  const blobs = rebuiltDefinition ? [rebuiltDefinition.definitionBytes] : [];
  for (const { path, text } of changes.files) {
    if (text === null) files.delete(path);
    else {
      const bytes = Buffer.from(text);
      blobs.push(bytes);
      files.set(path, createFileRef(path, bytes, files.get(path)?.executable));
    }
  }
  const { properties, body, entry } = definition;
  const content = { properties, body, entry, files: [...files.values()] };
  return { draft: { ...parseLocation(address), nodeType: SKILL, ...content }, blobs };
}

/** Adds `change` to `changes`. Removing a file that is not in `base` cancels its addition. */
export function mergeFileChange(
  changes: ProposedChanges,
  change: ProposedFileChange,
  base?: StoredVersion,
): ProposedChanges {
  if (change.path === (base?.entry ?? DEFAULT_DEFINITION_FILE)) {
    return { ...changes, entry: change.text ?? '' };
  }
  const otherFiles = changes.files.filter(({ path }) => path !== change.path);
  const isInBase = base?.files.some(({ path }) => path === change.path);
  const files = change.text === null && !isInBase ? otherFiles : [...otherFiles, change];
  if (files.length <= MAX_CHANGED_FILES) return { ...changes, files };
  const cause = `a proposal may change up to ${MAX_CHANGED_FILES} files`;
  throw new ApplicationError(
    'LIMIT_EXCEEDED',
    `${cause}; propose the rest once this one is approved`,
  );
}

/** Returns the file paths of `base` after the changes are applied. */
export function listResultingPaths({ files }: ProposedChanges, base?: StoredVersion): string[] {
  const paths = new Set(base?.files.map(({ path }) => path) ?? [DEFAULT_DEFINITION_FILE]);
  for (const { path, text } of files) {
    if (text === null) paths.delete(path);
    else paths.add(path);
  }
  return [...paths];
}

/** Grants identify a skill by name, so the draft's `name` property must not differ from `name`. */
export function requireMatchingName({ properties }: NodeDraft, name: string): void {
  const declaredName = coerceString(properties.name);
  if (declaredName === undefined || declaredName === name) return;
  const cause = `the SKILL.md names the skill "${declaredName}", not "${name}"`;
  throw new ApplicationError('BAD_INPUT', `${cause}; use the same name in both`);
}

/** Returns the scanner and lint findings for the changed files. */
export function scanProposedChanges(
  { entry, files }: ProposedChanges,
  draft: NodeDraft,
  name: string,
): Finding[] {
  const fileFindings = files.flatMap(({ path, text }) => scanFile(path, text ?? ''));
  if (entry === undefined) return fileFindings;
  const diagnostics = /\.md$/i.test(draft.entry)
    ? lintSkill(Buffer.from(entry), draft.entry, name)
    : [];
  return [
    ...scanFile(draft.entry, entry),
    ...fileFindings,
    ...diagnostics.map(
      ({ file, line, message }): Finding => ({ kind: 'FORMAT', file, line, message }),
    ),
  ];
}
