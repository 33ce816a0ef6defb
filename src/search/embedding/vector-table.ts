import {
  computeDotProduct,
  computeHammingDistance,
  computeNorm,
  packSignBits,
} from './vector-math.ts';

/** The row index of a text that has no vector. */
export const NO_ROW = -1;

/** The exact cosine is computed for at least this many rows, selected by Hamming distance. */
const MIN_RERANK_CANDIDATES = 256;

/**
 * Stores vectors contiguously, by key. Neo4j's vector index cannot filter and may return fewer
 * results than requested, whereas a search here covers exactly the rows that its caller passes.
 */
export class VectorTable {
  readonly #dimensionCount: number;
  readonly #rowsByKey = new Map<string, number>();
  readonly #norms: number[] = [];
  readonly #signWordCount: number;
  #values = new Int8Array();
  #signs = new Int32Array();

  constructor(dimensionCount: number) {
    this.#dimensionCount = dimensionCount;
    this.#signWordCount = Math.ceil(dimensionCount / 32);
  }

  get size(): number {
    return this.#rowsByKey.size;
  }

  getRowIndex(key: string): number {
    return this.#rowsByKey.get(key) ?? NO_ROW;
  }

  getVector(key: string): Int8Array | undefined {
    const row = this.#rowsByKey.get(key);
    return row === undefined
      ? undefined
      : this.#values.slice(row * this.#dimensionCount, (row + 1) * this.#dimensionCount);
  }

  addVector(key: string, vector: Int8Array): void {
    if (this.#rowsByKey.has(key)) return;
    const row = this.#rowsByKey.size;
    if (row * this.#dimensionCount === this.#values.length) {
      this.#growCapacity(Math.ceil(row * 1.5) + 16);
    }
    this.#values.set(vector, row * this.#dimensionCount);
    this.#signs.set(packSignBits(vector), row * this.#signWordCount);
    this.#norms.push(computeNorm(vector));
    this.#rowsByKey.set(key, row);
  }

  /** Returns a function that computes the cosine of a row with `query`. */
  createCosineScorer(query: Int8Array): (row: number) => number {
    const norm = computeNorm(query);
    return (row) =>
      computeDotProduct(query, this.#values, row * this.#dimensionCount) /
      (norm * (this.#norms[row] ?? 1));
  }

  /** Returns the indexes in `rows` of the `count` vectors most similar to `query`, best first. */
  findNearestNeighbors(query: Int8Array, rows: Int32Array, count: number): number[] {
    const computeRowCosine = this.createCosineScorer(query);
    return this.#findApproximateNeighbors(query, rows, Math.max(10 * count, MIN_RERANK_CANDIDATES))
      .map((index) => ({ index, cosine: computeRowCosine(rows[index] ?? 0) }))
      .sort((a, b) => b.cosine - a.cosine)
      .slice(0, count)
      .map(({ index }) => index);
  }

  /** Selects at least `count` indexes by Hamming distance, using a histogram instead of a sort. */
  #findApproximateNeighbors(query: Int8Array, rows: Int32Array, count: number): number[] {
    const signs = packSignBits(query);
    const distances = new Uint16Array(rows.length).fill(this.#dimensionCount + 1);
    const histogram = new Uint32Array(this.#dimensionCount + 1);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] ?? NO_ROW;
      if (row === NO_ROW) continue;
      const distance = computeHammingDistance(signs, this.#signs, row * this.#signWordCount);
      distances[index] = distance;
      histogram[distance] = (histogram[distance] ?? 0) + 1;
    }

    let distanceLimit = 0;
    for (let total = 0; total < count && distanceLimit <= this.#dimensionCount; distanceLimit++) {
      total += histogram[distanceLimit] ?? 0;
    }
    const indexes: number[] = [];
    for (let index = 0; index < rows.length; index++) {
      if ((distances[index] ?? distanceLimit) < distanceLimit) indexes.push(index);
    }
    return indexes;
  }

  #growCapacity(capacity: number): void {
    const values = new Int8Array(capacity * this.#dimensionCount);
    const signs = new Int32Array(capacity * this.#signWordCount);
    values.set(this.#values);
    signs.set(this.#signs);
    this.#values = values;
    this.#signs = signs;
  }
}
