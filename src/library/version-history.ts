import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { validatePageSize } from '../common/page.ts';
import { renderSkill } from '../formats/render-skill.ts';
import type { FileRef } from '../model/node.ts';
import { computePatch, createPatchDeadline } from './create-patch.ts';
import { decodeTextContent } from './files.ts';
import { findVersion, type NodeVersion, requireVersion } from './versions.ts';

const MAX_DIFF_BYTES = 2 ** 20;

export interface FileDiff {
  path: string;
  status: 'ADDED' | 'REMOVED' | 'CHANGED';
  /** A unified diff; null for a binary or very large file. */
  patch: string | null;
}

/** Returns up to `first` versions of `node` with numbers below `before`, newest first. */
export async function listVersions(
  caller: Caller,
  node: VisibleNode,
  first: number,
  before = node.version + 1,
): Promise<NodeVersion[]> {
  const newestNumber = Math.min(before - 1, node.version);
  const length = Math.max(0, Math.min(validatePageSize(first), newestNumber));
  const versions = await Promise.all(
    Array.from({ length }, (_, index) => findVersion(caller, node, newestNumber - index)),
  );
  return versions.filter((version) => version !== null);
}

/** Returns the files that differ between the versions `from` and `to` of `node`. */
export async function diffVersions(
  caller: Caller,
  node: VisibleNode,
  from: number,
  to: number,
): Promise<FileDiff[]> {
  const before = await requireVersion(caller, node, from);
  const after = await requireVersion(caller, node, to);
  const diffs: FileDiff[] = [];
  const deadline = createPatchDeadline();
  // A field mask hides the definition file, so a rendering of the visible fields is compared.
  const isMasked = Boolean(before.node.mask ?? after.node.mask);
  if (isMasked && renderSkill(before) !== renderSkill(after)) {
    diffs.push(await diffText(after.entry, renderSkill(before), renderSkill(after), deadline));
  }
  const beforeFiles = new Map(before.files.map((file) => [file.path, file]));
  const afterFiles = new Map(after.files.map((file) => [file.path, file]));
  const loadText = async (file?: FileRef): Promise<string | null | undefined> =>
    file && (Date.now() < deadline ? loadDiffableText(caller, file) : null);
  for (const path of new Set([...afterFiles.keys(), ...beforeFiles.keys()])) {
    if (isMasked && (path === before.entry || path === after.entry)) continue;
    const oldFile = beforeFiles.get(path);
    const newFile = afterFiles.get(path);
    if (oldFile?.sha256 === newFile?.sha256 && oldFile?.executable === newFile?.executable)
      continue;
    diffs.push(await diffText(path, await loadText(oldFile), await loadText(newFile), deadline));
  }
  return diffs;
}

/**
 * Compares two texts of a file, where undefined means absent and null means binary. The patch is
 * null if it is not complete at `deadline`, in milliseconds since the epoch.
 */
export async function diffText(
  path: string,
  before: string | null | undefined,
  after: string | null | undefined,
  deadline: number,
): Promise<FileDiff> {
  const status = before === undefined ? 'ADDED' : after === undefined ? 'REMOVED' : 'CHANGED';
  if (before === null || after === null) return { path, status, patch: null };
  return { path, status, patch: await computePatch(path, before ?? '', after ?? '', deadline) };
}

async function loadDiffableText(caller: Caller, file: FileRef): Promise<string | null> {
  const [bytes] = file.size <= MAX_DIFF_BYTES ? await caller.loadBlobs([file]) : [];
  return bytes ? decodeTextContent(bytes) : null;
}
