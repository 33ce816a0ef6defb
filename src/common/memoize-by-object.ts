/** Caches the result of `compute` until its key is garbage-collected. Keys must be immutable. */
export function memoizeByObject<Key extends object, Value>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => values.getOrInsertComputed(key, compute);
}
