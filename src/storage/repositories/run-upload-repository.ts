import { compareCodePoints } from '../../common/code-points.ts';
import { buildStorageKey } from '../../model/address.ts';
import { getVersionId } from '../../model/node.ts';
import type { AttachedDirectory, RunUpload } from '../../model/run-upload.ts';
import { computeSha256 } from '../../platform/hash.ts';
import { compressBlob } from '../blobs.ts';
import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

const STORE_UPLOAD = loadStatement('run-uploads/store-upload');
const READ_UPLOAD = loadStatement<{ record: string }>('run-uploads/read-upload');

/** Stores an upload under `key`, together with its versions and their blobs. */
export async function insertRunUpload(
  runner: QueryRunner,
  tenant: string,
  key: string,
  { directories, versions }: RunUpload,
): Promise<void> {
  const bytesByDigest = new Map(
    versions.flatMap(({ contents }) => contents).map((bytes) => [computeSha256(bytes), bytes]),
  );
  await runner.runStatement(STORE_UPLOAD, {
    key,
    record: JSON.stringify(directories),
    // Concurrent transactions lock blobs in the same order, which prevents deadlocks.
    blobs: [...bytesByDigest]
      .sort(([a], [b]) => compareCodePoints(a, b))
      .map(([digest, bytes]) => ({
        key: buildStorageKey(tenant, digest),
        data: compressBlob(bytes),
      })),
    versions: versions.map(({ node, version: { body, ...record } }) => ({
      key: buildStorageKey(tenant, getVersionId(node)),
      record: JSON.stringify(record),
      body: compressBlob(body),
      files: record.files.map(({ path, sha256 }) => ({
        path,
        blob: buildStorageKey(tenant, sha256),
      })),
    })),
  });
}

/** Returns the directories of the upload with `key`, or an empty list if it does not exist. */
export async function loadRunUploadDirectories(
  runner: QueryRunner,
  key: string,
): Promise<AttachedDirectory[]> {
  const [row] = await runner.runStatement(READ_UPLOAD, { key });
  return row ? JSON.parse(row.record) : [];
}
