/**
 * A hash multimap from keys to entries in two flat arrays, which take a tenth of the memory of a
 * `Map` of lists. Keys that collide share their entries, so a caller must verify each entry.
 */
export class PostingLists {
  readonly #bucketHeads: Int32Array;
  /**
   * Flat pairs: an entry, and the link to the previous entry of its bucket. Link 0 ends a chain.
   */
  readonly #links: Int32Array;
  #size = 0;

  constructor(capacity: number) {
    this.#bucketHeads = new Int32Array(2 ** Math.ceil(Math.log2(2 * capacity + 1_024)));
    this.#links = new Int32Array(2 * capacity + 2);
  }

  addEntry(key: number, entry: number): void {
    const bucket = key & (this.#bucketHeads.length - 1);
    const link = ++this.#size;
    this.#links[2 * link] = entry;
    this.#links[2 * link + 1] = this.#bucketHeads[bucket] ?? 0;
    this.#bucketHeads[bucket] = link;
  }

  /** Adds at most `maxCount` entries of `key` to `entries`, the most recent first. */
  collectEntries(key: number, maxCount: number, entries: Set<number>): void {
    let link = this.#bucketHeads[key & (this.#bucketHeads.length - 1)] ?? 0;
    for (let count = 0; link !== 0 && count < maxCount; count++) {
      entries.add(this.#links[2 * link] ?? 0);
      link = this.#links[2 * link + 1] ?? 0;
    }
  }
}
