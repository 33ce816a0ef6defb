import DataLoader from 'dataloader';
import { LRUCache } from 'lru-cache';
import { buildStorageKey } from '../model/address.ts';
import { getVersionId, type StoredNode, type StoredVersion } from '../model/node.ts';
import { type CompressedBlob, decompressBlob } from './blobs.ts';
import type { QueryRunner } from './database.ts';
import { loadUnfilteredStatement } from './statement.ts';

const READ_VERSIONS = loadUnfilteredStatement<{
  key: string;
  record: string;
  body: CompressedBlob;
}>('versions/read-versions');
const READ_BLOBS = loadUnfilteredStatement<{ key: string; data: CompressedBlob }>(
  'versions/read-blobs',
);

const MAX_VERSION_CACHE_BYTES = 96 * 2 ** 20;
const MAX_BLOB_CACHE_BYTES = 32 * 2 ** 20;

/** Unfiltered versions and blobs. Both are immutable, so their caches need no invalidation. */
export class ContentStore {
  readonly #runner: QueryRunner;
  readonly #versionCache = new LRUCache<string, StoredVersion>({
    maxSize: MAX_VERSION_CACHE_BYTES,
    sizeCalculation: ({ body, files }) => 1_500 + body.length * 2 + files.length * 250,
  });
  readonly #blobCache = new LRUCache<string, Buffer>({
    maxSize: MAX_BLOB_CACHE_BYTES,
    maxEntrySize: 2 ** 20,
    sizeCalculation: (bytes) => bytes.buffer.byteLength + 200,
  });
  readonly #inFlightBlobReads = new Map<string, Promise<Buffer | undefined>>();
  readonly #versionLoader = new DataLoader<string, StoredVersion | undefined>(
    (keys) => this.#readVersions(keys),
    { cache: false, batchScheduleFn: setImmediate, maxBatchSize: 500 },
  );

  constructor(runner: QueryRunner) {
    this.#runner = runner;
  }

  /** Loads and caches a version. Misses in one event loop iteration share a statement. */
  async loadVersion(
    tenant: string,
    node: StoredNode,
    versionNumber = node.version,
  ): Promise<StoredVersion | undefined> {
    const key = buildStorageKey(tenant, getVersionId(node, versionNumber));
    const cached = this.#versionCache.get(key);
    if (cached) return cached;
    const version = await this.#versionLoader.load(key);
    this.#versionCache.set(key, version);
    return version;
  }

  /** Loads the current version of each of `nodes`. It does not fill the cache, so it suits scans. */
  loadVersions(
    tenant: string,
    nodes: readonly StoredNode[],
  ): Promise<(StoredVersion | undefined)[]> {
    return this.#readVersions(nodes.map((node) => buildStorageKey(tenant, getVersionId(node))));
  }

  async #readVersions(keys: readonly string[]): Promise<(StoredVersion | undefined)[]> {
    const cached = keys.map((key) => this.#versionCache.peek(key));
    const missingKeys = [...new Set(keys.filter((_, index) => !cached[index]))];
    const rows =
      missingKeys.length > 0
        ? await this.#runner.runStatement(READ_VERSIONS, { keys: missingKeys })
        : [];
    const versionsByKey = new Map<string, StoredVersion>(
      rows.map((row) => [
        row.key,
        { ...JSON.parse(row.record), body: decompressBlob(row.body).toString() },
      ]),
    );
    return keys.map((key, index) => cached[index] ?? versionsByKey.get(key));
  }

  /** Concurrent requests for a blob share one read, and so one copy of it in memory. */
  loadBlobs(tenant: string, hashes: string[]): Promise<(Buffer | undefined)[]> {
    const keys = hashes.map((hash) => buildStorageKey(tenant, hash));
    const cached = keys.map((key) => this.#blobCache.get(key) ?? this.#inFlightBlobReads.get(key));
    const missingKeys = [...new Set(keys.filter((_, index) => !cached[index]))];
    const pendingRead = this.#readBlobs(missingKeys).finally(() => {
      for (const key of missingKeys) this.#inFlightBlobReads.delete(key);
    });
    for (const key of missingKeys) {
      this.#inFlightBlobReads.set(
        key,
        pendingRead.then((blobsByKey) => blobsByKey.get(key)),
      );
    }
    return Promise.all(keys.map((key, index) => cached[index] ?? this.#inFlightBlobReads.get(key)));
  }

  async #readBlobs(keys: string[]): Promise<Map<string, Buffer>> {
    const rows = keys.length > 0 ? await this.#runner.runStatement(READ_BLOBS, { keys }) : [];
    const blobsByKey = new Map(rows.map(({ key, data }) => [key, decompressBlob(data)]));
    for (const [key, bytes] of blobsByKey) this.#blobCache.set(key, bytes);
    return blobsByKey;
  }
}
