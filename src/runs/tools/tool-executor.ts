import { z } from 'zod';
import { requireActiveRun } from '../../access/active-run.ts';
import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import { isProperties, type Json } from '../../formats/properties.ts';
import type { Grant } from '../../grants/grant.ts';
import type { RunGrantResolver } from '../../grants/run-grant-resolver.ts';
import type { ActiveRun } from '../../model/active-run.ts';
import { createRunEvent, type SkillRef } from '../../model/run-record.ts';
import type { RunEventWriter } from '../../usage/run-event-writer.ts';
import type { BuiltInTools, ToolHandler } from './built-in-tools.ts';
import { type RegisteredTool, RunToolState } from './run-tool-state.ts';
import { validateToolArguments } from './tool-arguments.ts';
import type { RunTool, ToolDecision } from './tool-policy.ts';

export interface ToolResult {
  success: boolean;
  /** The value that the host passes to the model. */
  result: Json;
}

export interface PolicyViolation {
  skillName?: string;
  toolName: string;
  stage: 'before' | 'after';
  reason: string;
}

/** Lists, checks and executes tools for agent tokens and run tokens. */
export class ToolExecutor {
  readonly grants: RunGrantResolver;
  readonly #eventWriter: RunEventWriter;
  readonly #builtInTools: BuiltInTools;
  readonly registeredTools: RegisteredTool[];

  constructor(
    grants: RunGrantResolver,
    eventWriter: RunEventWriter,
    builtInTools: BuiltInTools,
    registeredTools: RegisteredTool[],
  ) {
    this.grants = grants;
    this.#eventWriter = eventWriter;
    this.#builtInTools = builtInTools;
    this.registeredTools = registeredTools;
  }

  /** Returns the tools that `callTool` executes for the caller. */
  async listTools(caller: Caller): Promise<RunTool[]> {
    const grant = await this.grants.resolveGrant(caller);
    return grant ? (await RunToolState.create(caller, grant, this)).builtInTools : [];
  }

  /** Returns the current tool state of the caller's run. */
  async getToolState(caller: Caller): Promise<RunToolState> {
    requireActiveRun(caller);
    return RunToolState.create(caller, await this.requireRunGrant(caller), this);
  }

  async requireRunGrant(caller: Caller): Promise<Grant> {
    const grant = await this.grants.resolveGrant(caller);
    if (grant) return grant;
    throw new ApplicationError(
      'CONFLICT',
      'the step of this run was deleted or assigned to another agent; start a new run',
    );
  }

  /** Invalid input is returned as an unsuccessful result, so that the model can correct it. */
  async callTool(caller: Caller, name: string, toolArguments: unknown): Promise<ToolResult> {
    const grant = await this.grants.resolveGrant(caller);
    if (!grant) return createToolResult({ success: false, reason: 'no_grant' });
    const toolState = await RunToolState.create(caller, grant, this);
    const {
      tool,
      allowed,
      reason = '',
      skill,
    } = await this.#evaluateToolCall(caller.activeRun, toolState, name);
    if (tool && !allowed)
      return createFailure('policy_violation', `${reason} (skill: ${skill?.name})`);
    const limitError = validateToolArguments(toolArguments);
    if (limitError) return createFailure('bad_arguments', limitError);

    const handler = tool?.builtIn ? this.#findHandler(toolState, name) : undefined;
    if (!handler) {
      return createToolResult({
        success: false,
        reason: 'unknown_tool',
        message: tool ? `the host executes "${name}", and Skillgraph does not` : reason,
        available: toolState.builtInTools.map((builtInTool) => builtInTool.name),
      });
    }
    try {
      return createToolResult(await handler({ caller, grant, args: toolArguments ?? {} }));
    } catch (error) {
      if (error instanceof z.ZodError)
        return createFailure('bad_arguments', z.prettifyError(error));
      throw error;
    }
  }

  /** Decides whether the model may call the tool `name` now, and records a denial. */
  async checkToolCall(caller: Caller, name: string): Promise<ToolDecision> {
    return this.#evaluateToolCall(requireActiveRun(caller), await this.getToolState(caller), name);
  }

  /** Records that the host rejected the result of a tool. */
  async reportViolation(
    caller: Caller,
    report: Omit<PolicyViolation, 'stage'>,
  ): Promise<PolicyViolation> {
    const { activeSkills } = await this.getToolState(caller);
    const skill = activeSkills
      .map((directives) => directives.skill)
      .find(({ name }) => name === (report.skillName ?? name));
    const skillName = report.skillName ?? skill?.name;
    const violation: PolicyViolation = { ...report, skillName, stage: 'after' };
    await this.#recordViolation(requireActiveRun(caller), violation, skill);
    return violation;
  }

  #findHandler({ buckets }: RunToolState, name: string): ToolHandler | undefined {
    const bucket = buckets.find(({ toolName }) => toolName === name);
    if (bucket) return (call) => this.#builtInTools.searchBucket(call, bucket);
    const registeredTool = this.registeredTools.find(({ definition }) => definition.name === name);
    if (registeredTool) return ({ caller, args }) => registeredTool.execute(caller, args);
    return this.#builtInTools.handlersByName.get(name);
  }

  async #evaluateToolCall(run: ActiveRun | undefined, toolState: RunToolState, toolName: string) {
    const decision = toolState.checkToolCall(toolName);
    const { reason, skill } = decision;
    if (run && reason !== undefined) {
      await this.#recordViolation(run, { toolName, stage: 'before', reason }, skill);
    }
    return decision;
  }

  #recordViolation(run: ActiveRun, violation: PolicyViolation, skill?: SkillRef): Promise<void> {
    const events = [createRunEvent({ kind: 'POLICY_VIOLATION', ...violation, skill })];
    return this.#eventWriter.writeUpdate(run, { events });
  }
}

function createToolResult(result: Json): ToolResult {
  return { success: !(isProperties(result) && result.success === false), result };
}

function createFailure(reason: string, message: string): ToolResult {
  return createToolResult({ success: false, reason, message });
}
