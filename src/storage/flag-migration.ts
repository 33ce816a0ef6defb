import {
  applyCodexPolicy,
  buildCodexPolicyMarker,
  isCodexMetadataPath,
} from '../formats/codex-metadata.ts';
import { findMissingRestrictions } from '../formats/flag-repair.ts';
import { isEnabledByProperties } from '../formats/flags.ts';
import { parseFrontmatter } from '../formats/frontmatter.ts';
import { parseNodeFile } from '../formats/node-file.ts';
import { getProperty, type Properties } from '../formats/properties.ts';
import { FLAG_NAMES, RESTRICTIVE_LIST_KEYS } from '../formats/property-keys.ts';
import { buildStorageKey } from '../model/address.ts';
import { type FileRef, getVersionId, type StoredNode, type StoredVersion } from '../model/node.ts';
import { type CompressedBlob, decompressBlob } from './blobs.ts';
import type { QueryRunner } from './database.ts';
import { loadStatement, loadUnfilteredStatement } from './statement.ts';

type RecordRow = { key: string; record: string };
type VersionRecord = Omit<StoredVersion, 'body'>;

const READ_MIGRATION_STATUS = loadStatement<{ isMigrated: boolean }>('flags/is-migrated');
const SET_MIGRATED = loadStatement('flags/set-migrated');
const LIST_TENANTS = loadStatement<{ name: string }>('tenants/list-tenants');
const READ_BLOBS = loadUnfilteredStatement<{ key: string; data: CompressedBlob }>(
  'versions/read-blobs',
);

const PAGE_SIZE = 100;

/** Runs `migrateTenantFlags` for every tenant, once per store. Call it before serving requests. */
export async function migrateStoredFlags(runner: QueryRunner): Promise<void> {
  const [store] = await runner.runStatement(READ_MIGRATION_STATUS);
  if (store?.isMigrated) return;
  for (const { name } of await runner.runStatement(LIST_TENANTS))
    await migrateTenantFlags(runner, name);
  await runner.runStatement(SET_MIGRATED);
}

/**
 * Parses the stored files of `tenant` again, and adds to its versions and nodes the restrictions
 * that release 0.1.0 did not recognize. It changes no file and is idempotent. It does not
 * increment the revision, so the tenant must not be served from a cache that predates it.
 */
export async function migrateTenantFlags(runner: QueryRunner, tenant: string): Promise<void> {
  const restrictionsByVersionKey = new Map<string, Properties>();
  await updateRecords<VersionRecord>(runner, tenant, 'versions', async (versionsByKey) => {
    const readFile = await loadFiles(runner, tenant, [...versionsByKey.values()]);
    for (const [key, version] of versionsByKey) {
      version.files = version.files.map((file) => ({
        ...file,
        ...buildCodexPolicyMarker(file.path, readFile(file)),
      }));
      const restrictions = applyCodexPolicy(parseRestrictions(version, readFile), version.files);
      if (Object.keys(restrictions).length > 0) restrictionsByVersionKey.set(key, restrictions);
      version.properties = addRestrictions(version.properties, restrictions);
    }
  });
  for (const kind of ['nodes', 'archived'] as const) {
    await updateRecords<StoredNode>(runner, tenant, kind, async (nodesByKey) => {
      for (const node of nodesByKey.values()) {
        const restrictions = restrictionsByVersionKey.get(
          buildStorageKey(tenant, getVersionId(node)),
        );
        node.properties = addRestrictions(node.properties, restrictions ?? {});
        if (!node.switched && !isEnabledByProperties(node.properties)) node.enabled = false;
      }
    });
  }
}

/**
 * Returns the restrictive flags and lists that the current parser reads from the definition file.
 */
function parseRestrictions(
  { entry, files, properties }: VersionRecord,
  readFile: (file: FileRef) => Uint8Array,
): Properties {
  const definitionFile = files.find(({ path }) => path === entry);
  // A document has no properties, and its frontmatter is part of its text.
  if (!definitionFile || Object.keys(properties).length === 0) return {};
  const bytes = readFile(definitionFile);
  const parsed = /\.md$/i.test(entry)
    ? parseFrontmatter(bytes, entry).frontmatter
    : parseNodeFile(bytes, entry).node;
  const restrictions = findMissingRestrictions({}, parsed?.properties ?? {}, FLAG_NAMES);
  for (const key of RESTRICTIVE_LIST_KEYS) {
    const list = getProperty(parsed?.properties ?? {}, key);
    if (list !== undefined) restrictions[key] = list;
  }
  return restrictions;
}

function addRestrictions(properties: Properties, restrictions: Properties): Properties {
  const result = { ...properties };
  for (const [key, value] of Object.entries(restrictions)) {
    const isFlag = FLAG_NAMES.some((flag) => flag === key);
    if (isFlag)
      Object.assign(result, findMissingRestrictions(result, { [key]: value }, FLAG_NAMES));
    else if (JSON.stringify(getProperty(result, key)) !== JSON.stringify(value))
      result[key] = value;
  }
  return result;
}

/** Loads the definition and Codex metadata files of `versions`. Any other file reads as empty. */
async function loadFiles(
  runner: QueryRunner,
  tenant: string,
  versions: VersionRecord[],
): Promise<(file: FileRef) => Uint8Array> {
  const keys = versions.flatMap(({ entry, files, properties }) =>
    files
      .filter(({ path }) => path === entry || isCodexMetadataPath(path))
      .filter(() => Object.keys(properties).length > 0)
      .map(({ sha256 }) => buildStorageKey(tenant, sha256)),
  );
  const rows = await runner.runStatement(READ_BLOBS, { keys: [...new Set(keys)] });
  const blobsByKey = new Map(rows.map(({ key, data }) => [key, decompressBlob(data)]));
  return ({ sha256 }) => blobsByKey.get(buildStorageKey(tenant, sha256)) ?? new Uint8Array();
}

/** Passes each page of parsed records to `mutateRecords`, and stores the ones that it changed. */
async function updateRecords<Parsed>(
  runner: QueryRunner,
  tenant: string,
  kind: 'versions' | 'nodes' | 'archived',
  mutateRecords: (recordsByKey: Map<string, Parsed>) => Promise<void>,
): Promise<void> {
  const listStatement = loadUnfilteredStatement<RecordRow>(`flags/list-${kind}`);
  const updateStatement = loadStatement(`flags/update-${kind}`);
  // "}" follows "|", which ends the tenant's part of a key.
  const end = `${tenant}}`;
  for (let after: string | undefined = buildStorageKey(tenant); after !== undefined;) {
    const page: RecordRow[] = await runner.runStatement(listStatement, {
      after,
      end,
      limit: PAGE_SIZE,
    });
    const recordsByKey = new Map<string, Parsed>(
      page.map(({ key, record }) => [key, JSON.parse(record)]),
    );
    await mutateRecords(recordsByKey);
    const rows = page
      .map(({ key, record }) => ({
        key,
        previousRecord: record,
        record: JSON.stringify(recordsByKey.get(key)),
      }))
      .filter(({ record, previousRecord }) => record !== previousRecord);
    if (rows.length > 0) await runner.runStatement(updateStatement, { rows });
    after = page[PAGE_SIZE - 1]?.key;
  }
}
