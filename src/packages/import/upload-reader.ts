import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import { joinPath } from '../../common/relative-path.ts';
import type { ByteReader } from '../../formats/byte-reader.ts';
import { buildCodexPolicyMarker, isCodexMetadataPath } from '../../formats/codex-metadata.ts';
import { getDefinitionFilePath } from '../../formats/import/item.ts';
import type { HashedItem, ImportUpload } from '../../formats/import/protocol.ts';
import type { FileRef } from '../../model/node.ts';
import { computeSha256 } from '../../platform/hash.ts';
import type { ImportItemState } from './diff-sources.ts';

const MAX_BUFFERED_BYTES = 4 * 2 ** 20;
const MAX_BUFFERED_FILES = 2000;

/** Reads the files of an upload in order, verifies their hashes, and stores or discards them. */
export class UploadReader {
  readonly #caller: Caller;
  readonly #reader: ByteReader;
  readonly #uploadedFiles = new Set<FileRef>();
  #bufferedBlobs: Uint8Array[] = [];
  #bufferedBytes = 0;

  constructor(caller: Caller, reader: ByteReader, { sources, sentFiles }: ImportUpload) {
    this.#caller = caller;
    this.#reader = reader;
    for (const [sourceIndex, itemIndex, fileIndex] of sentFiles) {
      const file = sources[sourceIndex]?.items[itemIndex]?.files[fileIndex];
      if (!file) {
        const cause = `the upload includes sources[${sourceIndex}].items[${itemIndex}].files[${fileIndex}], which is not listed`;
        throw new ApplicationError('BAD_INPUT', `${cause}; add it to the list of files`);
      }
      this.#uploadedFiles.add(file);
    }
  }

  /** Whether each file of `item` is in the upload, or is stored and readable by the caller. */
  hasAllFiles({ item, storedFileHashes }: ImportItemState): boolean {
    return item.files.every(
      (file) => this.#uploadedFiles.has(file) || storedFileHashes?.has(file.sha256),
    );
  }

  /** Reads the definition file of `item`, if uploaded. `readRemainingFiles` must be called next. */
  async readDefinitionFile({
    item,
    validationError,
  }: ImportItemState): Promise<Buffer | undefined> {
    if (validationError && item.files.some((file) => this.#uploadedFiles.has(file))) {
      const message = `${getDefinitionFilePath(item)}: ${validationError}`;
      throw new ApplicationError('LIMIT_EXCEEDED', message);
    }
    const [file] = item.files;
    return file && this.#uploadedFiles.has(file) ? this.#readVerifiedFile(item, file) : undefined;
  }

  /**
   * Reads the other files of `item`, and stores all of its files if `definitionBytes` is passed.
   * A manual-only `agents/openai.yaml` is marked in `item.files`, which the item's draft shares.
   */
  async readRemainingFiles(
    { item, existingNode }: ImportItemState,
    definitionBytes?: Buffer,
  ): Promise<void> {
    if (definitionBytes) await this.#bufferBlob(definitionBytes);
    for (const file of item.files.slice(1)) {
      if (!this.#uploadedFiles.has(file)) continue;
      const bytes = await this.#readVerifiedFile(item, file);
      Object.assign(file, buildCodexPolicyMarker(file.path, bytes));
      if (definitionBytes) await this.#bufferBlob(bytes);
    }
    if (!definitionBytes || !existingNode) return;
    for (const file of item.files) {
      if (this.#uploadedFiles.has(file) || !isCodexMetadataPath(file.path)) continue;
      const version = await this.#caller.loadVersion(existingNode, existingNode.version);
      const storedFile = version?.files.find(({ sha256 }) => sha256 === file.sha256);
      const [bytes] = storedFile ? await this.#caller.loadBlobs([storedFile]) : [];
      if (!bytes) {
        const cause = `${joinPath(item.directory, file.path)} was not uploaded and is no longer stored`;
        throw new ApplicationError('CONFLICT', `${cause}; run the command again`);
      }
      Object.assign(file, buildCodexPolicyMarker(file.path, bytes));
    }
  }

  async flushBlobs(): Promise<void> {
    const blobs = this.#bufferedBlobs;
    this.discardBlobs();
    await this.#caller.storeBlobs(blobs);
  }

  discardBlobs(): void {
    this.#bufferedBlobs = [];
    this.#bufferedBytes = 0;
  }

  async #bufferBlob(bytes: Buffer): Promise<void> {
    this.#bufferedBlobs.push(bytes);
    this.#bufferedBytes += bytes.length;
    const isFull =
      this.#bufferedBytes >= MAX_BUFFERED_BYTES || this.#bufferedBlobs.length >= MAX_BUFFERED_FILES;
    if (isFull) await this.flushBlobs();
  }

  async #readVerifiedFile(item: HashedItem, file: FileRef): Promise<Buffer> {
    const bytes = await this.#reader.readBytes(file.size);
    if (computeSha256(bytes) === file.sha256) return bytes;
    const cause = `${joinPath(item.directory, file.path)} changed while it was being imported`;
    throw new ApplicationError('BAD_INPUT', `${cause}; run the command again`);
  }
}
