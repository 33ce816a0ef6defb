import PQueue from 'p-queue';

const REVOCATION_PRIORITY = 1;

export interface WriteOptions {
  /** The write revokes access, so it runs before the tenant's other queued writes. */
  isRevocation?: boolean;
  /**
   * Writes with the same `orderKey` run in the order of their arrival. A write that gives access
   * passes one, so that it cannot undo a revocation that was requested after it.
   */
  orderKey?: string;
}

/** Runs one tenant's writes one at a time: revocations first, and otherwise in order of arrival. */
export class WriteQueue {
  readonly #queue = new PQueue({ concurrency: 1 });
  /** The `orderKey` of each queued write that has one and is not prioritized yet, by task id. */
  readonly #orderKeysByTaskId = new Map<string, string>();
  #taskCount = 0;

  add<T>(task: () => Promise<T>, { isRevocation, orderKey }: WriteOptions): Promise<T> {
    if (isRevocation) {
      if (orderKey !== undefined) this.#prioritizeWrites(orderKey);
      return this.#queue.add(task, { priority: REVOCATION_PRIORITY });
    }
    const id = `write-${this.#taskCount++}`;
    if (orderKey !== undefined) this.#orderKeysByTaskId.set(id, orderKey);
    const runTask = (): Promise<T> => {
      this.#orderKeysByTaskId.delete(id);
      return task();
    };
    return this.#queue.add(runTask, { id });
  }

  #prioritizeWrites(orderKey: string): void {
    for (const [id, queuedKey] of this.#orderKeysByTaskId) {
      if (queuedKey !== orderKey) continue;
      this.#orderKeysByTaskId.delete(id);
      this.#queue.setPriority(id, REVOCATION_PRIORITY);
    }
  }
}
