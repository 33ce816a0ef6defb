import { hash } from 'node:crypto';
import { expect, it } from 'vitest';
import { computeCosineSimilarity } from '../../src/search/embedding/vector-math.ts';
import { NO_ROW, VectorTable } from '../../src/search/embedding/vector-table.ts';

const DIMENSION_COUNT = 100;
const HASH_OPTIONS = { outputEncoding: 'buffer', outputLength: DIMENSION_COUNT } as const;
// The search is approximate, so the vectors must not depend on the version of a random generator.
const vectors = Array.from(
  { length: 3000 },
  (_, row) => new Int8Array(hash('shake128', `${row}`, HASH_OPTIONS)),
);
const table = new VectorTable(DIMENSION_COUNT);
for (const [row, vector] of vectors.entries()) table.addVector(`key${row}`, vector);

it('returns the same neighbors as an exhaustive comparison', () => {
  const rows = Int32Array.from(vectors.keys());
  for (const query of vectors.slice(0, 10)) {
    const cosines = vectors.map((vector) => computeCosineSimilarity(query, vector));
    const expectedRows = [...rows].sort((a, b) => cosines[b] - cosines[a]);
    expect(table.findNearestNeighbors(query, rows, 3)).toEqual(expectedRows.slice(0, 3));
  }
});

it('searches only the given rows', () => {
  const indexes = table.findNearestNeighbors(vectors[0], Int32Array.of(7, NO_ROW, 2999), 10);
  expect(indexes.toSorted()).toEqual([0, 2]);
});
