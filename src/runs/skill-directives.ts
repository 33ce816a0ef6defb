import { getEnforcedProperties, type VisibleNode } from '../access/visible-node.ts';
import { coerceString, getProperty, parseNameList } from '../formats/properties.ts';
import { createSkillRef, type SkillRef } from '../model/run-record.ts';

const MAX_BUCKETS = 16;
const MAX_NAME_LENGTH = 200;

/** The frontmatter properties that affect a run while the skill is active. */
export interface SkillDirectives {
  skill: SkillRef;
  /** Undefined if the skill has no `allowed-tools`. An empty list allows no tool. */
  allowedTools?: string[];
  blockedTools: string[];
  preferredTools: string[];
  model?: string;
  bucketNames: string[];
}

export function parseSkillDirectives(skill: VisibleNode): SkillDirectives {
  const enforcedProperties = getEnforcedProperties(skill);
  const allowedTools = getProperty(enforcedProperties, 'allowed-tools');
  const model = coerceString(skill.properties.model)?.trim().slice(0, MAX_NAME_LENGTH);
  return {
    skill: createSkillRef(skill),
    allowedTools:
      Array.isArray(allowedTools) || coerceString(allowedTools)?.trim()
        ? parseNameList(allowedTools)
        : undefined,
    blockedTools: parseNameList(getProperty(enforcedProperties, 'blocked-tools')),
    preferredTools: parseNameList(getProperty(skill.properties, 'tools_preferred')),
    // In Claude Code, "inherit" selects the session's model.
    model: model && model !== 'inherit' ? model : undefined,
    bucketNames: parseNameList(skill.properties.rag)
      .slice(0, MAX_BUCKETS)
      .map((name) => name.slice(0, MAX_NAME_LENGTH)),
  };
}
