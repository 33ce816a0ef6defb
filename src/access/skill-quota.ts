import { ApplicationError } from '../common/errors.ts';
import { SKILL, type StoredNode } from '../model/node.ts';
import type { OrderedWrite } from '../storage/graph.ts';
import { findTenant } from '../storage/repositories/tenant-repository.ts';
import type { NodeChange } from '../storage/save-changes.ts';
import { loadUnfilteredCatalog } from './catalog.ts';
import type { TenantContext } from './tenant.ts';

/** Enforces the tenant's `max_active_skills` within one transaction. */
export class SkillQuota {
  readonly #tenant: TenantContext;
  readonly #write: OrderedWrite;
  /** The net number of active skills that this transaction added. The catalog omits them. */
  #addedSkillCount = 0;

  constructor(tenant: TenantContext, write: OrderedWrite) {
    this.#tenant = tenant;
    this.#write = write;
  }

  /** Throws if `changes` raise the count above the limit. Other changes pass even above it. */
  async enforceLimit(changes: NodeChange[]): Promise<void> {
    const addedCount =
      countActiveSkills(changes.map(({ after }) => after)) -
      countActiveSkills(changes.map(({ before }) => before));
    const tenantRecord =
      addedCount > 0 ? await findTenant(this.#write, this.#tenant.name) : undefined;
    const limit = tenantRecord?.maxActiveSkills ?? undefined;
    if (limit !== undefined) {
      const activeCount = countActiveSkills(await loadUnfilteredCatalog(this.#tenant));
      if (activeCount + this.#addedSkillCount + addedCount > limit) {
        const cause = `the change would exceed the tenant's limit of ${limit} active skills (max_active_skills)`;
        throw new ApplicationError(
          'LIMIT_EXCEEDED',
          `${cause}; disable some skills, or have an admin raise the limit`,
        );
      }
    }
    this.#addedSkillCount += addedCount;
  }
}

function countActiveSkills(nodes: readonly (StoredNode | undefined)[]): number {
  return nodes.reduce((sum, node) => sum + Number(node?.nodeType === SKILL && node.enabled), 0);
}
