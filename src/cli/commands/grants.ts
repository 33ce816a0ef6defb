import type { Command } from 'commander';
import type { GrantSummary } from '../../generated/operations.ts';
import { connectToServer, queryServer } from '../connect.ts';
import { createPathNotFoundError, resolveAgentPath } from '../node-paths.ts';
import { printResult, sanitizeTerminalText } from '../output.ts';
import {
  addNodeCommand,
  collectOptionValues,
  type NodeCommandOptions,
  parseCount,
  validateStepOptions,
} from './command-helpers.ts';

interface AgentOptions extends NodeCommandOptions {
  title?: string;
  prompt?: string;
  provider?: string;
  model?: string;
  rule?: string[];
  tool?: string[];
  skill?: string[];
  role?: string[];
  globalSkills: boolean;
}

interface PromptOptions extends NodeCommandOptions {
  xml?: boolean;
  flow?: string;
  step?: string;
}

const GRANT_SUMMARY_FRAGMENT = /* GraphQL */ `fragment GrantSummary on Grant {
  skills { name source } excluded { name source detail } notices
}`;

export function registerGrantCommands(program: Command): void {
  const agentCommand = program.command('agent').description('manage agents');
  addNodeCommand(agentCommand, 'create <agent>', 'create an agent; a bare name goes under /agents')
    .option('--title <text>', 'its display name')
    .option('--prompt <text>', 'its system prompt')
    .option('--provider <name>', 'the provider of its model')
    .option('--model <name>', 'its model')
    .option('--rule <text>', 'a rule (repeatable)', collectOptionValues)
    .option('--tool <tool>', "a function's path or a host tool (repeatable)", collectOptionValues)
    .option('--skill <skill>', 'a path, a name or @bundle (repeatable)', collectOptionValues)
    .option('--role <role>', 'a role that replaces skill_reader (repeatable)', collectOptionValues)
    .option('--no-global-skills', 'grant only the skills that it lists')
    .action(createAgent);
  addNodeCommand(agentCommand, 'disable <agent>', 'reject its tokens, feeds and runs').action(
    (agent, options) => setAgentEnabled(agent, false, options),
  );
  addNodeCommand(agentCommand, 'enable <agent>', 'undo "agent disable"').action((agent, options) =>
    setAgentEnabled(agent, true, options),
  );

  addNodeCommand(program, 'grant <agent> <skills...>', 'grant skills, folders or @bundles')
    .option('--pin <version>', 'pin the skill to this version', parseCount)
    .action(grantSkills);

  addNodeCommand(program, 'ungrant <agent> <skills...>', 'undo "grant"').action(ungrantSkills);

  addNodeCommand(program, 'prompt <agent>', "print an agent's prompt, with its index of skills")
    .option('--xml', 'write the index as <available_skills>')
    .option('--flow <path>', 'with --step: the prompt in that step of this flow')
    .option('--step <id>', 'a step of --flow')
    .action(printAgentPrompt);
}

async function setAgentEnabled(
  pathOrName: string,
  enabled: boolean,
  options: NodeCommandOptions,
): Promise<void> {
  const path = resolveAgentPath(pathOrName);
  const { setAgentEnabled } = await queryServer(
    /* GraphQL */ `mutation ($path: String!, $workspace: String, $enabled: Boolean!) {
      setAgentEnabled(path: $path, workspace: $workspace, enabled: $enabled) { path enabled }
    }`,
    { path, workspace: options.workspace, enabled },
  );
  printResult(options, setAgentEnabled, () => `${enabled ? 'Enabled' : 'Disabled'} ${path}`);
}

async function createAgent(pathOrName: string, options: AgentOptions): Promise<void> {
  const { title, provider, model, workspace } = options;
  const optionalProperties = {
    title,
    provider,
    model,
    system_prompt: options.prompt,
    rules: options.rule,
    tools: options.tool,
    skills: options.skill,
    roles: options.role,
    global_skills: options.globalSkills ? undefined : false,
  };
  const properties = Object.fromEntries(
    Object.entries(optionalProperties).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, value]],
    ),
  );
  const path = resolveAgentPath(pathOrName);
  const { createAgent } = await queryServer(
    /* GraphQL */ `mutation ($path: String!, $workspace: String, $properties: JSON) {
      createAgent(path: $path, workspace: $workspace, input: { properties: $properties }) {
        id path grant { ...GrantSummary }
      }
    } ${GRANT_SUMMARY_FRAGMENT}`,
    { path, workspace, properties },
  );
  printResult(options, createAgent, () => `Created ${path}`);
  printGrantWarnings(createAgent?.grant);
}

async function grantSkills(
  pathOrName: string,
  skills: string[],
  options: NodeCommandOptions & { pin?: number },
): Promise<void> {
  const connection = await connectToServer();
  const agent = resolveAgentPath(pathOrName);
  const updatedAgents = [];
  for (const skill of skills) {
    const { grantSkill } = await connection.executeQuery(
      /* GraphQL */ `mutation ($agent: String!, $workspace: String, $skill: String!, $version: Int) {
        grantSkill(agent: $agent, workspace: $workspace, skill: $skill, version: $version) {
          path grant { ...GrantSummary }
        }
      } ${GRANT_SUMMARY_FRAGMENT}`,
      { agent, skill, workspace: options.workspace, version: options.pin },
    );
    updatedAgents.push(grantSkill);
    if (!options.json) console.log(sanitizeTerminalText(`Granted ${skill} to ${agent}`));
  }
  const updatedAgent = updatedAgents.at(-1);
  printResult(options, updatedAgent, () => '');
  printGrantWarnings(updatedAgent?.grant);
}

async function ungrantSkills(
  pathOrName: string,
  skills: string[],
  options: NodeCommandOptions,
): Promise<void> {
  const connection = await connectToServer();
  const agent = resolveAgentPath(pathOrName);
  let updatedAgent: unknown;
  for (const skill of skills) {
    const { ungrantSkill } = await connection.executeQuery(
      /* GraphQL */ `mutation ($agent: String!, $workspace: String, $skill: String!) {
        ungrantSkill(agent: $agent, workspace: $workspace, skill: $skill) {
          path grant { skills { name source } }
        }
      }`,
      { agent, skill, workspace: options.workspace },
    );
    updatedAgent = ungrantSkill;
    if (!options.json) console.log(sanitizeTerminalText(`Removed ${skill} from ${agent}`));
  }
  printResult(options, updatedAgent, () => '');
}

async function printAgentPrompt(pathOrName: string, options: PromptOptions): Promise<void> {
  const { flow = '/', step = '', workspace } = options;
  validateStepOptions(options);
  const path = resolveAgentPath(pathOrName);
  const inStep = options.step !== undefined;
  const format = options.xml ? 'XML' : 'MARKDOWN';
  const response = await queryServer(
    /* GraphQL */ `
      query ($path: String!, $workspace: String, $step: StepInput!, $inStep: Boolean!, $format: IndexFormat!) {
        agent(path: $path, workspace: $workspace) @skip(if: $inStep) { grant { ...Prompt } }
        step(input: $step) @include(if: $inStep) { grant(agent: $path) { ...Prompt } }
      }
      fragment Prompt on Grant {
        agent { path }
        prompt(format: $format)
        index(format: $format)
        tools { name description inputSchema }
      }`,
    { path, workspace, inStep, step: { flow, workspace, id: step }, format },
  );
  const grant = (response.agent ?? response.step)?.grant;
  if (inStep && grant?.agent.path !== path) {
    throw createPathNotFoundError(`step "${step}" of ${path}`, flow);
  }
  if (!grant) throw createPathNotFoundError('agent', path);
  // Piped output is not sanitized, so that a program receives the exact prompt.
  if (options.json || process.stdout.isTTY) printResult(options, grant, () => grant.prompt);
  else process.stdout.write(grant.prompt);
}

function printGrantWarnings(grant: GrantSummary | null | undefined): void {
  const exclusions = (grant?.excluded ?? [])
    .filter(({ source }) => source === 'AGENT')
    .map(({ name, detail }) => `${name} is listed but excluded from the grant: ${detail}`);
  for (const line of [...exclusions, ...(grant?.notices ?? [])]) {
    console.error(sanitizeTerminalText(`warning: ${line}`));
  }
}
