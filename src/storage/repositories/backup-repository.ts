import neo4j from 'neo4j-driver';
import type { BackupLabel, BackupRecordLine } from '../../formats/backup-format.ts';
import { buildStorageKey } from '../../model/address.ts';
import { createRandomId } from '../../platform/ids.ts';
import type { StatementParameters, TenantQueryRunner } from '../database.ts';
import { loadStatement, loadUnfilteredStatement, type Statement } from '../statement.ts';

type PropertyValues = BackupRecordLine['values'];

interface RecordRow {
  cursor: string | number;
  properties: PropertyValues;
  edges: BackupRecordLine['edges'];
}

const LIST_RECORDS = {
  byKey: loadUnfilteredStatement<RecordRow>('backup/list-records-by-key'),
  byField: loadUnfilteredStatement<RecordRow>('backup/list-records-by-field'),
};
const DELETE_RECORDS = {
  byKey: loadStatement<{ deletedCount: number }>('backup/delete-records-by-key'),
  byField: loadStatement<{ deletedCount: number }>('backup/delete-records-by-field'),
};
const INSERT_RECORDS = loadUnfilteredStatement('backup/insert-records');
const READ_BLOBS = loadUnfilteredStatement<PropertyValues>('versions/read-blobs');
const READ_TENANT = loadStatement<{ properties: PropertyValues }>('backup/read-tenant');
const SET_TENANT_PROPERTIES = loadStatement('backup/set-tenant');
const RENEW_EPOCH = loadStatement('backup/renew-epoch');

/**
 * The labels that are selected by their `tenant` property, with the `field` that orders them and
 * its exclusive `lowerBound`. Every other label has a `key` that starts with the tenant.
 */
const SORT_KEYS_BY_LABEL: Record<string, { field: string; lowerBound: string | number }> = {
  Proposal: { field: 'id', lowerBound: '' },
  Event: { field: 'number', lowerBound: 0 },
  Feed: { field: 'id', lowerBound: '' },
};

const PAGE_SIZE = 1000;
const LARGE_RECORD_PAGE_SIZE = 100;
/** Records with these labels embed file contents. */
const LARGE_RECORD_LABELS = ['Version', 'Proposal', 'Listing', 'RunUpload'];
/** The properties whose values are storage keys, which start with the tenant's name. */
const KEY_PROPERTIES = ['key', 'subject', 'agent', 'byAgent', 'byUser', 'uploads'];

/** Yields the tenant's records with `label`, in non-empty pages. */
export async function* iterateUnfilteredRecordPages(
  runner: TenantQueryRunner,
  label: BackupLabel,
): AsyncGenerator<BackupRecordLine[]> {
  const { statement, range } = buildRangeQuery(runner.tenant, label, LIST_RECORDS);
  const limit = LARGE_RECORD_LABELS.includes(label) ? LARGE_RECORD_PAGE_SIZE : PAGE_SIZE;
  let { after } = range;
  while (true) {
    const rows = await runner.runStatement(statement, { ...range, after, limit });
    if (rows.length > 0) {
      yield rows.map(({ properties, edges }) => buildRecordLine(label, properties, edges));
    }
    if (rows.length < limit) return;
    after = rows.at(-1)?.cursor;
  }
}

/** Reads the blobs with these `hashes`. One that does not exist is omitted. */
export async function readUnfilteredBlobRecords(
  runner: TenantQueryRunner,
  hashes: string[],
): Promise<BackupRecordLine[]> {
  const keys = hashes.map((sha256) => buildStorageKey(runner.tenant, sha256));
  const rows = await runner.runStatement(READ_BLOBS, { keys });
  return rows.map((properties) => buildRecordLine('Blob', properties, []));
}

/** Inserts `lines`, and replaces the tenant in their keys with that of `runner`. */
export async function insertUnfilteredRecords(
  runner: TenantQueryRunner,
  label: BackupLabel,
  lines: BackupRecordLine[],
): Promise<void> {
  const { tenant } = runner;
  const rewriteKey = (key: string): string =>
    buildStorageKey(tenant, key.slice(key.indexOf('|') + 1));
  const convertValue = (name: string, value: unknown): unknown => {
    if (name === 'tenant') return tenant;
    if (Array.isArray(value)) return value.map((element) => convertValue(name, element));
    if (typeof value === 'string' && KEY_PROPERTIES.includes(name)) return rewriteKey(value);
    return typeof value === 'number' && Number.isSafeInteger(value) ? neo4j.int(value) : value;
  };
  const rows = lines.map(({ values, bytes, edges }) => ({
    properties: Object.fromEntries([
      ...Object.entries(values).map(([name, value]) => [name, convertValue(name, value)]),
      ...Object.entries(bytes).map(([name, base64]) => [name, decodeBase64(base64)]),
    ]),
    edges: edges.map((edge) => ({ ...edge, key: rewriteKey(edge.key) })),
  }));
  await runner.runStatement(INSERT_RECORDS, { label, rows });
}

/** Deletes the tenant's records with `label`, at most `PAGE_SIZE` per statement. */
export async function deleteTenantRecords(
  runner: TenantQueryRunner,
  label: BackupLabel | 'Node',
): Promise<void> {
  const { statement, range } = buildRangeQuery(runner.tenant, label, DELETE_RECORDS);
  while (true) {
    const [row] = await runner.runStatement(statement, { ...range, limit: PAGE_SIZE });
    if (row?.deletedCount !== PAGE_SIZE) return;
  }
}

export async function readTenantProperties(runner: TenantQueryRunner): Promise<PropertyValues> {
  const [row] = await runner.runStatement(READ_TENANT);
  return row?.properties ?? {};
}

/** Merges `properties` into the tenant's. A null value removes the property. */
export async function setTenantProperties(
  runner: TenantQueryRunner,
  properties: PropertyValues,
): Promise<void> {
  await runner.runStatement(SET_TENANT_PROPERTIES, { properties });
}

/** Invalidates the tenant's caches on every server. */
export async function renewTenantEpoch(runner: TenantQueryRunner): Promise<void> {
  await runner.runStatement(RENEW_EPOCH, { epoch: createRandomId() });
}

function buildRecordLine(
  label: BackupLabel,
  properties: PropertyValues,
  edges: BackupRecordLine['edges'],
): BackupRecordLine {
  const line: BackupRecordLine = { kind: 'record', label, values: {}, bytes: {}, edges };
  for (const [name, value] of Object.entries(properties)) {
    if (value instanceof Int8Array) {
      line.bytes[name] = new Uint8Array(value.buffer, value.byteOffset, value.length).toBase64();
    } else line.values[name] = value;
  }
  return line;
}

/** The driver requires an `Int8Array` for a byte array property. */
function decodeBase64(base64: string): Int8Array {
  const { buffer, byteOffset, length } = Buffer.from(base64, 'base64');
  return new Int8Array(buffer, byteOffset, length);
}

/** Substitutes `label` into the statement, because Neo4j uses no index for a label parameter. */
function buildRangeQuery<Row>(
  tenant: string,
  label: BackupLabel | 'Node',
  templates: Record<'byKey' | 'byField', Statement<Row>>,
): { statement: Statement<Row>; range: StatementParameters } {
  const sortKey = SORT_KEYS_BY_LABEL[label];
  const template = sortKey ? templates.byField : templates.byKey;
  const text = template.text.replaceAll('LABEL', label).replaceAll('FIELD', sortKey?.field ?? '');
  // "}" is the character after "|", which ends the tenant's part of a key.
  const range = sortKey
    ? { after: sortKey.lowerBound }
    : { after: buildStorageKey(tenant), end: `${tenant}}` };
  return { statement: { ...template, text }, range };
}
