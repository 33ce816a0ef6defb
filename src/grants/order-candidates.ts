import type { UnreadableLocalSkill } from '../access/reachable-nodes.ts';
import { getEnforcedProperties, type VisibleNode } from '../access/visible-node.ts';
import type { Properties } from '../formats/properties.ts';
import { isSkillName } from '../formats/skill-name.ts';
import { formatDisplayAddress } from '../model/address.ts';
import type { HostCapabilities } from '../model/run-record.ts';
import type { ExclusionCause, GrantCandidate } from './candidate-collector.ts';
import { findUnmetRequirement } from './requirements.ts';

export interface GrantedSkill extends GrantCandidate {
  skill: VisibleNode;
}

interface ShadowingRule extends ExclusionCause {
  /** The skill that shadows or hides the name, if the caller may read it. */
  by?: VisibleNode;
}

export interface Exclusion extends GrantCandidate, ShadowingRule {}

/** Selects the first eligible candidate for each name, and records why each other is excluded. */
export function orderCandidates(
  candidates: GrantCandidate[],
  unreadableLocalSkills: UnreadableLocalSkill[],
  capabilities: HostCapabilities,
): { skills: GrantedSkill[]; excluded: Exclusion[] } {
  const rulesByName = buildLocalShadowingRules(candidates, unreadableLocalSkills, capabilities);
  const selectedByName = new Map<string, GrantedSkill>();
  const excluded: Exclusion[] = [];
  const visitedKeys = new Set<string>();

  for (const candidate of candidates) {
    const { skill, name, source, pinnedVersion } = candidate;
    const selectedSkill = selectedByName.get(name)?.skill;
    const candidateKey =
      skill && (pinnedVersion === undefined ? skill.id : `${skill.id}@${pinnedVersion}`);
    if (candidateKey && (visitedKeys.has(candidateKey) || selectedSkill?.id === skill.id)) continue;
    if (candidateKey) visitedKeys.add(candidateKey);

    const cause: ShadowingRule | undefined =
      candidate.exclusionCause ??
      (skill && findExclusionCause(skill, getEnforcedProperties(skill), capabilities)) ??
      (selectedSkill && createShadowingRule(selectedSkill)) ??
      (source === 'PACKAGE' ? rulesByName.get(name) : undefined);
    if (cause) excluded.push({ ...candidate, ...cause });
    else if (skill) selectedByName.set(name, candidate as GrantedSkill);
  }
  return { skills: [...selectedByName.values()], excluded };
}

function findExclusionCause(
  skill: Omit<UnreadableLocalSkill, 'enforcedProperties'>,
  enforcedProperties: Properties,
  capabilities: HostCapabilities,
): ExclusionCause | undefined {
  if (!skill.enabled) return { reason: 'DISABLED', detail: 'it is disabled' };
  if (!isSkillName(skill.name)) {
    const detail = 'a name is up to 64 lower-case letters, digits and single hyphens';
    return { reason: 'INVALID_NAME', detail };
  }
  if (!skill.hasDescription) {
    return { reason: 'BLANK_DESCRIPTION', detail: 'it has no description' };
  }
  const detail = findUnmetRequirement(enforcedProperties, capabilities);
  return detail === undefined ? undefined : { reason: 'GATED', detail };
}

function createShadowingRule(by: VisibleNode): ShadowingRule {
  return { reason: 'SHADOWED', detail: `${formatDisplayAddress(by.address)} comes first`, by };
}

/**
 * Returns, by name, how local skills exclude the global skills of packages. A disabled or
 * unreadable local skill excludes them too, although it is not granted itself.
 */
function buildLocalShadowingRules(
  candidates: GrantCandidate[],
  unreadableLocalSkills: UnreadableLocalSkill[],
  capabilities: HostCapabilities,
): Map<string, ShadowingRule> {
  const localSkills = candidates.flatMap(({ source, skill }) =>
    source === 'INSTALLATION' && skill
      ? { ...skill, enforcedProperties: getEnforcedProperties(skill), by: skill }
      : [],
  );
  const rulesByName = new Map<string, ShadowingRule>();
  const anonymousSkills = unreadableLocalSkills.map((skill) => ({ ...skill, by: undefined }));
  for (const localSkill of [...anonymousSkills, ...localSkills]) {
    const { name, by } = localSkill;
    if (!localSkill.enabled) {
      const detail = 'a local skill of this name is disabled';
      rulesByName.set(name, { reason: 'HIDDEN_BY_LOCAL', detail, by });
    } else if (!findExclusionCause(localSkill, localSkill.enforcedProperties, capabilities)) {
      rulesByName.set(name, { reason: 'SHADOWED', detail: 'a local skill replaces it', by });
    }
  }
  return rulesByName;
}
