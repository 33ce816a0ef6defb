import { promisify } from 'node:util';
import { deflateRaw, deflateRawSync, inflateRawSync } from 'node:zlib';
import { buildStorageKey } from '../model/address.ts';
import { computeSha256 } from '../platform/hash.ts';
import type { QueryRunner } from './database.ts';
import { loadStatement } from './statement.ts';

const STORE_BLOBS = loadStatement('versions/store-blobs');

const DEFLATE_OPTIONS = { level: 1 };
const MAX_BYTE_ARRAY_LENGTH = 8 * 1024;
const MIN_ASYNC_COMPRESSION_BYTES = 256 * 1024;

/** Deflated bytes. Neo4j's read and write time is proportional to the stored size. */
export type CompressedBlob = Int8Array | string;

export function compressBlob(bytes: Uint8Array | string): CompressedBlob {
  return encodeCompressedBytes(deflateRawSync(bytes, DEFLATE_OPTIONS));
}

export function decompressBlob(blob: CompressedBlob): Buffer {
  return inflateRawSync(typeof blob === 'string' ? Buffer.from(blob, 'base64') : blob);
}

/** The driver decodes a byte array in quadratic time, so a large blob is stored as base64. */
function encodeCompressedBytes(compressed: Buffer): CompressedBlob {
  if (compressed.length > MAX_BYTE_ARRAY_LENGTH) return compressed.toString('base64');
  return new Int8Array(compressed.buffer, compressed.byteOffset, compressed.length);
}

/** Like `compressBlob`, but compresses a large file off the event loop. */
async function compressBlobAsync(bytes: Uint8Array): Promise<CompressedBlob> {
  if (bytes.length < MIN_ASYNC_COMPRESSION_BYTES) return compressBlob(bytes);
  return encodeCompressedBytes(await promisify(deflateRaw)(bytes, DEFLATE_OPTIONS));
}

/**
 * Stores each of `contents` once per tenant, under its hash. It does not need the tenant's lock.
 */
export async function storeBlobs(
  runner: QueryRunner,
  tenant: string,
  contents: Uint8Array[],
): Promise<void> {
  if (contents.length === 0) return;
  const blobs = await Promise.all(
    contents.map(async (bytes) => ({
      key: buildStorageKey(tenant, computeSha256(bytes)),
      data: await compressBlobAsync(bytes),
    })),
  );
  // A consistent lock order prevents deadlocks between concurrent uploads.
  blobs.sort((a, b) => (a.key < b.key ? -1 : 1));
  await runner.runStatement(STORE_BLOBS, { blobs });
}
