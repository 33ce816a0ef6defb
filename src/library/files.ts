import { isUtf8 } from 'node:buffer';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { decodeText } from '../formats/text-decoding.ts';
import type { FileRef, StoredVersion } from '../model/node.ts';

export interface FileContent extends FileRef {
  bytes: Buffer;
}

/** Returns the files of a version except its definition file. */
export function listBundledFiles({ files, entry }: StoredVersion): FileRef[] {
  return files.filter((file) => file.path !== entry);
}

/** Returns the file at `path` in a version of `node`; null if it is absent or unreadable. */
export async function readNodeFile(
  caller: Caller,
  node: VisibleNode,
  path: string,
  versionNumber?: number,
): Promise<FileContent | null> {
  const version = await caller.loadVersion(node, versionNumber);
  const normalizedPath = path.replace(/^\.\//, '').normalize();
  const file =
    version?.files.find((fileRef) => fileRef.path === path) ??
    version?.files.find((fileRef) => fileRef.path.normalize() === normalizedPath);
  const [bytes] = file ? await caller.loadBlobs([file]) : [];
  return file && bytes ? { ...file, bytes } : null;
}

/** Decodes `bytes` as UTF-8. Returns null for a binary file. */
export function decodeTextContent(bytes: Buffer): string | null {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : null;
}

/** Returns the text of each node's definition file; null if any of the node's fields is hidden. */
export async function loadDefinitionTexts(
  caller: Caller,
  nodes: readonly VisibleNode[],
): Promise<(string | null)[]> {
  const definitionFiles = (await caller.loadVersions(nodes)).map((version) =>
    version?.files.find((file) => file.path === version.entry),
  );
  const readableFiles = definitionFiles.filter((file) => file !== undefined);
  const blobs = (await caller.loadBlobs(readableFiles)).values();
  return definitionFiles.map((file) => {
    const bytes = file && blobs.next().value;
    return bytes ? decodeText(bytes) : null;
  });
}
