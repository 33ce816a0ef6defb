import type { ToolDefinition } from '../../grants/tool-definition.ts';
import type { RunNotice, SkillRef } from '../../model/run-record.ts';
import type { RunSettings } from '../run-settings.ts';
import type { SkillDirectives } from '../skill-directives.ts';

/** A tool of a run, before the directives of its active skills are applied. */
export interface AvailableTool extends ToolDefinition {
  /** True if Skillgraph executes the tool; false if the host does. */
  builtIn: boolean;
  /** True if the tool only reads skills or buckets, which exempts it from `allowed-tools`. */
  isReadOnly?: boolean;
}

export interface RunTool extends AvailableTool {
  preapproved: boolean;
}

export interface ToolDecision {
  allowed: boolean;
  preapproved: boolean;
  /** The skill that denies or pre-approves the tool. */
  skill?: SkillRef;
  reason?: string;
}

type ToolPolicySettings = Pick<RunSettings, 'isPolicyEnforced' | 'shouldPreapproveTools'>;

/** Decides whether `tool` may be called. `activeSkills` is ordered by rank. */
export function evaluateToolPolicy(
  tool: AvailableTool,
  activeSkills: SkillDirectives[],
  settings: ToolPolicySettings,
): ToolDecision {
  const matchesTool = (pattern: string): boolean => matchesToolPattern(pattern, tool.name);
  const blockingSkill = activeSkills.find(({ blockedTools }) => blockedTools.some(matchesTool));
  if (blockingSkill) {
    return createDenial(blockingSkill, `"${tool.name}" is in the skill's blocked-tools`);
  }
  if (tool.isReadOnly) return { allowed: true, preapproved: false };

  const restrictingSkill = activeSkills.find(({ allowedTools }) => allowedTools !== undefined);
  const isListed = activeSkills.some(({ allowedTools }) => allowedTools?.some(matchesTool));
  if (settings.isPolicyEnforced && restrictingSkill && !isListed) {
    return createDenial(restrictingSkill, `"${tool.name}" is in no active skill's allowed-tools`);
  }
  // A scoped pattern such as `Bash(git:*)` approves only some arguments, which are unknown here.
  const approvingSkill = activeSkills.find(({ allowedTools }) =>
    allowedTools?.some((pattern) => !pattern.includes('(') && matchesTool(pattern)),
  );
  return settings.shouldPreapproveTools && approvingSkill
    ? { allowed: true, preapproved: true, skill: approvingSkill.skill }
    : { allowed: true, preapproved: false };
}

/** Returns the subset of `availableTools` that may be called, with the preferred tools first. */
export function selectOfferedTools(
  availableTools: AvailableTool[],
  activeSkills: SkillDirectives[],
  settings: ToolPolicySettings,
): RunTool[] {
  const preferredNames = activeSkills.flatMap(({ preferredTools }) => preferredTools);
  const getRank = ({ name }: AvailableTool): number => {
    const index = preferredNames.indexOf(name);
    return index === -1 ? preferredNames.length : index;
  };
  return availableTools
    .flatMap((tool) => {
      const { allowed, preapproved } = evaluateToolPolicy(tool, activeSkills, settings);
      return allowed ? { ...tool, preapproved } : [];
    })
    .sort((left, right) => getRank(left) - getRank(right));
}

/**
 * Selects the model of the highest-ranked skill that names one, if the agent allows that model.
 * Otherwise selects the agent's model.
 */
export function selectModel(
  activeSkills: SkillDirectives[],
  settings: RunSettings,
): { model?: string; notices: RunNotice[] } {
  const requestingSkill = activeSkills.find(({ model }) => model !== undefined);
  const notice = requestingSkill && findIgnoredModelNotice(requestingSkill, settings);
  return notice
    ? { model: settings.model, notices: [notice] }
    : { model: requestingSkill?.model ?? settings.model, notices: [] };
}

export function findIgnoredModelNotice(
  { skill, model }: SkillDirectives,
  settings: RunSettings,
): RunNotice | undefined {
  if (model === undefined || model === settings.model) return undefined;
  if (settings.isPolicyEnforced && settings.allowedModels.includes(model)) return undefined;
  const hint = settings.isPolicyEnforced
    ? "add it to the agent's allowed_models"
    : 'set skill_policy: enforce on the agent and add the model to its allowed_models';
  return {
    skill,
    message: `${skill.name} requests the model "${model}", which is ignored; ${hint}`,
  };
}

/** Returns a notice for `allowed-tools` and for `rag` if an advisory policy ignores them. */
export function buildAdvisoryNotices(
  { skill, allowedTools, bucketNames }: SkillDirectives,
  settings: RunSettings,
): RunNotice[] {
  if (settings.isPolicyEnforced) return [];
  const effects: string[] = [];
  if (allowedTools && !settings.shouldPreapproveTools) {
    effects.push(`the allowed-tools of ${skill.name} do not limit the tools`);
  }
  if (bucketNames.length > 0) effects.push(`the rag of ${skill.name} is ignored`);
  return effects.map((effect) => ({
    skill,
    message: `${effect} because the agent's policy is advisory; set skill_policy: enforce on the agent`,
  }));
}

function createDenial({ skill }: SkillDirectives, reason: string): ToolDecision {
  return { allowed: false, preapproved: false, skill, reason };
}

/** `pattern` is a tool name, a prefix (`mcp__github__*`) or a scoped name (`Bash(git:*)`). */
function matchesToolPattern(pattern: string, toolName: string): boolean {
  const [name = ''] = pattern.split('(', 1);
  return name.endsWith('*') ? toolName.startsWith(name.slice(0, -1)) : name === toolName;
}
