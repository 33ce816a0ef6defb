import { createForbiddenError, requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';

import { ApplicationError } from '../common/errors.ts';
import { isTenantName } from '../common/tenant-name.ts';
import type { Database } from '../storage/database.ts';
import {
  createTenantIndex,
  findTenant,
  insertTenantIfAbsent,
  listTenants,
  type TenantRecord,
  updateMaxActiveSkills,
  waitForTenantIndex,
} from '../storage/repositories/tenant-repository.ts';

/** Creates the tenant `name` and its full-text index. Returns false if the tenant already exists. */
export async function ensureTenant(database: Database, name: string): Promise<boolean> {
  if (!isTenantName(name)) {
    const cause = `${JSON.stringify(name.slice(0, 80))} is not a valid tenant name`;
    const hint = 'use up to 63 lower-case letters, digits and hyphens';
    throw new ApplicationError('BAD_INPUT', `${cause}; ${hint}`);
  }
  await createTenantIndex(database, name);
  await waitForTenantIndex(database, name);
  return insertTenantIfAbsent(database, name);
}

/** Returns every tenant for the installation's admin token, and otherwise the caller's tenant. */
export async function listVisibleTenants(caller: Caller): Promise<TenantRecord[]> {
  if (caller.principal.claim.kind === 'admin') return listTenants(caller);
  const tenant = await findTenant(caller, caller.tenant);
  return tenant ? [tenant] : [];
}

export async function requireCallerTenant(caller: Caller): Promise<TenantRecord> {
  const tenant = await findTenant(caller, caller.tenant);
  if (tenant) return tenant;
  throw new ApplicationError('NOT_FOUND', `there is no tenant "${caller.tenant}"; create it first`);
}

/** Rejects tenant admins too, who must neither manage other tenants nor learn their names. */
export function requireInstallationAdmin(caller: Caller, action: string): void {
  if (caller.principal.claim.kind === 'admin') return;
  throw createForbiddenError(action, "use the installation's admin token");
}

/** Sets the limit of the caller's tenant, or removes it if null. Existing skills stay enabled. */
export async function setMaxActiveSkills(
  caller: Caller,
  limit: number | null,
): Promise<TenantRecord> {
  if (limit !== null && limit < 0) {
    const hint = 'pass 0 or more, or null for no limit';
    throw new ApplicationError('BAD_INPUT', `limit is ${limit}; ${hint}`);
  }
  await caller.runWrite(async (writer) => {
    requireAdmin(writer.principal, "change the tenant's limits");
    await updateMaxActiveSkills(writer, writer.tenant, limit);
    await writer.appendAuditEvents([
      { action: 'tenant.limit', detail: `max_active_skills ${limit ?? 'none'}` },
    ]);
  });
  return requireCallerTenant(caller);
}
