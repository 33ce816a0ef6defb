import { FULLTEXT_ANALYZER, INDEXED_FIELDS } from '../../analysis/indexed-fields.ts';
import { createRandomId } from '../../platform/ids.ts';
import type { QueryRunner } from '../database.ts';
import { buildSearchLabel } from '../save-changes.ts';
import { loadStatement } from '../statement.ts';

export interface TenantRecord {
  name: string;
  createdAt: string;
  maxActiveSkills: number | null;
}

const CREATE_INDEX = loadStatement('tenants/create-index');
const AWAIT_INDEX = loadStatement('tenants/await-index');
const CREATE_TENANT = loadStatement<{ created: boolean }>('tenants/create-tenant');
const LIST_TENANTS = loadStatement<TenantRecord>('tenants/list-tenants');
const READ_TENANT = loadStatement<TenantRecord>('tenants/read-tenant');
const SET_LIMIT = loadStatement('tenants/set-limit');

/** Creates the full-text index of `tenant` unless it exists. Neo4j populates it asynchronously. */
export async function createTenantIndex(runner: QueryRunner, tenant: string): Promise<void> {
  // Cypher has no parameter for an index's label. This label is a prefix and hexadecimal digits.
  const index = buildSearchLabel(tenant);
  const text = CREATE_INDEX.text
    .replace('LABEL', index)
    .replace('FIELDS', INDEXED_FIELDS.map((field) => `skill.${field}`).join(', '));
  await runner.runStatement({ ...CREATE_INDEX, text }, { index, analyzer: FULLTEXT_ANALYZER });
}

/** Waits until the full-text index of `tenant` is online. */
export async function waitForTenantIndex(runner: QueryRunner, tenant: string): Promise<void> {
  await runner.runStatement(AWAIT_INDEX, { index: buildSearchLabel(tenant) });
}

/** Creates `tenant` and its revision. Returns false if they already exist. */
export async function insertTenantIfAbsent(runner: QueryRunner, tenant: string): Promise<boolean> {
  const now = new Date().toISOString();
  const [row] = await runner.runStatement(CREATE_TENANT, { tenant, epoch: createRandomId(), now });
  return row?.created ?? false;
}

export function listTenants(runner: QueryRunner): Promise<TenantRecord[]> {
  return runner.runStatement(LIST_TENANTS);
}

export async function findTenant(
  runner: QueryRunner,
  tenant: string,
): Promise<TenantRecord | undefined> {
  const [row] = await runner.runStatement(READ_TENANT, { tenant });
  return row;
}

export async function updateMaxActiveSkills(
  runner: QueryRunner,
  tenant: string,
  maxActiveSkills: number | null,
): Promise<void> {
  await runner.runStatement(SET_LIMIT, { tenant, maxActiveSkills });
}
