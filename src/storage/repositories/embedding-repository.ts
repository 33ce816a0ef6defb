import { buildStorageKey } from '../../model/address.ts';
import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

/** Identifies the embeddings that one model computed for one tenant. */
export interface EmbeddingNamespace {
  tenant: string;
  modelDigest: string;
}

interface EmbeddingRow {
  textDigest: string;
  vector: Int8Array;
}

const READ_EMBEDDINGS = loadStatement<EmbeddingRow>('search/read-embeddings');
const SAVE_EMBEDDINGS = loadStatement('search/save-embeddings');

/** Returns a row for each of `textDigests` that has a stored vector. */
export function readEmbeddings(
  runner: QueryRunner,
  namespace: EmbeddingNamespace,
  textDigests: string[],
): Promise<EmbeddingRow[]> {
  return runner.runStatement(READ_EMBEDDINGS, { prefix: buildKeyPrefix(namespace), textDigests });
}

export async function saveEmbeddings(
  runner: QueryRunner,
  namespace: EmbeddingNamespace,
  embeddings: readonly EmbeddingRow[],
): Promise<void> {
  // Every server locks the keys in the same order, which prevents a deadlock.
  const rows = embeddings.toSorted((a, b) => (a.textDigest < b.textDigest ? -1 : 1));
  await runner.runStatement(SAVE_EMBEDDINGS, { prefix: buildKeyPrefix(namespace), rows });
}

function buildKeyPrefix({ tenant, modelDigest }: EmbeddingNamespace): string {
  return buildStorageKey(tenant, modelDigest, '');
}
