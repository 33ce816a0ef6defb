import type { Caller } from '../../access/caller.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import type { Json } from '../../formats/properties.ts';
import type { Grant } from '../../grants/grant.ts';
import type { RunGrantResolver } from '../../grants/run-grant-resolver.ts';
import { LOAD_SKILL_TOOL, type ToolDefinition } from '../../grants/tool-definition.ts';
import { type ActiveRun, parseActiveSkill } from '../../model/active-run.ts';
import type { RunNotice } from '../../model/run-record.ts';
import { parseRunSettings, type RunSettings } from '../run-settings.ts';
import { parseSkillDirectives, type SkillDirectives } from '../skill-directives.ts';
import { getSkillNodesByName } from '../turn-index.ts';
import { type DocumentBucket, resolveBuckets } from './buckets.ts';
import {
  ACTIVATE_SKILL,
  buildBucketToolDefinition,
  LIST_SKILLS,
  READ_SKILL_FILE,
  SEARCH_SKILLS,
} from './tool-definitions.ts';
import {
  type AvailableTool,
  buildAdvisoryNotices,
  evaluateToolPolicy,
  type RunTool,
  selectModel,
  selectOfferedTools,
  type ToolDecision,
} from './tool-policy.ts';

/** A tool that a higher layer implements, and that an agent enables in its properties. */
export interface RegisteredTool {
  definition: ToolDefinition;
  isOfferedTo(agent: VisibleNode): boolean;
  execute(caller: Caller, args: unknown): Promise<Json>;
}

const BUILT_IN_TOOL_DEFINITIONS = [
  LOAD_SKILL_TOOL,
  READ_SKILL_FILE,
  SEARCH_SKILLS,
  LIST_SKILLS,
  ACTIVATE_SKILL,
];

/** An agent's tools and model after the directives of the run's active skills are applied. */
export class RunToolState {
  readonly grant: Grant;
  readonly settings: RunSettings;
  readonly activeSkills: SkillDirectives[];
  readonly buckets: DocumentBucket[];
  readonly #bucketNotices: RunNotice[];
  readonly #registeredTools: RegisteredTool[];
  readonly #run: ActiveRun | undefined;

  private constructor(
    grant: Grant,
    settings: RunSettings,
    activeSkills: SkillDirectives[],
    { buckets, notices }: { buckets: DocumentBucket[]; notices: RunNotice[] },
    registeredTools: RegisteredTool[],
    run: ActiveRun | undefined,
  ) {
    this.grant = grant;
    this.settings = settings;
    this.activeSkills = activeSkills;
    this.buckets = buckets;
    this.#bucketNotices = notices;
    this.#registeredTools = registeredTools;
    this.#run = run;
  }

  static async create(
    caller: Caller,
    grant: Grant,
    { grants, registeredTools }: { grants: RunGrantResolver; registeredTools: RegisteredTool[] },
    run = caller.activeRun,
  ): Promise<RunToolState> {
    const settings = parseRunSettings(grant.agent.properties);
    const grantWithoutAttachments = run?.uploadKeys.length
      ? await grants.resolveGrantWithoutAttachments(caller, run)
      : null;
    const activeSkills = run
      ? resolveActiveSkills(run, grant, grantWithoutAttachments).map(parseSkillDirectives)
      : [];
    const buckets = await resolveBuckets(
      caller,
      settings.isPolicyEnforced ? activeSkills : [],
      grant,
    );
    return new RunToolState(grant, settings, activeSkills, buckets, registeredTools, run);
  }

  get model(): string | undefined {
    return selectModel(this.activeSkills, this.settings).model;
  }

  get notices(): RunNotice[] {
    const { activeSkills, settings, grant } = this;
    const danglingToolMessages = grant.inputs.danglingTools.map(
      (path) =>
        `the tool ${path} is not a function that the agent may read; import it, or remove it`,
    );
    return [
      ...[...settings.warnings, ...danglingToolMessages].map((message) => ({ message })),
      ...activeSkills.flatMap((skill) => buildAdvisoryNotices(skill, settings)),
      ...selectModel(activeSkills, settings).notices,
      ...this.#bucketNotices,
    ];
  }

  /** The tools to offer in a turn: the agent's own, and the built-in tools that its grant needs. */
  get tools(): RunTool[] {
    return selectOfferedTools(
      this.#listAvailableTools(this.#selectBuiltInTools()),
      this.activeSkills,
      this.settings,
    );
  }

  /** Every tool that Skillgraph executes, with only one of `load-skill` and `activate_skill`. */
  get builtInTools(): RunTool[] {
    const unusedLoadTool =
      this.#run?.record.discovery === 'TOOLS' ? LOAD_SKILL_TOOL : ACTIVATE_SKILL;
    const availableTools = this.#listAvailableTools(
      BUILT_IN_TOOL_DEFINITIONS.filter((tool) => tool !== unusedLoadTool),
    );
    return selectOfferedTools(availableTools, this.activeSkills, this.settings).filter(
      ({ builtIn }) => builtIn,
    );
  }

  /** Decides whether the tool `name` may be called, even if the current turn does not offer it. */
  checkToolCall(name: string): ToolDecision & { tool?: AvailableTool } {
    const tool = this.#listAvailableTools(BUILT_IN_TOOL_DEFINITIONS).find(
      (availableTool) => availableTool.name === name,
    );
    if (tool) return { ...evaluateToolPolicy(tool, this.activeSkills, this.settings), tool };
    const reason = `"${name.slice(0, 200)}" is not among the agent's tools`;
    return { allowed: false, preapproved: false, reason };
  }

  #selectBuiltInTools(): ToolDefinition[] {
    const { grant } = this;
    const run = this.#run;
    const usesToolDiscovery = run?.record.discovery === 'TOOLS';
    const hasSkills = grant.loadableSkills.size > 0 || this.activeSkills.length > 0;
    const hasIndex = !usesToolDiscovery && this.settings.selection !== 'auto';
    return [
      ...(usesToolDiscovery ? [LIST_SKILLS, ACTIVATE_SKILL] : hasSkills ? [LOAD_SKILL_TOOL] : []),
      ...(grant.nodes.some(({ fileCount }) => fileCount > 0) ? [READ_SKILL_FILE] : []),
      ...(hasIndex && grant.getIndex().omitted > 0 ? [SEARCH_SKILLS] : []),
    ];
  }

  /**
   * Returns one tool for each name. A function of the agent takes precedence over a built-in tool
   * of the same name; a name without a schema refers to the built-in tool.
   */
  #listAvailableTools(builtInDefinitions: ToolDefinition[]): AvailableTool[] {
    const { grant } = this;
    // A step that returns a decision has no tools.
    if (this.#run?.record.decidesOnly) return [];
    const toolsByName = new Map<string, AvailableTool>();
    for (const tool of grant.inputs.tools) {
      const builtInDefinition = BUILT_IN_TOOL_DEFINITIONS.find(({ name }) => name === tool.name);
      const isBuiltIn =
        builtInDefinition && (tool.inputSchema === null || tool === LOAD_SKILL_TOOL);
      toolsByName.set(
        tool.name,
        isBuiltIn ? createReadOnlyTool(builtInDefinition) : { ...tool, builtIn: false },
      );
    }
    for (const tool of builtInDefinitions) {
      if (!toolsByName.has(tool.name)) toolsByName.set(tool.name, createReadOnlyTool(tool));
    }
    for (const bucket of this.buckets) {
      toolsByName.set(bucket.toolName, createReadOnlyTool(buildBucketToolDefinition(bucket)));
    }
    for (const { definition, isOfferedTo } of this.#registeredTools) {
      if (isOfferedTo(grant.agent)) {
        toolsByName.set(definition.name, { ...definition, builtIn: true });
      }
    }
    return [...toolsByName.values()];
  }
}

/**
 * Returns the current nodes of the active skills that are still granted. A skill that an attachment
 * shadows stays active, so that attaching a skill cannot remove a restriction.
 */
function resolveActiveSkills(
  run: ActiveRun,
  grant: Grant,
  grantWithoutAttachments: Grant | null,
): VisibleNode[] {
  const skills = [...run.promptSkills, ...run.loadedSkills]
    .map(parseActiveSkill)
    .flatMap(({ id, name }) => {
      const shadowedSkill =
        grantWithoutAttachments && getSkillNodesByName(grantWithoutAttachments).get(name);
      return (
        (shadowedSkill?.id === id ? shadowedSkill : getSkillNodesByName(grant).get(name)) ?? []
      );
    });
  return [...new Set(skills)];
}

function createReadOnlyTool(definition: ToolDefinition): AvailableTool {
  return { ...definition, builtIn: true, isReadOnly: true };
}
