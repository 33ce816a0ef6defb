import DataLoader from 'dataloader';
import type { Caller } from '../../access/caller.ts';
import type { Application } from '../application.ts';

/** Returns one value for each of `keys`, in the same order. */
export type BatchLoadFunction<Key, Value> = (
  caller: Caller,
  keys: readonly Key[],
) => Promise<Value[]>;

/** The context that the resolvers of one request share. */
export interface ResolverContext {
  app: Application;
  caller: Caller;
  /** Loads `key`. Concurrent loads, such as those of a list, share one call of `operation`. */
  loadBatched<Key, Value>(operation: BatchLoadFunction<Key, Value>, key: Key): Promise<Value>;
}

export function createResolverContext(app: Application, caller: Caller): ResolverContext {
  let loaders: Map<unknown, unknown> | undefined;
  function loadBatched<Key, Value>(operation: BatchLoadFunction<Key, Value>, key: Key) {
    loaders ??= new Map();
    const loader = loaders.getOrInsertComputed(
      operation,
      // Results are not cached, because a later mutation in the same request may change them.
      () => new DataLoader<Key, Value>((keys) => operation(caller, keys), { cache: false }),
    ) as DataLoader<Key, Value>;
    return loader.load(key);
  }
  return { app, caller, loadBatched };
}
