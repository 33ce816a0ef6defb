import { IncomingMessage } from 'node:http';
import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import { BodyBudget, type Reservation } from './body-budget.ts';
import type { BodyLimits } from './body-limits.ts';

/** The limits on bodies, with the budgets that all requests to one server share. */
export class BodyLimiter {
  readonly limits: BodyLimits;
  readonly standardBudget: BodyBudget;
  readonly bulkBudget: BodyBudget;

  constructor(limits: BodyLimits) {
    this.limits = limits;
    this.standardBudget = new BodyBudget(limits.standardBudget);
    this.bulkBudget = new BodyBudget(limits.bulkBudget);
  }
}

/**
 * A request whose body is read within the server's memory budget and time limits. While a request
 * waits for the budget it reads nothing, so TCP flow control pauses the sender.
 */
export class LimitedRequest extends IncomingMessage {
  /** Set by `HttpServer` before a route receives the request. */
  limiter!: BodyLimiter;
  /** Set on authentication. The body is charged to this caller. */
  caller: Caller | undefined;
  /** The limit error that ended the read. A consumer may have wrapped it in a less specific one. */
  limitFailure: { error: unknown; status?: number } | undefined;
  #reservation: Reservation | undefined;
  #receivedBytes = 0;
  /** How far the sender is behind the minimum rate. Only time spent waiting for it counts. */
  #lagMs = 0;

  /** The value of Content-Length; 0 for a chunked body. */
  get declaredBytes(): number {
    return Number(this.headers['content-length'] ?? 0);
  }

  /** Whether the body needed a reservation, for which the request may have waited. */
  get hasReservation(): boolean {
    return this.#reservation !== undefined;
  }

  /**
   * Returns the complete body. Throws LIMIT_EXCEEDED as soon as it is known to exceed `maxBytes`.
   */
  async readBody(maxBytes: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for (;;) {
      const chunk = await this.#readChunk(maxBytes);
      if (chunk) chunks.push(chunk);
      if (!chunk || this.#receivedBytes === this.declaredBytes) break;
    }
    // Lets the stream emit 'end'.
    this.resume();
    return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  }

  /** Yields the chunks of the body. Ending the iteration early does not destroy the request. */
  override async *iterator(_options?: { destroyOnReturn?: boolean }): AsyncGenerator<Buffer> {
    for (;;) {
      const chunk = await this.#readChunk(Number.POSITIVE_INFINITY);
      if (!chunk) return;
      yield chunk;
    }
  }

  override [Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    return this.iterator();
  }

  /** Call when the route has returned, and so no longer refers to the body. */
  releaseBody(): void {
    this.#reservation?.release();
    if (this.complete || this.destroyed) return;
    // The rest of an unread body is discarded, but it may not occupy the connection for long.
    const { socket } = this;
    const destroyIfIncomplete = (): void => void (this.complete || socket.destroy());
    if (this.#receivedBytes === 0 || this.#receivedBytes !== this.declaredBytes) {
      const timer = setTimeout(destroyIfIncomplete, this.limiter.limits.idleTimeoutMs).unref();
      this.once('close', () => clearTimeout(timer));
    }
  }

  /** Returns the next chunk, or undefined at the end of the body. */
  async #readChunk(maxBytes: number): Promise<Buffer | undefined> {
    const { idleTimeoutMs, minBytesPerSecond, maxUnreservedBytes } = this.limiter.limits;
    for (;;) {
      const minBodyBytes = Math.max(this.declaredBytes, this.#receivedBytes);
      if (minBodyBytes > maxBytes) {
        const cause = `the body is over the body size limit of ${maxBytes} bytes`;
        throw new ApplicationError('LIMIT_EXCEEDED', `${cause}; split it into smaller requests`);
      }
      if (minBodyBytes > maxUnreservedBytes) await this.#reserveMemory(minBodyBytes);
      if (this.destroyed && !this.readableEnded) throw createTruncatedBodyError();

      const chunk: Buffer | null = this.read();
      if (chunk) {
        this.#receivedBytes += chunk.length;
        this.#lagMs = Math.max(0, this.#lagMs - (chunk.length * 1000) / minBytesPerSecond);
        return chunk;
      }
      if (this.complete) {
        // A chunked body has reserved the maximum, since its length was unknown until now.
        this.#reservation?.release(this.#receivedBytes);
        return undefined;
      }
      if (this.#lagMs >= idleTimeoutMs) {
        const message =
          `the request body timed out after ${this.#receivedBytes} bytes; send at least ` +
          `${minBytesPerSecond} bytes a second, and pause for less than ${idleTimeoutMs} ms`;
        this.limitFailure = { error: new ApplicationError('LIMIT_EXCEEDED', message), status: 408 };
        throw this.limitFailure.error;
      }
      await this.#waitForData(idleTimeoutMs - this.#lagMs);
    }
  }

  /**
   * Reserves at once all that the body can need from a budget. Reserving chunk by chunk would
   * deadlock as soon as incomplete bodies filled the budget.
   */
  async #reserveMemory(minBodyBytes: number): Promise<void> {
    const { standardBudget, bulkBudget } = this.limiter;
    const isBulk = minBodyBytes > standardBudget.limits.maxRequestBytes;
    const budget = isBulk ? bulkBudget : standardBudget;
    const { maxRequestBytes } = budget.limits;
    if ((this.#reservation?.byteCount ?? 0) >= Math.min(minBodyBytes, maxRequestBytes)) return;
    if (this.destroyed) throw createTruncatedBodyError();

    const byteCount = Math.min(this.declaredBytes || maxRequestBytes, maxRequestBytes);
    const disconnect = new AbortController();
    const onClose = (): void => disconnect.abort(createTruncatedBodyError());
    this.once('close', onClose);
    try {
      const reservation = await budget.reserve(this.caller, byteCount, disconnect.signal);
      this.#reservation?.release();
      this.#reservation = reservation;
    } catch (error) {
      this.limitFailure = { error };
      throw error;
    } finally {
      this.off('close', onClose);
    }
  }

  #waitForData(timeoutMs: number): Promise<void> {
    const startedAt = performance.now();
    return new Promise((resolve) => {
      const stopWaiting = (): void => {
        clearTimeout(timer);
        clearImmediate(immediate);
        this.off('readable', stopWaiting).off('close', stopWaiting);
        this.#lagMs += performance.now() - startedAt;
        resolve();
      };
      let immediate: NodeJS.Immediate | undefined;
      // After the event loop was blocked, timers run before the data that arrived meanwhile is read.
      const timer = setTimeout(() => {
        immediate = setImmediate(stopWaiting);
      }, timeoutMs);
      this.on('readable', stopWaiting).on('close', stopWaiting);
    });
  }
}

function createTruncatedBodyError(): ApplicationError {
  return new ApplicationError('BAD_INPUT', 'the body ended early; send it again');
}
