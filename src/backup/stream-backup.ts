import type { Caller } from '../access/caller.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  BACKUP_FORMAT_VERSION,
  type BackupHeader,
  type BackupLabel,
  type BackupLine,
  CREDENTIAL_LABELS,
} from '../formats/backup-format.ts';
import { buildStorageKey } from '../model/address.ts';
import { type FileRef, parseNode, type StoredNode } from '../model/node.ts';
import { splitIntoBlobBatches } from '../packages/export.ts';
import {
  iterateUnfilteredRecordPages,
  readTenantProperties,
  readUnfilteredBlobRecords,
} from '../storage/repositories/backup-repository.ts';

const RUN_LABELS: BackupLabel[] = [
  'Listing',
  'Run',
  'RunEntry',
  'RunUpload',
  'Usage',
  'DailyUsage',
];
const NODE_CHUNK_SIZE = 500;

/**
 * Streams a backup of the tenant of each of `admins`. Each tenant's library is a consistent
 * snapshot, and writes are not blocked while it is streamed.
 */
export async function* streamBackup(admins: Caller[]): AsyncGenerator<string> {
  const tenants = admins.map(({ tenant }) => tenant);
  const createdAt = new Date().toISOString();
  const format = BACKUP_FORMAT_VERSION;
  yield formatJsonLines([{ kind: 'skillgraph-backup', format, createdAt, tenants }]);
  for (const admin of admins) {
    for await (const lines of streamTenantLines(admin)) yield formatJsonLines(lines);
  }
  yield formatJsonLines([{ kind: 'end' }]);
}

function formatJsonLines(lines: (BackupLine | BackupHeader)[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

/** Yields in restore order: relationship targets before their sources, and credentials last. */
async function* streamTenantLines(admin: Caller): AsyncGenerator<BackupLine[]> {
  // This fills the catalog cache, so that the read under the tenant lock is fast.
  await admin.listVisibleNodes();
  const { archivedLines, nodes, tenantProperties } = await admin.runWrite(async (writer) => ({
    archivedLines: (await Array.fromAsync(iterateUnfilteredRecordPages(writer, 'Archived'))).flat(),
    nodes: await admin.listVisibleNodes(),
    tenantProperties: await readTenantProperties(writer),
  }));

  yield [{ kind: 'tenant', name: admin.tenant, values: tenantProperties }];
  yield* iterateUnfilteredRecordPages(admin, 'Proposal');
  yield* splitIntoChunks(archivedLines, NODE_CHUNK_SIZE);
  const archivedNodes = archivedLines.map(({ values }) => parseNode(String(values.record)));
  yield* streamVersionLines(admin, [...nodes, ...archivedNodes]);
  for (const label of RUN_LABELS) yield* iterateUnfilteredRecordPages(admin, label);
  for await (const page of iterateUnfilteredRecordPages(admin, 'Event')) {
    yield page.filter(({ values }) => Number(values.number) <= Number(tenantProperties.events));
  }
  for (const chunk of splitIntoChunks(nodes, NODE_CHUNK_SIZE)) {
    yield chunk.map((node) => ({ kind: 'node', record: JSON.stringify(node) }));
  }
  for (const label of CREDENTIAL_LABELS) yield* iterateUnfilteredRecordPages(admin, label);
}

/** Yields the versions that `nodes` had in the snapshot, each preceded by its blobs. */
async function* streamVersionLines(
  admin: Caller,
  nodes: StoredNode[],
): AsyncGenerator<BackupLine[]> {
  const latestVersionsByKey = new Map(
    nodes.map(({ id, version }) => [buildStorageKey(admin.tenant, id), version]),
  );
  let missingVersionCount = nodes.reduce((sum, { version }) => sum + version, 0);
  const writtenHashes = new Set<string>();
  for await (const page of iterateUnfilteredRecordPages(admin, 'Version')) {
    const versionLines = page.filter(({ values }) => {
      const [nodeKey = '', versionNumber] = String(values.key).split('.');
      const latestVersion = latestVersionsByKey.get(nodeKey);
      // A version without a node is retained for a run record.
      if (latestVersion === undefined) return true;
      const isInSnapshot = Number(versionNumber) <= latestVersion;
      if (isInSnapshot) missingVersionCount--;
      return isInSnapshot;
    });
    const newFiles = versionLines
      .flatMap(({ values }): FileRef[] => JSON.parse(String(values.record)).files)
      .filter(({ sha256 }) => !writtenHashes.has(sha256) && writtenHashes.add(sha256));
    for (const files of splitIntoBlobBatches(newFiles)) {
      const hashes = files.map(({ sha256 }) => sha256);
      const blobLines = await readUnfilteredBlobRecords(admin, hashes);
      if (blobLines.length < hashes.length) throw createConcurrentChangeError();
      yield blobLines;
    }
    yield versionLines;
  }
  if (missingVersionCount > 0) throw createConcurrentChangeError();
}

function createConcurrentChangeError(): ApplicationError {
  return new ApplicationError('CONFLICT', 'versions were removed during the backup; run it again');
}
