/**
 * Splits `items` into consecutive chunks of at most `maxWeight`. A heavier item is its own chunk.
 */
export function splitIntoChunks<Item>(
  items: readonly Item[],
  maxWeight: number,
  getWeight: (item: Item) => number = () => 1,
): Item[][] {
  const chunks: Item[][] = [];
  let chunkWeight = 0;
  for (const item of items) {
    const lastChunk = chunks.at(-1);
    chunkWeight += getWeight(item);
    if (lastChunk && chunkWeight <= maxWeight) lastChunk.push(item);
    else {
      chunks.push([item]);
      chunkWeight = getWeight(item);
    }
  }
  return chunks;
}
