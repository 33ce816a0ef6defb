import type { Command } from 'commander';
import { fetchAllNodes } from '../../../client/pagination.ts';
import { connectToServer, queryServer } from '../../connect.ts';
import { resolveAgentPath } from '../../node-paths.ts';
import { formatTable, type JsonOption, printResult, sanitizeTerminalText } from '../../output.ts';
import { addJsonCommand } from '../command-helpers.ts';

interface TokenOwnerOptions extends JsonOption {
  agent?: string;
  workspace?: string;
  user?: string;
}

export function registerTokenCommands(program: Command): void {
  const tokenCommand = program.command('token').description('manage tokens');
  const addOwnerCommand = (usage: string, description: string): Command =>
    addJsonCommand(tokenCommand, usage, description)
      .option('--agent <agent>', "an agent's path, or its name under /agents")
      .option('--workspace <name>', "the agent's workspace (default: functions)")
      .option('--user <id>', "a user's id");

  addOwnerCommand('create', 'issue a token for an agent or a user, and print its secret')
    .option('--label <text>', 'a note on where the token is used')
    .option('--expires <when>', 'a lifetime such as 30d, or a time in ISO 8601')
    .action(runCreateTokenCommand);
  addOwnerCommand('list', 'list tokens, newest first').action(printTokenList);
  addJsonCommand(tokenCommand, 'revoke <id>', 'revoke a token on every server immediately').action(
    runRevokeTokenCommand,
  );
  addJsonCommand(program, 'whoami', 'print the current identity').action(printViewer);
}

function buildTokenOwnerInput({ agent, workspace, user }: TokenOwnerOptions) {
  return { agent: agent === undefined ? undefined : resolveAgentPath(agent), workspace, user };
}

async function runCreateTokenCommand(
  options: TokenOwnerOptions & { label?: string; expires?: string },
): Promise<void> {
  const { label, expires } = options;
  const lifetime = /^\d{4}-/.test(expires ?? '') ? { expiresAt: expires } : { expiresIn: expires };
  const { createToken } = await queryServer(
    /* GraphQL */ `mutation ($input: TokenInput!) {
      createToken(input: $input) { id secret kind holder label expiresAt }
    }`,
    { input: { ...buildTokenOwnerInput(options), ...lifetime, label } },
  );
  // Only the secret goes to standard output, so that a script can capture it.
  printResult(options, createToken, ({ secret }) => secret);
  if (options.json) return;
  const { id, holder, expiresAt } = createToken;
  const expirySuffix = expiresAt ? `, until ${expiresAt}` : '';
  const notice = `Token ${id} for ${holder}${expirySuffix}. Its secret is not shown again.`;
  console.error(sanitizeTerminalText(notice));
}

async function printTokenList(options: TokenOwnerOptions): Promise<void> {
  const connection = await connectToServer();
  const tokens = await fetchAllNodes(async (page) => {
    const { tokens } = await connection.executeQuery(
      /* GraphQL */ `query ($agent: String, $workspace: String, $user: String, $first: Int!, $after: String) {
        tokens(agent: $agent, workspace: $workspace, user: $user, first: $first, after: $after) {
          nodes { id kind holder label status createdBy createdAt expiresAt revokedAt }
          pageInfo { hasNextPage endCursor }
        }
      }`,
      { ...buildTokenOwnerInput(options), ...page },
    );
    return tokens;
  });
  const rows = tokens.map(({ id, holder, status, expiresAt, label }) => [
    id,
    holder,
    status.toLowerCase().replace('_', ' '),
    expiresAt ?? 'never',
    label ?? '',
  ]);
  printResult(options, tokens, () =>
    formatTable([['ID', 'OWNER', 'STATUS', 'EXPIRES', 'LABEL'], ...rows]),
  );
}

async function runRevokeTokenCommand(id: string, options: JsonOption): Promise<void> {
  const { revokeToken } = await queryServer(
    /* GraphQL */ `mutation ($id: ID!) { revokeToken(id: $id) { id holder revokedAt } }`,
    { id },
  );
  printResult(options, revokeToken, ({ holder }) => `Revoked the token ${id} of ${holder}`);
}

async function printViewer(options: JsonOption): Promise<void> {
  const { viewer } = await queryServer(
    /* GraphQL */ `{ viewer { kind tenant actor userId roles isAdmin expiresAt } }`,
  );
  printResult(options, viewer, ({ actor, tenant, roles, expiresAt }) =>
    formatTable([
      ['actor', actor],
      ['tenant', tenant],
      ['roles', roles.join(', ') || 'none'],
      ['expires', expiresAt ?? 'never'],
    ]),
  );
}
