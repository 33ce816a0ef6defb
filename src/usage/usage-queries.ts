import { createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { DAY_MS, formatIsoDate } from '../common/time.ts';
import type { Address } from '../model/address.ts';
import { AGENT, SKILL } from '../model/node.ts';
import {
  type DailyUsage,
  listUsageByAgents,
  listUsageBySkills,
  listUsedSkillIds,
  sumSkillDailyUsage,
  sumTenantDailyUsage,
  type UsageTotal,
} from '../storage/repositories/usage-repository.ts';
import { listReadableNodeIds, loadReadableNodesByIds } from './readable-nodes.ts';

export const MAX_USAGE_DAYS = 366;

export interface UsageCount {
  skill: VisibleNode;
  /** Undefined for a deleted agent, whose usage is visible only to an admin. */
  agent?: VisibleNode;
  loads: number;
  lastUsedAt: string;
}

export interface SkillUsage {
  loads: number;
  lastUsedAt?: string;
  agents: UsageCount[];
}

/** Returns the usage of each of `skills` by the agents that the caller may read. */
export async function loadSkillUsage(
  caller: Caller,
  skills: readonly VisibleNode[],
): Promise<SkillUsage[]> {
  const totals = await listUsageBySkills(
    caller,
    skills.map(({ id }) => id),
  );
  const agentIds = new Set(totals.map(({ agentId }) => agentId));
  const agentsById = await loadReadableNodesByIds(caller, AGENT, agentIds);
  const visibleTotals = totals
    .filter(({ agentId }) => caller.principal.isAdmin || agentsById.has(agentId))
    .sort(compareByLoadsDescending);
  const totalsBySkillId = Map.groupBy(visibleTotals, ({ skillId }) => skillId);
  return skills.map((skill) => {
    const counts = (totalsBySkillId.get(skill.id) ?? []).map((total) =>
      createUsageCount(total, skill, agentsById.get(total.agentId)),
    );
    const timestamps = counts.map(({ lastUsedAt }) => lastUsedAt).sort();
    const loads = counts.reduce((sum, count) => sum + count.loads, 0);
    return { loads, lastUsedAt: timestamps.at(-1), agents: counts };
  });
}

/** Returns, for each of `agents`, its usage of the skills that the caller may read. */
export async function loadAgentUsage(
  caller: Caller,
  agents: readonly VisibleNode[],
): Promise<UsageCount[][]> {
  const totals = await listUsageByAgents(
    caller,
    agents.map(({ id }) => id),
  );
  const skillIds = new Set(totals.map(({ skillId }) => skillId));
  const skillsById = await loadReadableNodesByIds(caller, SKILL, skillIds);
  const totalsByAgentId = Map.groupBy(
    totals.sort(compareByLoadsDescending),
    ({ agentId }) => agentId,
  );
  return agents.map((agent) =>
    (totalsByAgentId.get(agent.id) ?? []).flatMap((total) => {
      const skill = skillsById.get(total.skillId);
      return skill ? createUsageCount(total, skill, agent) : [];
    }),
  );
}

/** Returns a predicate for the skills that were loaded, or never were if `isUsed` is false. */
export async function createUsedSkillFilter(
  caller: Caller,
  isUsed: boolean,
): Promise<(skill: VisibleNode) => boolean> {
  const agentIds = await listReadableNodeIds(caller, AGENT);
  const usedSkillIds = new Set(await listUsedSkillIds(caller, agentIds));
  return (skill) => usedSkillIds.has(skill.id) === isUsed;
}

/** Returns the loads on each of the last `days` UTC days, oldest first. */
export async function listDailyUsage(
  caller: Caller,
  { skill, agent, days }: { skill?: Address; agent?: Address; days: number },
): Promise<DailyUsage[]> {
  if (days < 1 || days > MAX_USAGE_DAYS) {
    throw new ApplicationError('BAD_INPUT', `days is ${days}; pass 1 to ${MAX_USAGE_DAYS}`);
  }
  const requireNodeId = async (address: Address, nodeType: string, typeLabel: string) => {
    const node = await caller.findNode(address);
    if (node?.nodeType !== nodeType) throw createNotFoundError(address, typeLabel);
    return node.id;
  };
  const startMs = Date.now() - (days - 1) * DAY_MS;
  const since = formatIsoDate(startMs);
  const agentIds = agent
    ? [await requireNodeId(agent, AGENT, 'agent')]
    : await listReadableNodeIds(caller, AGENT);
  const skillId = skill && (await requireNodeId(skill, SKILL, 'skill'));
  const rows = skillId
    ? await sumSkillDailyUsage(caller, { since, agentIds, skillId })
    : await sumTenantDailyUsage(caller, {
        since,
        agentIds,
        skillIds: await listReadableNodeIds(caller, SKILL),
      });
  const loadsByDay = new Map(rows.map(({ day, loads }) => [day, loads]));
  return Array.from({ length: days }, (_, index) => {
    const day = formatIsoDate(startMs + index * DAY_MS);
    return { day, loads: loadsByDay.get(day) ?? 0 };
  });
}

function createUsageCount(
  { loads, at }: UsageTotal,
  skill: VisibleNode,
  agent?: VisibleNode,
): UsageCount {
  return { skill, agent, loads, lastUsedAt: new Date(at).toISOString() };
}

function compareByLoadsDescending(left: UsageTotal, right: UsageTotal): number {
  return right.loads - left.loads;
}
