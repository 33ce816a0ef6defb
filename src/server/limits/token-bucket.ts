/** Contains up to `capacity` tokens, starts full, and regains `refillPerSecond` tokens each second. */
export class TokenBucket {
  readonly #capacity: number;
  readonly #refillPerSecond: number;
  #tokenCount: number;
  #updatedAt: number;

  constructor(capacity: number, refillPerSecond: number, nowMs: number) {
    this.#capacity = capacity;
    this.#refillPerSecond = refillPerSecond;
    this.#tokenCount = capacity;
    this.#updatedAt = nowMs;
  }

  /** Removes one token. Returns false if the bucket has none. */
  takeToken(nowMs: number): boolean {
    const refill = ((nowMs - this.#updatedAt) * this.#refillPerSecond) / 1000;
    this.#tokenCount = Math.min(this.#capacity, this.#tokenCount + refill);
    this.#updatedAt = nowMs;
    if (this.#tokenCount < 1) return false;
    this.#tokenCount--;
    return true;
  }

  /** Undoes one `takeToken`. */
  refundToken(): void {
    this.#tokenCount++;
  }
}
