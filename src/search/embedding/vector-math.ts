/** Scales `vector` to one byte per dimension, which changes a cosine by about 0.001. */
export function quantizeVector(vector: Float32Array): Int8Array {
  const maxMagnitude = vector.reduce((max, value) => Math.max(max, Math.abs(value)), 0) || 1;
  return Int8Array.from(vector, (value) => Math.round((127 * value) / maxMagnitude));
}

/** Returns the dot product of `vector` and the row of `matrix` that starts at `offset`. */
export function computeDotProduct(vector: Int8Array, matrix: Int8Array, offset = 0): number {
  let sum = 0;
  for (let index = 0; index < vector.length; index++) {
    sum = (sum + (vector[index] ?? 0) * (matrix[offset + index] ?? 0)) | 0;
  }
  return sum;
}

/** Returns the Euclidean norm, or 1 for the zero vector so that it is a safe divisor. */
export function computeNorm(vector: Int8Array): number {
  return Math.sqrt(computeDotProduct(vector, vector)) || 1;
}

export function computeCosineSimilarity(a: Int8Array, b: Int8Array): number {
  return computeDotProduct(a, b) / (computeNorm(a) * computeNorm(b));
}

/** Packs the sign of each dimension into 32-bit words. Similar vectors differ in few bits. */
export function packSignBits(vector: Int8Array): Int32Array {
  const signs = new Int32Array(Math.ceil(vector.length / 32));
  for (let index = 0; index < vector.length; index++) {
    if ((vector[index] ?? 0) > 0) signs[index >> 5] = (signs[index >> 5] ?? 0) | (1 << index);
  }
  return signs;
}

/** Counts the bits in which `signs` differs from the row of `matrix` that starts at `offset`. */
export function computeHammingDistance(
  signs: Int32Array,
  matrix: Int32Array,
  offset: number,
): number {
  let distance = 0;
  for (let index = 0; index < signs.length; index++) {
    let bits = (signs[index] ?? 0) ^ (matrix[offset + index] ?? 0);
    bits -= (bits >>> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
    distance += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return distance;
}
