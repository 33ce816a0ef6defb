import { ApplicationError } from '../common/errors.ts';

/** Reads JSON lines and fixed-length byte ranges from a stream, without reading ahead. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #unreadBytes: Uint8Array = new Uint8Array();

  constructor(stream: AsyncIterable<Uint8Array>) {
    this.#chunks = stream[Symbol.asyncIterator]();
  }

  /** Reads exactly `length` bytes, and throws if the stream ends first. */
  async readBytes(length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(length);
    for (let offset = 0; offset < length;) {
      if (!(await this.#fillBuffer())) throw createTruncatedStreamError();
      const part = this.#consumeBytes(length - offset);
      bytes.set(part, offset);
      offset += part.length;
    }
    return bytes;
  }

  /** Parses the bytes up to the next newline or the end of the stream, at most `maxMib` MiB. */
  async readJsonLine(maxMib: number): Promise<unknown> {
    const parts: Uint8Array[] = [];
    for (let length = 0, newlineIndex = -1; newlineIndex === -1 && (await this.#fillBuffer());) {
      newlineIndex = this.#unreadBytes.indexOf(0x0a);
      const part = this.#consumeBytes(
        newlineIndex === -1 ? this.#unreadBytes.length : newlineIndex + 1,
      );
      parts.push(part);
      length += part.length;
      if (length > maxMib * 2 ** 20) {
        const cause = `a list of files or a record is over the limit of ${maxMib} MiB`;
        throw new ApplicationError('LIMIT_EXCEEDED', `${cause}; import one directory at a time`);
      }
    }
    if (parts.length === 0) throw createTruncatedStreamError();
    try {
      return JSON.parse(Buffer.concat(parts).toString());
    } catch (cause) {
      const message = 'the transfer contains a line that is not valid JSON; run the command again';
      throw new ApplicationError('BAD_INPUT', message, { cause });
    }
  }

  async #fillBuffer(): Promise<boolean> {
    while (this.#unreadBytes.length === 0) {
      const next = await this.#chunks.next().catch((cause: unknown) => {
        throw createTruncatedStreamError(cause);
      });
      if (next.done) return false;
      this.#unreadBytes = next.value;
    }
    return true;
  }

  #consumeBytes(maxLength: number): Uint8Array {
    const part = this.#unreadBytes.subarray(0, maxLength);
    this.#unreadBytes = this.#unreadBytes.subarray(part.length);
    return part;
  }
}

function createTruncatedStreamError(cause?: unknown): ApplicationError {
  return new ApplicationError('BAD_INPUT', 'the transfer ended early; run the command again', {
    cause,
  });
}
