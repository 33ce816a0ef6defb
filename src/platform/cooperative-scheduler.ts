import { setImmediate } from 'node:timers/promises';

const TIME_SLICE_MS = 1;

let lastWaiter: Promise<void> = Promise.resolve();

/**
 * Resolves in a later iteration of the event loop. Waiters resume in order, one per iteration, so
 * I/O waits for one time slice however many computations are in flight.
 */
export function yieldToEventLoop(): Promise<void> {
  lastWaiter = lastWaiter.then(() => setImmediate());
  return lastWaiter;
}

/** Divides a long computation into time slices, and aborts it when `signal` is aborted. */
export class CooperativeScheduler {
  readonly #signal: AbortSignal | undefined;
  #lastYieldTimeMs = performance.now();

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  /** Calls `visit` for each item, and yields to the event loop every `TIME_SLICE_MS`. */
  async forEach<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
    for (const item of items) {
      visit(item);
      if (performance.now() - this.#lastYieldTimeMs >= TIME_SLICE_MS) await this.yieldToEventLoop();
    }
  }

  async yieldToEventLoop(): Promise<void> {
    await yieldToEventLoop();
    this.#signal?.throwIfAborted();
    this.#lastYieldTimeMs = performance.now();
  }
}
