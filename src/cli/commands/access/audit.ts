import { type Command, Option } from 'commander';
import { fetchAllNodes } from '../../../client/pagination.ts';
import { connectToServer, queryServer } from '../../connect.ts';
import { resolveAgentPath } from '../../node-paths.ts';
import { formatTable, printResult } from '../../output.ts';
import {
  addNodeCommand,
  collectCommaSeparatedValues,
  type NodeCommandOptions,
  parseCount,
} from '../command-helpers.ts';

const OPERATIONS = {
  read: 'READ',
  create: 'CREATE',
  update: 'UPDATE',
  delete: 'DELETE',
  approve: 'APPROVE',
} as const;

interface ExplainAccessOptions extends NodeCommandOptions {
  user?: string;
  group?: string[];
  agent?: string;
  operation: keyof typeof OPERATIONS;
}

interface AuditOptions extends NodeCommandOptions {
  actor?: string;
  action?: string;
  limit: number;
}

export function registerAuditCommands(program: Command): void {
  addNodeCommand(program, 'why <path>', "explain a user's or an agent's access to a node")
    .option('--user <id>', 'the user; with --agent, the user that the agent acts for')
    .option(
      '--group <groups>',
      "groups that the user's JWT would add (repeatable)",
      collectCommaSeparatedValues,
    )
    .option('--agent <agent>', "an agent's path, or its name under /agents")
    .addOption(
      new Option('--operation <name>', 'the operation to check')
        .choices(Object.keys(OPERATIONS))
        .default('read'),
    )
    .action(printAccessExplanation);

  addNodeCommand(program, 'audit [path]', 'print the audit log, newest first')
    .option('--actor <name>', "only this user's or agent's events")
    .option('--action <name>', 'only this action, such as update or token')
    .option('--limit <count>', 'the maximum number of events', parseCount, 50)
    .action(printAuditLog);
}

async function printAccessExplanation(path: string, options: ExplainAccessOptions): Promise<void> {
  const { workspace, user, group: groups } = options;
  const agent = options.agent === undefined ? undefined : resolveAgentPath(options.agent);
  const { explainAccess } = await queryServer(
    /* GraphQL */ `query (
      $path: String!, $workspace: String, $user: String, $groups: [String!], $agent: String, $operation: Operation!
    ) {
      explainAccess(
        path: $path, workspace: $workspace, user: $user, groups: $groups, agent: $agent, operation: $operation
      ) { allowed summary hiddenFields checks { holder role permission applies reason } }
    }`,
    { path, workspace, user, groups, agent, operation: OPERATIONS[options.operation] },
  );
  printResult(options, explainAccess, ({ summary, hiddenFields, checks }) => {
    const fieldsLine = hiddenFields.length > 0 ? `Hidden fields: ${hiddenFields.join(', ')}` : '';
    const rows = checks.map((row) => [
      row.applies ? 'yes' : 'no',
      row.holder,
      row.role,
      row.reason,
    ]);
    return [summary, fieldsLine, formatTable(rows)].filter(Boolean).join('\n\n');
  });
}

async function printAuditLog(path: string | undefined, options: AuditOptions): Promise<void> {
  const { workspace, actor, action, limit } = options;
  const connection = await connectToServer();
  const query = /* GraphQL */ `query (
    $path: String, $workspace: String, $actor: String, $action: String, $first: Int!, $after: String
  ) {
    auditEvents(
      path: $path, workspace: $workspace, actor: $actor, action: $action, first: $first, after: $after
    ) {
      nodes { id at actor action workspace path versionBefore versionAfter detail }
      pageInfo { hasNextPage endCursor }
    }
  }`;
  const filter = { path, workspace, actor, action };
  const events = await fetchAllNodes(
    async (page) => (await connection.executeQuery(query, { ...filter, ...page })).auditEvents,
    { limit },
  );
  const rows = events.map(({ at, actor, action, path, versionBefore, versionAfter, detail }) => {
    const versions = [...new Set([versionBefore, versionAfter])].filter(Boolean);
    const transition = versions.map((version) => `v${version}`).join(' -> ');
    return [at, actor, action, [path, transition, detail].filter(Boolean).join(' ')];
  });
  printResult(options, events, () => formatTable(rows));
}
