/** Maps each distinct element of `values` to its count, in order of first occurrence. */
export function countOccurrences<Value>(values: Iterable<Value>): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}
