import { formatIsoDate } from '../../common/time.ts';
import { buildStorageKey } from '../../model/address.ts';
import { ID_UPPER_BOUND } from '../../platform/ids.ts';
import type { TenantQueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

/** The loads of one skill by one agent. */
export interface UsageTotal {
  skillId: string;
  agentId: string;
  loads: number;
  /** The time of the latest load, in epoch milliseconds. */
  at: number;
}

export interface UsageIncrement extends UsageTotal {
  tenant: string;
}

export interface DailyUsage {
  day: string;
  loads: number;
}

/** The ids whose usage is included; null includes all. */
type IdFilter = string[] | null;

const LIST_BY_SKILLS = loadStatement<UsageTotal>('usage/list-by-skills');
const LIST_BY_AGENTS = loadStatement<UsageTotal>('usage/list-by-agents');
const LIST_USED_SKILLS = loadStatement<{ skillIds: string[] }>('usage/list-used-skills');
const SUM_DAILY_BY_SKILL = loadStatement<DailyUsage>('usage/sum-daily-by-skill');
const SUM_DAILY_BY_TENANT = loadStatement<DailyUsage>('usage/sum-daily-by-tenant');

export function listUsageBySkills(
  runner: TenantQueryRunner,
  skillIds: string[],
): Promise<UsageTotal[]> {
  const prefixes = [...new Set(skillIds)].map((id) => buildStorageKey(runner.tenant, id, ''));
  return runner.runStatement(LIST_BY_SKILLS, { prefixes });
}

export function listUsageByAgents(
  runner: TenantQueryRunner,
  agentIds: string[],
): Promise<UsageTotal[]> {
  const keys = [...new Set(agentIds)].map((id) => buildStorageKey(runner.tenant, id));
  return runner.runStatement(LIST_BY_AGENTS, { keys });
}

export async function listUsedSkillIds(
  runner: TenantQueryRunner,
  agentIds: IdFilter,
): Promise<string[]> {
  const prefix = buildStorageKey(runner.tenant, '');
  const [row] = await runner.runStatement(LIST_USED_SKILLS, { prefix, agentIds });
  return row?.skillIds ?? [];
}

/** Returns a row for each day from `since` (YYYY-MM-DD) on which the skill was loaded. */
export function sumSkillDailyUsage(
  runner: TenantQueryRunner,
  { skillId, since, agentIds }: { skillId: string; since: string; agentIds: IdFilter },
): Promise<DailyUsage[]> {
  return runner.runStatement(SUM_DAILY_BY_SKILL, {
    from: buildStorageKey(runner.tenant, skillId, since),
    to: buildStorageKey(runner.tenant, skillId, ID_UPPER_BOUND),
    agentIds,
  });
}

/** Returns a row for each day from `since` (YYYY-MM-DD) on which any skill was loaded. */
export function sumTenantDailyUsage(
  runner: TenantQueryRunner,
  filter: { since: string; agentIds: IdFilter; skillIds: IdFilter },
): Promise<DailyUsage[]> {
  return runner.runStatement(SUM_DAILY_BY_TENANT, filter);
}

export function buildUsageKey({ tenant, skillId, agentId }: UsageIncrement): string {
  return buildStorageKey(tenant, skillId, agentId);
}

/** Returns an element of `$rows.usage` for the statement `runs/commit-updates`. */
export function buildUsageRow(increment: UsageIncrement) {
  const { tenant, skillId, agentId, at } = increment;
  const day = formatIsoDate(at);
  return {
    ...increment,
    key: buildUsageKey(increment),
    dailyKey: buildStorageKey(tenant, skillId, day, agentId),
    agent: buildStorageKey(tenant, agentId),
    day,
  };
}
