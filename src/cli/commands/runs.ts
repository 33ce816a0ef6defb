import { type Command, Option } from 'commander';
import { fetchAllNodes } from '../../client/pagination.ts';
import { ApplicationError } from '../../common/errors.ts';
import { connectToServer, queryServer } from '../connect.ts';
import { formatTurn, TURN_FRAGMENT } from '../formatting/format-turn.ts';
import { createPathNotFoundError, resolveAgentPath } from '../node-paths.ts';
import { formatTable, formatTableSection, printResult } from '../output.ts';
import {
  addNodeCommand,
  collectOptionValues,
  type NodeCommandOptions,
  parseCount,
  validateStepOptions,
} from './command-helpers.ts';

const RUN_STATUSES = {
  running: 'RUNNING',
  expired: 'EXPIRED',
  success: 'SUCCESS',
  failure: 'FAILURE',
  cancelled: 'CANCELLED',
} as const;
const TURN_PAGE_SIZE = 5;
const EVENT_PAGE_SIZE = 200;

interface PreviewRunOptions extends NodeCommandOptions {
  surface?: string;
  user?: string;
  flow?: string;
  step?: string;
  tool?: string[];
  server?: string[];
}

interface ListRunsOptions extends NodeCommandOptions {
  agent?: string;
  user?: string;
  status?: keyof typeof RUN_STATUSES;
  limit: number;
}

export function registerRunCommands(program: Command): void {
  addNodeCommand(program, 'run <agent> [message...]', 'preview the prompt, skills and tools')
    .option('--surface <name>', 'the surface that the message comes from')
    .option('--user <id>', 'on behalf of this user')
    .option('--flow <path>', 'with --step: in that step of this flow')
    .option('--step <id>', 'a step of --flow')
    .option('--tool <name>', 'a tool available on the host (repeatable)', collectOptionValues)
    .option('--server <name>', 'a server available on the host (repeatable)', collectOptionValues)
    .action(printRunPreview);

  addNodeCommand(program, 'runs [id]', 'list runs, or show the turns and events of one run')
    .option('--agent <agent>', "only this agent's runs")
    .option('--user <id>', "only this user's runs")
    .addOption(new Option('--status <status>', 'the run status').choices(Object.keys(RUN_STATUSES)))
    .option('--limit <count>', 'the maximum number of runs', parseCount, 20)
    .action((id: string | undefined, options: ListRunsOptions) =>
      id ? printRun(id, options) : printRunList(options),
    );

  addNodeCommand(program, 'usage [path]', 'show load counts of the skills at or under a path')
    .option('--agent <agent>', 'show what this agent has used')
    .option('--never', 'only the skills that were never used')
    .action(printSkillUsage);
}

async function printRunPreview(
  agent: string,
  words: string[],
  options: PreviewRunOptions,
): Promise<void> {
  const { flow, step, workspace, surface, user } = options;
  validateStepOptions(options);
  const { previewRun } = await queryServer(
    /* GraphQL */ `query ($input: StartRunInput!) {
      previewRun(input: $input) {
        prompt provider model stepPrompt
        tools { name description inputSchema builtIn preapproved }
        turn { ...Turn }
      }
    } ${TURN_FRAGMENT}`,
    {
      input: {
        agent: resolveAgentPath(agent),
        step: flow && step ? { flow, workspace, id: step } : undefined,
        message: words.length > 0 ? words.join(' ') : undefined,
        tools: options.tool,
        servers: options.server,
        workspace,
        surface,
        user,
      },
    },
  );
  printResult(
    options,
    previewRun,
    ({ turn, prompt }) => `${formatTurn(turn)}\n\nPrompt\n------\n${prompt}`,
  );
}

async function printRunList(options: ListRunsOptions): Promise<void> {
  const { agent, user, workspace, limit: first } = options;
  const status = options.status && RUN_STATUSES[options.status];
  const { runs } = await queryServer(
    /* GraphQL */ `query ($agent: String, $workspace: String, $user: String, $status: RunStatus, $first: Int!) {
      runs(agent: $agent, workspace: $workspace, user: $user, status: $status, first: $first) {
        nodes { id startedAt status agentPath user message }
      }
    }`,
    { agent: agent && resolveAgentPath(agent), workspace, user, status, first },
  );
  const rows = runs.nodes.map((run) => [
    run.id,
    run.startedAt,
    run.status.toLowerCase(),
    run.agentPath,
    run.user ?? '',
    run.message?.slice(0, 120) ?? '',
  ]);
  printResult(options, runs.nodes, () => formatTable(rows) || 'No runs');
}

async function printRun(id: string, options: NodeCommandOptions): Promise<void> {
  const connection = await connectToServer();
  const fetchRunPage = async (turn?: string, event?: string) => {
    const { run } = await connection.executeQuery(
      /* GraphQL */ `query ($id: ID!, $turn: ID, $event: ID, $turnCount: Int!, $eventCount: Int!) {
        run(id: $id) {
          id status agentPath flow stepId user startedAt finishedAt toolSequence
          turns(first: $turnCount, after: $turn) { ...Turn }
          events(first: $eventCount, after: $event) {
            id at kind skillName skill { path version } file toolName stage reason
          }
        }
      } ${TURN_FRAGMENT}`,
      { id, turn, event, turnCount: TURN_PAGE_SIZE, eventCount: EVENT_PAGE_SIZE },
    );
    if (run) return run;
    const cause = `there is no run with id ${JSON.stringify(id.slice(0, 80))}`;
    throw new ApplicationError('NOT_FOUND', `${cause}; see "skillgraph runs"`);
  };
  const run = await fetchRunPage();
  let page = run;
  while (page.turns.length >= TURN_PAGE_SIZE || page.events.length >= EVENT_PAGE_SIZE) {
    page = await fetchRunPage(run.turns.at(-1)?.id, run.events.at(-1)?.id);
    run.turns.push(...page.turns);
    run.events.push(...page.events);
  }
  const events = run.events.map((event) => [
    event.at,
    event.kind.toLowerCase().replace('_', ' '),
    `${event.skillName ?? ''}${event.skill ? ` v${event.skill.version}` : ''}`,
    [event.file, event.stage && `${event.toolName} (${event.stage}):`, event.reason].join(' '),
  ]);
  const step = run.flow ? `, step ${run.stepId} of ${run.flow}` : '';
  const sections = [
    `Run of ${run.agentPath}${step}${run.user ? ` for ${run.user}` : ''}: ${run.status.toLowerCase()}`,
    ...run.turns.map((turn, index) => `Turn ${index + 1} at ${turn.at}\n${formatTurn(turn)}`),
    formatTableSection('Events', events),
    run.toolSequence.length > 0 ? `Tools called\n  ${run.toolSequence.join(', ')}` : '',
  ];
  printResult(options, run, () => sections.filter(Boolean).join('\n\n'));
}

async function printSkillUsage(
  under = '/',
  options: NodeCommandOptions & { agent?: string; never?: boolean },
): Promise<void> {
  const connection = await connectToServer();
  const { workspace } = options;
  const usageByPath = new Map<string, { loads: number; lastUsedAt?: string | null }>();
  if (options.agent) {
    const path = resolveAgentPath(options.agent);
    const { agent } = await connection.executeQuery(
      /* GraphQL */ `query ($path: String!, $workspace: String) {
        agent(path: $path, workspace: $workspace) {
          grant { skills { skill { path } } }
          usage { loads lastUsedAt skill { path } }
        }
      }`,
      { path, workspace },
    );
    if (!agent) throw createPathNotFoundError('agent', path);
    for (const { skill } of agent.grant?.skills ?? []) usageByPath.set(skill.path, { loads: 0 });
    for (const { skill, ...usage } of agent.usage) usageByPath.set(skill.path, usage);
  } else {
    const skills = await fetchAllNodes(async (page) => {
      const response = await connection.executeQuery(
        /* GraphQL */ `query ($under: String!, $workspace: String, $first: Int!, $after: String) {
          skills(under: $under, workspace: $workspace, first: $first, after: $after) {
            nodes { path usage { loads lastUsedAt } }
            pageInfo { hasNextPage endCursor }
          }
        }`,
        { under, workspace, ...page },
      );
      return response.skills;
    });
    for (const { path, usage } of skills) usageByPath.set(path, usage);
  }
  const entries = Array.from(usageByPath, ([path, usage]) => ({ path, lastUsedAt: null, ...usage }))
    .filter(({ path }) => `${path}/`.startsWith(under.replace(/\/?$/, '/')))
    .filter(({ loads }) => !options.never || loads === 0)
    .sort((a, b) => b.loads - a.loads);
  const rows = entries.map((entry) => [`${entry.loads}`, entry.lastUsedAt ?? 'never', entry.path]);
  printResult(options, entries, () =>
    rows.length > 0 ? formatTable([['USES', 'LAST', 'SKILL'], ...rows]) : 'No skills',
  );
}
