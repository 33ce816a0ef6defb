import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { fetchAllNodes } from '../../../client/pagination.ts';
import { ApplicationError } from '../../../common/errors.ts';
import { isProperties, type Json } from '../../../formats/properties.ts';
import { connectToServer, queryServer } from '../../connect.ts';
import { formatTable, type JsonOption, printResult } from '../../output.ts';
import {
  addJsonCommand,
  collectCommaSeparatedValues,
  collectOptionValues,
} from '../command-helpers.ts';

interface EnabledOptions extends JsonOption {
  enable?: boolean;
  disable?: boolean;
}

interface UserOptions extends EnabledOptions {
  email?: string;
  role?: string[];
  group?: string[];
}

interface RoleOptions extends EnabledOptions {
  description?: string;
  inherit?: string[];
  read?: string[];
  permissions?: string;
}

const DELETE_MUTATIONS = {
  user: /* GraphQL */ `mutation ($id: String!) { id: deleteUser(userId: $id) }`,
  group: /* GraphQL */ `mutation ($id: String!) { id: deleteGroup(groupId: $id) }`,
  role: /* GraphQL */ `mutation ($id: String!) { id: deleteRole(roleId: $id) }`,
} as const;

/** Adds the `set`, `list` and `delete` subcommands of `kind`, and returns the `set` command. */
function addIdentityCommands(
  program: Command,
  kind: keyof typeof DELETE_MUTATIONS,
  printList: (options: JsonOption) => Promise<void>,
): Command {
  const parent = program.command(kind).description(`manage ${kind}s`);
  const setCommand = addJsonCommand(parent, 'set <id>', `create or update a ${kind}`);
  addJsonCommand(parent, 'list', `list ${kind}s`).action(printList);
  addJsonCommand(parent, 'delete <id>', `delete a ${kind}`).action(async (id, options) => {
    const result = await queryServer(DELETE_MUTATIONS[kind], { id });
    printResult(options, result, () => `Deleted the ${kind} ${id}`);
  });
  return setCommand.alias('create');
}

export function registerIdentityCommands(program: Command): void {
  addIdentityCommands(program, 'user', printUserList)
    .option('--email <address>', 'the value of auth.email in conditions')
    .addOption(createListOption('--role <roles>', 'the roles'))
    .addOption(createListOption('--group <groups>', 'the groups'))
    .option('--disable', 'reject every credential of the user')
    .option('--enable', 'undo --disable')
    .action(saveUser);
  addIdentityCommands(program, 'group', printGroupList)
    .addOption(createListOption('--role <roles>', 'the roles'))
    .option('--disable', "ignore the group's roles")
    .option('--enable', 'undo --disable')
    .action(saveGroup);
  addIdentityCommands(program, 'role', printRoleList)
    .option('--description <text>', 'the purpose of the role')
    .addOption(createListOption('--inherit <roles>', 'the inherited roles'))
    .option('--permissions <file>', 'its permissions, as a YAML or JSON list; - is standard input')
    .option(
      '--read <glob>',
      'a permission to read these paths in functions (repeatable)',
      collectOptionValues,
    )
    .option('--disable', "ignore the role's permissions")
    .option('--enable', 'undo --disable')
    .action(saveRole);
}

function createListOption(flags: string, subject: string): Option {
  const description = `replace ${subject} (repeatable; "" for none)`;
  return new Option(flags, description).argParser(collectCommaSeparatedValues);
}

function parseEnabledOptions({ enable, disable }: EnabledOptions): boolean | undefined {
  return disable ? false : enable;
}

async function saveUser(userId: string, options: UserOptions): Promise<void> {
  const { email, role: roles, group: groups } = options;
  const enabled = parseEnabledOptions(options);
  const { saveUser } = await queryServer(
    /* GraphQL */ `mutation ($input: UserInput!) {
      saveUser(input: $input) { userId email roles groups enabled }
    }`,
    { input: { userId, email, roles, groups, enabled } },
  );
  printResult(options, saveUser, () => `Saved the user ${userId}`);
}

async function saveGroup(
  groupId: string,
  options: EnabledOptions & { role?: string[] },
): Promise<void> {
  const { saveGroup } = await queryServer(
    /* GraphQL */ `mutation ($input: GroupInput!) { saveGroup(input: $input) { groupId roles enabled } }`,
    { input: { groupId, roles: options.role, enabled: parseEnabledOptions(options) } },
  );
  printResult(options, saveGroup, () => `Saved the group ${groupId}`);
}

async function saveRole(roleId: string, options: RoleOptions): Promise<void> {
  const { description, inherit: inherits, read, permissions: file } = options;
  const enabled = parseEnabledOptions(options);
  const readRules = read?.map((path) => ({ workspace: 'functions', path, operations: ['read'] }));
  const permissions = file ? (await readPermissionsFile(file)).concat(readRules ?? []) : readRules;
  const { saveRole } = await queryServer(
    /* GraphQL */ `mutation ($input: RoleInput!) {
      saveRole(input: $input) { roleId description inherits permissions enabled }
    }`,
    { input: { roleId, description, inherits, permissions, enabled } },
  );
  printResult(options, saveRole, () => `Saved the role ${roleId}`);
}

async function readPermissionsFile(file: string): Promise<Json[]> {
  const { parseYamlDocument } = await import('../../../formats/yaml.ts');
  const { decodeText } = await import('../../../formats/text-decoding.ts');
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file)).catch((cause) => {
    const message = `cannot read ${file} (${cause.code}); pass the path of a YAML or JSON file`;
    throw new ApplicationError('BAD_INPUT', message, { cause });
  });
  const result = parseYamlDocument(decodeText(bytes), 'verbatim');
  if ('error' in result) {
    const { line, cause } = result.error;
    throw new ApplicationError('BAD_INPUT', `${file}:${line}: ${cause}; correct the YAML`);
  }
  if (Array.isArray(result.value)) return result.value;
  const cause = `${file} must contain a list${isProperties(result.value) ? ', not a mapping' : ''}`;
  throw new ApplicationError('BAD_INPUT', `${cause}; start each permission with "- "`);
}

function formatId(id: string, enabled: boolean | null): string {
  return enabled === false ? `${id} (disabled)` : id;
}

async function printUserList(options: JsonOption): Promise<void> {
  const connection = await connectToServer();
  const query = /* GraphQL */ `query ($first: Int!, $after: String) {
    users(first: $first, after: $after) {
      nodes { userId email roles groups enabled } pageInfo { hasNextPage endCursor }
    }
  }`;
  const users = await fetchAllNodes(
    async (page) => (await connection.executeQuery(query, page)).users,
  );
  const rows = users.map(({ userId, roles, groups, email, enabled }) => [
    formatId(userId, enabled),
    roles.join(', '),
    groups.join(', '),
    email ?? '',
  ]);
  printResult(options, users, () => formatTable([['USER', 'ROLES', 'GROUPS', 'EMAIL'], ...rows]));
}

async function printGroupList(options: JsonOption): Promise<void> {
  const connection = await connectToServer();
  const query = /* GraphQL */ `query ($first: Int!, $after: String) {
    groups(first: $first, after: $after) { nodes { groupId roles enabled } pageInfo { hasNextPage endCursor } }
  }`;
  const groups = await fetchAllNodes(
    async (page) => (await connection.executeQuery(query, page)).groups,
  );
  const rows = groups.map(({ groupId, roles, enabled }) => [
    formatId(groupId, enabled),
    roles.join(', '),
  ]);
  printResult(options, groups, () => formatTable([['GROUP', 'ROLES'], ...rows]));
}

async function printRoleList(options: JsonOption): Promise<void> {
  const { roles } = await queryServer(
    /* GraphQL */ `{ roles { roleId path description inherits permissions enabled } }`,
  );
  const rows = roles.map(({ roleId, path, inherits, description, enabled }) => [
    formatId(roleId, enabled),
    path ?? 'built in',
    inherits.join(', '),
    description ?? '',
  ]);
  printResult(options, roles, () =>
    formatTable([['ROLE', 'NODE', 'INHERITS', 'DESCRIPTION'], ...rows]),
  );
}
