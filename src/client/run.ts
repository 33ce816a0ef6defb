import { isProperties } from '../formats/properties.ts';
import { Connection, type OperationData, type OperationVariables } from './connection.ts';
import { type LoadResult, Skills } from './skills.ts';
import {
  type GuardOptions,
  type PolicyViolation,
  type Tool,
  type ToolFunction,
  ToolGuard,
} from './tool-guard.ts';

const MAX_TOOL_SEQUENCE_LENGTH = 1000;

const TOOL_FRAGMENT = /* GraphQL */ `
  fragment OfferedTool on RunTool { name description inputSchema builtIn preapproved }
`;
const START_RUN_MUTATION = /* GraphQL */ `mutation ($input: StartRunInput!) {
  startRun(input: $input) {
    id token expiresAt diagnostics { severity file line message }
    prompt stepPrompt provider model notices skills { name version invoked } tools { ...OfferedTool }
  }
} ${TOOL_FRAGMENT}`;
const CONTINUE_RUN_MUTATION = /* GraphQL */ `mutation ($message: String, $surface: String) {
  continueRun(message: $message, surface: $surface) {
    prompt stepPrompt provider model notices skills { name version invoked } tools { ...OfferedTool }
  }
} ${TOOL_FRAGMENT}`;
const RUN_STATE_QUERY = /* GraphQL */ `{ runState { provider model tools { ...OfferedTool } } } ${TOOL_FRAGMENT}`;
const CALL_TOOL_MUTATION = /* GraphQL */ `mutation ($name: String!, $arguments: JSON) {
  callTool(name: $name, arguments: $arguments) { success result }
}`;
const ATTACH_SKILLS_MUTATION = /* GraphQL */ `mutation ($files: [AttachedFileInput!]!) {
  attachSkills(files: $files) { skills diagnostics { severity file line message } }
}`;
const FINISH_RUN_MUTATION = /* GraphQL */ `mutation ($outcome: RunOutcome, $toolSequence: [String!]) {
  finishRun(outcome: $outcome, toolSequence: $toolSequence) { id }
}`;

export type StartRunInput = OperationVariables<typeof START_RUN_MUTATION>['input'];
type StartRunResult = OperationData<typeof START_RUN_MUTATION>['startRun'];
type TurnConfiguration = OperationData<typeof CONTINUE_RUN_MUTATION>['continueRun'];
type ViolationListener = (violation: PolicyViolation) => void;

/** One conversation. Requests use the run's token, so a loaded skill becomes active in the run. */
export class Run extends Skills {
  readonly id: string;
  /** The run's token, for another process that participates in the run, such as an MCP host. */
  readonly token: string;
  readonly expiresAt: string;
  /** The diagnostics of the files that were attached in `startRun`. */
  readonly diagnostics: StartRunResult['diagnostics'];
  readonly #connection: Connection;
  readonly #toolGuard: ToolGuard;
  readonly #listeners = new Set<ViolationListener>();
  readonly #toolSequence: string[] = [];
  #turnConfiguration: TurnConfiguration;
  #refreshSequenceNumber = 0;

  static async start(connection: Connection, input: StartRunInput): Promise<Run> {
    const { startRun } = await connection.executeQuery(START_RUN_MUTATION, { input });
    return new Run(new Connection({ url: connection.url, token: startRun.token }), startRun);
  }

  private constructor(connection: Connection, startResult: StartRunResult) {
    super(connection);
    ({ id: this.id, token: this.token, expiresAt: this.expiresAt } = startResult);
    this.diagnostics = startResult.diagnostics;
    this.#connection = connection;
    this.#turnConfiguration = startResult;
    this.#toolGuard = new ToolGuard(connection, {
      onToolCall: (name) => this.#toolSequence.push(name),
      onViolation: (violation) => {
        for (const listener of this.#listeners) listener(violation);
      },
    });
  }

  /** The system prompt of this turn. */
  get prompt(): string {
    return this.#turnConfiguration.prompt;
  }

  /** The unmodified prompt of the workflow step, or null outside a step. */
  get stepPrompt(): string | null {
    return this.#turnConfiguration.stepPrompt;
  }

  get provider(): string | null {
    return this.#turnConfiguration.provider;
  }

  /** The agent's model, or an active skill's. */
  get model(): string | null {
    return this.#turnConfiguration.model;
  }

  /** The skills whose instructions are in the prompt. */
  get skills(): TurnConfiguration['skills'] {
    return this.#turnConfiguration.skills;
  }

  /** Notices about input that was truncated, ignored or rejected in this turn. */
  get notices(): string[] {
    return this.#turnConfiguration.notices;
  }

  /**
   * Returns the tools to offer to the model, each guarded by the run's policy: the built-in tools,
   * and the agent's tools that `functions` implements. Loading a skill can change the result.
   */
  tools(functions: Record<string, ToolFunction> = {}, options?: GuardOptions): Tool[] {
    return this.#turnConfiguration.tools.flatMap(
      ({ name, description, inputSchema, builtIn, preapproved }) => {
        const implementation = Object.hasOwn(functions, name) ? functions[name] : undefined;
        const execute = builtIn
          ? (input: unknown) => this.#callBuiltInTool(name, input)
          : implementation;
        if (!execute) return [];
        return {
          name,
          description: description ?? '',
          inputSchema: isProperties(inputSchema) ? inputSchema : { type: 'object' },
          preapproved,
          execute: this.#toolGuard.wrapTool(name, execute, options),
        };
      },
    );
  }

  /** Returns copies of `tools`, an array or a record by name, that enforce the run's policy. */
  guard<T extends { name: string; execute?: ToolFunction }>(
    tools: T[],
    options?: GuardOptions,
  ): T[];
  guard<T extends Record<string, { execute?: ToolFunction }>>(tools: T, options?: GuardOptions): T;
  guard(
    tools: { name: string; execute?: ToolFunction }[] | Record<string, { execute?: ToolFunction }>,
    options?: GuardOptions,
  ): object {
    const guardTool = (name: string, tool: { execute?: ToolFunction }): object => {
      if (!tool.execute) {
        throw new TypeError(
          `the tool "${name}" has no execute function to guard; omit it from "tools"`,
        );
      }
      const execute = this.#toolGuard.wrapTool(name, tool.execute, options, tool);
      return Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, { execute });
    };
    return Array.isArray(tools)
      ? tools.map((tool) => guardTool(tool.name, tool))
      : Object.fromEntries(
          Object.entries(tools).map(([name, tool]) => [name, guardTool(name, tool)]),
        );
  }

  /** Calls `listener` for each violation. Returns a function that removes the listener. */
  on(_event: 'policy_violation', listener: ViolationListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  override async load(name: string, options?: { offset?: number }): Promise<LoadResult> {
    const result = await super.load(name, options);
    if (result.success) await this.#refreshRunState();
    return result;
  }

  /** Starts the next turn, which updates the prompt, the model and the tools. */
  async continue(message?: string, { surface }: { surface?: string } = {}): Promise<void> {
    this.#refreshSequenceNumber++;
    this.#turnConfiguration = (
      await this.#connection.executeQuery(CONTINUE_RUN_MUTATION, { message, surface })
    ).continueRun;
  }

  /** Attaches skills to this run only. The prompt lists them from the next turn. */
  async attach(
    files: OperationVariables<typeof ATTACH_SKILLS_MUTATION>['files'],
  ): Promise<OperationData<typeof ATTACH_SKILLS_MUTATION>['attachSkills']> {
    const { attachSkills } = await this.#connection.executeQuery(ATTACH_SKILLS_MUTATION, { files });
    await this.#refreshRunState();
    return attachSkills;
  }

  /** Finishes the run, invalidates its token and records the sequence of tool calls. */
  async finish(outcome: 'SUCCESS' | 'FAILURE' | 'CANCELLED' = 'SUCCESS'): Promise<void> {
    const toolSequence = this.#toolSequence.slice(0, MAX_TOOL_SEQUENCE_LENGTH);
    await this.#connection.executeQuery(FINISH_RUN_MUTATION, { outcome, toolSequence });
  }

  async #callBuiltInTool(name: string, input: unknown): Promise<unknown> {
    const { callTool } = await this.#connection.executeQuery(CALL_TOOL_MUTATION, {
      name,
      arguments: isProperties(input) ? input : {},
    });
    if (callTool.success) await this.#refreshRunState();
    return callTool.result;
  }

  /** Tool calls can be concurrent, so only the response to the latest request is applied. */
  async #refreshRunState(): Promise<void> {
    const sequenceNumber = ++this.#refreshSequenceNumber;
    const { runState } = await this.#connection.executeQuery(RUN_STATE_QUERY);
    if (sequenceNumber !== this.#refreshSequenceNumber) return;
    this.#turnConfiguration = { ...this.#turnConfiguration, ...runState };
  }
}
