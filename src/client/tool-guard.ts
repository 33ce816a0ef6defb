import type { Json } from '../formats/properties.ts';
import type { Connection } from './connection.ts';

const CHECK_TOOL_CALL_MUTATION = /* GraphQL */ `mutation ($name: String!) {
  checkToolCall(name: $name) { allowed skillName reason }
}`;
const REPORT_VIOLATION_MUTATION = /* GraphQL */ `mutation ($toolName: String!, $reason: String!) {
  reportViolation(toolName: $toolName, reason: $reason) { skillName }
}`;

/** A tool definition in the format that agent frameworks accept. */
export interface Tool {
  name: string;
  description: string;
  /** JSON Schema. */
  inputSchema: { [key: string]: Json };
  /** Whether an active skill allows the tool to run without the user's confirmation. */
  preapproved: boolean;
  execute(input: unknown): Promise<unknown>;
}

/** A tool call that was denied, or whose result the host's validator rejected. */
export interface PolicyViolation {
  skillName: string | null;
  toolName: string;
  stage: 'before' | 'after';
  reason: string;
}

export interface GuardOptions {
  /** Validates each tool result. A returned string rejects the result and becomes the `reason`. */
  validate?(call: {
    toolName: string;
    input: unknown;
    result: unknown;
  }): Promise<string | undefined> | string | undefined;
}

/** A tool implementation. A framework may pass further arguments after the input. */
export type ToolFunction = (...input: never[]) => unknown;

export interface ToolCallObserver {
  onToolCall(toolName: string): void;
  onViolation(violation: PolicyViolation): void;
}

/** Enforces a run's tool policy. If the `checkToolCall` request fails, the tool does not run. */
export class ToolGuard {
  readonly #unwrappedFunctions = new WeakMap<ToolFunction, ToolFunction>();
  readonly #connection: Connection;
  readonly #observer: ToolCallObserver;

  constructor(connection: Connection, observer: ToolCallObserver) {
    this.#connection = connection;
    this.#observer = observer;
  }

  /**
   * The wrapper returns a violation as the tool result, so that the model can choose another
   * action. Wrapping a wrapper replaces it, so each call is checked once.
   */
  wrapTool(
    toolName: string,
    toolFunction: ToolFunction,
    { validate }: GuardOptions = {},
    thisArgument?: object,
  ): (...input: unknown[]) => Promise<unknown> {
    const execute = this.#unwrappedFunctions.get(toolFunction) ?? toolFunction;
    const rejectCall = (violation: PolicyViolation) => {
      this.#observer.onViolation(violation);
      return { success: false, error: 'policy_violation', ...violation };
    };
    const guardedFunction = async (...input: unknown[]): Promise<unknown> => {
      const { checkToolCall: decision } = await this.#connection.executeQuery(
        CHECK_TOOL_CALL_MUTATION,
        { name: toolName },
      );
      if (!decision.allowed) {
        const { skillName, reason } = decision;
        return rejectCall({
          skillName,
          toolName,
          stage: 'before',
          reason: reason ?? 'it is denied',
        });
      }
      this.#observer.onToolCall(toolName);
      const result = await resolveToolResult(Reflect.apply(execute, thisArgument, input));
      const reason = await validate?.({ toolName, input: input[0], result });
      if (!reason) return result;
      const { reportViolation } = await this.#connection.executeQuery(REPORT_VIOLATION_MUTATION, {
        toolName,
        reason,
      });
      return rejectCall({ skillName: reportViolation.skillName, toolName, stage: 'after', reason });
    };
    this.#unwrappedFunctions.set(guardedFunction, execute);
    return guardedFunction;
  }
}

/** The result of a tool that is an async generator is the last value that it yields. */
async function resolveToolResult(output: unknown): Promise<unknown> {
  if (!isAsyncGenerator(output)) return output;
  let lastValue: unknown;
  for await (lastValue of output);
  return lastValue;
}

function isAsyncGenerator(value: unknown): value is AsyncIterable<unknown> {
  return Object.prototype.toString.call(value) === '[object AsyncGenerator]';
}
