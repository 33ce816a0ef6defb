import type { VisibleNode } from '../access/visible-node.ts';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import type { Grant } from '../grants/grant.ts';
import { type IndexFormat, parseIndexLimits, renderIndex } from '../grants/render-index.ts';
import { getDescription } from '../model/node.ts';
import { createSkillRef, type ExclusionRecord, type SkillRef } from '../model/run-record.ts';

export interface TurnIndex {
  text: string;
  listed: SkillRef[];
  omitted: number;
}

export const EMPTY_TURN_INDEX: TurnIndex = { text: '', listed: [], omitted: 0 };

/** Returns the skills that a model may load. Search caches by the identity of this array. */
export const getLoadableNodes = memoizeByObject((grant: Grant) =>
  Array.from(grant.loadableSkills.values(), ({ skill }) => skill),
);

export const getSkillNodesByName = memoizeByObject(
  (grant: Grant) => new Map(grant.nodes.map((skill) => [skill.name, skill])),
);

export const getExclusionRecords = memoizeByObject((grant: Grant): ExclusionRecord[] =>
  grant.excluded.map(({ name, reason, detail, skill, by }) => ({
    name,
    reason,
    detail,
    skill: skill && createSkillRef(skill),
    by: by && createSkillRef(by),
  })),
);

const getDefaultListedSkills = memoizeByObject((grant: Grant) =>
  getLoadableNodes(grant).slice(0, grant.getIndex().listed).map(createSkillRef),
);

/**
 * Renders the index of the skills that are not in `skillsInPrompt`. It uses grant order if all
 * skills fit, and otherwise the order of `rankedSkills`, when that is defined.
 */
export function buildTurnIndex(
  grant: Grant,
  format: IndexFormat,
  skillsInPrompt: VisibleNode[],
  rankedSkills: VisibleNode[] | undefined,
): TurnIndex {
  if (skillsInPrompt.length === 0 && !(rankedSkills && grant.getIndex().omitted > 0)) {
    const { text, omitted } = grant.getIndex(format);
    return { text, omitted, listed: getDefaultListedSkills(grant) };
  }
  const buildIndex = (skills: VisibleNode[]): TurnIndex => {
    const indexedSkills = skills.filter((skill) => !skillsInPrompt.includes(skill));
    const entries = indexedSkills.map((skill) => ({
      name: skill.name,
      description: getDescription(skill),
    }));
    const { text, listed, omitted } = renderIndex(
      entries,
      parseIndexLimits(grant.agent.properties),
      format,
    );
    return { text, omitted, listed: indexedSkills.slice(0, listed).map(createSkillRef) };
  };
  const grantOrderIndex = buildIndex(getLoadableNodes(grant));
  return rankedSkills && grantOrderIndex.omitted > 0 ? buildIndex(rankedSkills) : grantOrderIndex;
}
