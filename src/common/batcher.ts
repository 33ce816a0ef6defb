/**
 * Returns a function that collects the items that arrive while `task` is in flight, and passes them
 * to the next call of `task`. A caller never joins the call in flight, whose result could predate
 * it. An idle batcher adds no delay, and a busy one makes few round trips.
 */
export function createBatcher<Item, Result>(
  task: (items: Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  let previousCall: Promise<unknown> = Promise.resolve();
  let pendingBatch: { items: Item[]; result: Promise<Result> } | undefined;
  return (item) => {
    if (!pendingBatch) {
      const items: Item[] = [];
      const result = previousCall.then(() => {
        pendingBatch = undefined;
        return task(items);
      });
      previousCall = result.catch(() => {});
      pendingBatch = { items, result };
    }
    pendingBatch.items.push(item);
    return pendingBatch.result;
  };
}

/** As `createBatcher`, for a task without arguments. */
export function coalesceCalls(task: () => Promise<void>): () => Promise<void> {
  return createBatcher<void, void>(task);
}
