import type { Command } from 'commander';
import { Connection } from '../../../client/connection.ts';
import { ApplicationError } from '../../../common/errors.ts';
import { connectToServer } from '../../connect.ts';
import { formatCount, formatTable, type JsonOption, printResult } from '../../output.ts';
import { addJsonCommand } from '../command-helpers.ts';

const CREDENTIAL_FRAGMENT = /* GraphQL */ `
  fragment CredentialFields on CredentialSummary { id type owner label createdAt }
`;

interface TenantOptions extends JsonOption {
  allTenants?: boolean;
}

export function registerCredentialCommands(program: Command): void {
  const parent = program
    .command('credentials')
    .description('suspend and resume tokens, feeds and run tokens');
  const addCommand = (usage: string, description: string): Command =>
    addJsonCommand(parent, usage, description).option('--all-tenants', 'in every tenant');
  addCommand('suspend', 'suspend every credential except the one in use').action(
    suspendCredentials,
  );
  addCommand('suspended', 'list the suspended credentials').action(listSuspendedCredentials);
  addCommand('resume [ids...]', 'resume suspended credentials; revoked ones stay revoked')
    .option('--all', 'every suspended credential')
    .action(resumeCredentials);
}

/**
 * Runs `request` in the current tenant, or in all if `allTenants`, and adds `tenant` to each row.
 */
async function queryTenants<Result extends object>(
  { allTenants }: TenantOptions,
  request: (connection: Connection) => Promise<Result[]>,
): Promise<(Result & { tenant: string })[]> {
  const connection = await connectToServer();
  const { viewer, tenants } = await connection.executeQuery(
    /* GraphQL */ `{ viewer { tenant } tenants { name } }`,
  );
  const token = connection.headers.authorization?.replace(/^Bearer /, '') ?? '';
  const results: (Result & { tenant: string })[][] = [];
  for (const tenant of allTenants ? tenants.map(({ name }) => name) : [viewer.tenant]) {
    const rows = await request(new Connection({ url: connection.url, token, tenant }));
    results.push(rows.map((row) => ({ tenant, ...row })));
  }
  return results.flat();
}

async function suspendCredentials(options: TenantOptions): Promise<void> {
  const mutation = /* GraphQL */ `mutation { suspendCredentials { ...CredentialFields } } ${CREDENTIAL_FRAGMENT}`;
  const suspended = await queryTenants(
    options,
    async (connection) => (await connection.executeQuery(mutation)).suspendCredentials,
  );
  printResult(options, suspended, ({ length }) => `Suspended ${formatCount(length, 'credential')}`);
}

async function resumeCredentials(
  ids: string[],
  options: TenantOptions & { all?: boolean },
): Promise<void> {
  if (options.allTenants && ids.length > 0) {
    const cause = '--all-tenants cannot be combined with ids, which belong to one tenant';
    throw new ApplicationError('BAD_INPUT', `${cause}; use --tenant NAME, or --all`);
  }
  const mutation = /* GraphQL */ `mutation ($ids: [ID!], $all: Boolean!) {
    resumeCredentials(ids: $ids, all: $all) { ...CredentialFields }
  } ${CREDENTIAL_FRAGMENT}`;
  const variables = { ids, all: options.all ?? false };
  const credentials = await queryTenants(
    options,
    async (connection) => (await connection.executeQuery(mutation, variables)).resumeCredentials,
  );
  printResult(options, credentials, ({ length }) => `Resumed ${formatCount(length, 'credential')}`);
}

async function listSuspendedCredentials(options: TenantOptions): Promise<void> {
  const query = /* GraphQL */ `{ suspendedCredentials { ...CredentialFields } } ${CREDENTIAL_FRAGMENT}`;
  const credentials = await queryTenants(
    options,
    async (connection) => (await connection.executeQuery(query)).suspendedCredentials,
  );
  const rows = credentials.map(({ tenant, id, type, owner, createdAt, label }) => {
    return [tenant, id, type.toLowerCase(), owner, createdAt, label ?? ''];
  });
  const header = ['TENANT', 'ID', 'TYPE', 'OWNER', 'CREATED', 'LABEL'];
  printResult(options, credentials, () =>
    rows.length > 0 ? formatTable([header, ...rows]) : 'No credential is suspended.',
  );
}
