import type { Diagnostic } from '../formats/diagnostic.ts';

/** A file of a source. Its bytes are read on demand, so a source is never entirely in memory. */
export interface SourceFile {
  /** Relative to the source, with `/` between segments. */
  path: string;
  size: number;
  executable: boolean;
  /** Rejects if the file does not have `size` bytes, without reading the excess. */
  read(): Promise<Uint8Array>;
}

/** A tree of files to import: a directory, an archive, a commit, or an upload from the console. */
export interface ImportSource {
  /** Recorded in each version. Replacing a version that has another source id is a conflict. */
  id: string;
  /** The default destination is `/library/<name>`. */
  name: string;
  commit?: string;
  files: SourceFile[];
  /** Reports the entries that were skipped while listing `files`. */
  diagnostics: Diagnostic[];
}

/** A source that owns a file handle or a temporary directory until it is closed. */
export interface ClosableSource extends ImportSource {
  close(): Promise<void>;
}
