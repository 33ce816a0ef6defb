import type { Diagnostic } from '../formats/diagnostic.ts';
import type { StoredNode, StoredVersion } from './node.ts';

/** One directory of an upload, with either its skill or the reason why it is invalid. */
export interface AttachedDirectory {
  folder: string;
  node?: StoredNode;
  error?: string;
}

export interface RunUpload {
  directories: AttachedDirectory[];
  versions: { node: StoredNode; version: StoredVersion; contents: Buffer[] }[];
  diagnostics: Diagnostic[];
}
