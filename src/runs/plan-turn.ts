import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { MAX_LENGTH, validateTextLength } from '../common/argument-limits.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  isUserInvocable,
  parseInvocation,
  type SkillInvocation,
  substituteArguments,
} from '../delivery/invocation.ts';
import { getMaxBodyLength, truncateBody } from '../delivery/load-granted-skill.ts';
import type { Grant } from '../grants/grant.ts';
import { renderPrompt } from '../grants/render-index.ts';
import { findStep } from '../grants/resolve-grant.ts';
import { listBundledFiles } from '../library/files.ts';
import { type ActiveRun, formatActiveSkill } from '../model/active-run.ts';
import { createRunEvent, createSkillRef, type RunNotice, type Turn } from '../model/run-record.ts';
import { createSortableId } from '../platform/ids.ts';
import { getMatchThreshold } from '../search/match-skills.ts';
import type { SearchService } from '../search/search-service.ts';
import type { RunUpdate } from '../usage/run-event-writer.ts';
import { parseRunSettings } from './run-settings.ts';
import { renderSkillSection } from './skill-section.ts';
import { RunToolState } from './tools/run-tool-state.ts';
import type { ToolExecutor } from './tools/tool-executor.ts';
import type { RunTool } from './tools/tool-policy.ts';
import {
  buildTurnIndex,
  EMPTY_TURN_INDEX,
  getExclusionRecords,
  getLoadableNodes,
  getSkillNodesByName,
} from './turn-index.ts';

const MAX_SURFACE_LENGTH = 256;
const MAX_RECORDED_CANDIDATES = 20;
const MAX_INVOCATIONS_IN_PROMPT = 5;

export interface TurnRequest {
  message?: string | null;
  surface?: string | null;
}

/** The input that the host passes to its model for one turn. */
export interface RunSetup {
  prompt: string;
  tools: RunTool[];
  provider?: string;
  model?: string;
  skills: Turn['skills'];
  notices: string[];
  stepPrompt?: string;
  turn: Turn;
}

interface PromptSkill {
  skill: VisibleNode;
  /** The arguments of the user's invocation; undefined for a skill that matched the message. */
  argumentText?: string;
}

interface ResolvedInvocations {
  /** The skill that the current message invokes. */
  invokedSkill?: VisibleNode;
  /** Set if the current message names a skill that users may not invoke. */
  rejection?: RunNotice;
  /** The invocations that remain in the prompt, newest first. */
  invocations: Required<PromptSkill>[];
}

export function validateTurnRequest({ message, surface }: TurnRequest): void {
  const error =
    validateTextLength('message', message ?? '', MAX_LENGTH.message) ??
    validateTextLength('surface', surface ?? '', MAX_SURFACE_LENGTH);
  if (error) throw new ApplicationError('LIMIT_EXCEEDED', error);
}

/** Computes the setup of a turn and the update that records it. Stores nothing. */
export async function planTurn(
  { toolExecutor, search }: { toolExecutor: ToolExecutor; search: SearchService },
  caller: Caller,
  run: ActiveRun,
  request: TurnRequest,
  previousInvocations: SkillInvocation[],
): Promise<{ setup: RunSetup; update: RunUpdate }> {
  const grant = await toolExecutor.requireRunGrant(caller);
  const settings = parseRunSettings(grant.agent.properties);
  const { discovery, claim } = run.record;
  const message = request.message ?? undefined;
  const surface = request.surface ?? run.record.surface;
  const { invokedSkill, rejection, invocations } = resolveInvocations(
    grant,
    message,
    previousInvocations,
  );

  const shouldSelect = settings.selection !== 'index' && !invokedSkill && !rejection;
  const indexFormat =
    discovery === 'TOOLS' || settings.selection === 'auto' ? undefined : discovery;
  const shouldRank = shouldSelect || (indexFormat !== undefined && grant.getIndex().omitted > 0);
  const candidates =
    shouldRank && message?.trim()
      ? await search.scoreMatches(caller, getLoadableNodes(grant), { message, surface })
      : undefined;
  const threshold = getMatchThreshold(grant.agent);
  const matchedSkills = (shouldSelect && candidates ? candidates : [])
    .filter(({ score }) => score > 0 && score >= threshold)
    .map(({ skill }) => skill)
    .filter((skill) => !invocations.some((invocation) => invocation.skill === skill))
    .slice(0, settings.maxAutoSkills);

  // Matches for the current message rank before the invocations of earlier messages.
  const promptSkills: PromptSkill[] = [
    ...matchedSkills.map((skill) => ({ skill })),
    ...invocations,
  ];
  const maxBodyLength = Math.min(getMaxBodyLength(grant), settings.maxAutoBodyLength);
  const sections = await Promise.all(
    promptSkills.map((promptSkill) => renderPromptSkill(caller, promptSkill, maxBodyLength)),
  );
  const skillsInPrompt = promptSkills.map(({ skill }) => skill);
  const rankedSkills = candidates?.map(({ skill }) => skill);
  const index = indexFormat
    ? buildTurnIndex(grant, indexFormat, skillsInPrompt, rankedSkills)
    : EMPTY_TURN_INDEX;

  const usedSkills = (invokedSkill ? [invokedSkill] : matchedSkills).map(createSkillRef);
  const activeSkills = usedSkills.map((skill) => formatActiveSkill(skill));
  const toolState = await RunToolState.create(caller, grant, toolExecutor, {
    ...run,
    promptSkills: activeSkills,
  });
  const { tools, model } = toolState;
  const notices: RunNotice[] = [
    ...(rejection ? [rejection] : []),
    ...sections.flatMap(({ notice }) => notice ?? []),
    ...(index.omitted > 0 ? [createIndexTruncatedNotice(index.omitted)] : []),
    ...toolState.notices,
  ];
  const turn: Turn = {
    id: createSortableId(),
    at: new Date().toISOString(),
    message,
    surface,
    selection: settings.selection,
    agentVersion: grant.agent.version,
    model,
    tools: tools.map(({ name }) => name),
    candidates: (candidates ?? []).slice(0, MAX_RECORDED_CANDIDATES).map(({ skill, score }) => ({
      ...createSkillRef(skill),
      score,
      chosen: matchedSkills.includes(skill),
    })),
    skills: sections.map(({ turnSkill }) => turnSkill),
    listed: index.listed,
    excluded: getExclusionRecords(grant),
    notices,
  };
  const skillsText = grant.preamble + sections.map(({ text }) => text).join('') + index.text;
  const storedInvocations = invocations.map(
    ({ skill, argumentText }): SkillInvocation => ({ name: skill.name, arguments: argumentText }),
  );
  return {
    setup: {
      prompt: renderPrompt(grant.agent.properties, skillsText),
      tools,
      provider: settings.provider,
      model,
      skills: turn.skills,
      notices: notices.map((notice) => notice.message),
      stepPrompt: claim.step && (await findStep(caller, claim.step))?.prompt,
      turn,
    },
    update: {
      turn,
      usedSkills,
      promptSkills: activeSkills,
      loadedSkills: invokedSkill ? [formatActiveSkill(createSkillRef(invokedSkill), true)] : [],
      invocations: invokedSkill && JSON.stringify(storedInvocations),
      events: rejection && [
        createRunEvent({ kind: 'REFUSAL', skill: rejection.skill, reason: 'not_user_invocable' }),
      ],
    },
  };
}

function resolveInvocations(
  grant: Grant,
  message: string | undefined,
  previousInvocations: SkillInvocation[],
): ResolvedInvocations {
  const findSkill = ({ name }: SkillInvocation) => getSkillNodesByName(grant).get(name);
  const currentInvocation = parseInvocation(message ?? '');
  const invocations = [
    ...(currentInvocation ? [currentInvocation] : []),
    ...previousInvocations.filter(({ name }) => name !== currentInvocation?.name),
  ]
    .flatMap((invocation) => {
      const skill = findSkill(invocation);
      return skill && isUserInvocable(skill) ? { skill, argumentText: invocation.arguments } : [];
    })
    .slice(0, MAX_INVOCATIONS_IN_PROMPT);
  const invokedSkill = currentInvocation && findSkill(currentInvocation);
  if (!invokedSkill || isUserInvocable(invokedSkill)) return { invokedSkill, invocations };
  const rejection = {
    skill: createSkillRef(invokedSkill),
    message: `/${invokedSkill.name} is rejected because the skill has user-invocable: false; describe the task in the message instead`,
  };
  return { rejection, invocations };
}

async function renderPromptSkill(
  caller: Caller,
  { skill, argumentText }: PromptSkill,
  maxBodyLength: number,
) {
  const version = await caller.loadVersion(skill);
  const fullBody = version?.body ?? '';
  const body = truncateBody(fullBody, maxBodyLength);
  const truncated = body !== fullBody;
  const files = version ? listBundledFiles(version) : [];
  const message = `${skill.name} is truncated to ${maxBodyLength} characters in the prompt; the model can load the rest`;
  return {
    text: renderSkillSection(skill, substituteArguments(body, argumentText ?? ''), files),
    turnSkill: { ...createSkillRef(skill), invoked: argumentText !== undefined, truncated },
    notice: truncated ? { skill: createSkillRef(skill), message } : undefined,
  };
}

function createIndexTruncatedNotice(omittedCount: number): RunNotice {
  return {
    message: `${omittedCount} skills do not fit the index; the model can find them with search-skills`,
  };
}
