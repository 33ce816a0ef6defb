import { expect, test } from 'vitest';
import { importOverHttp } from '../packages/support.ts';
import { buildSkillText, writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function listStatuses(client) {
  const { tokens } = await client.executeQuery('{ tokens { nodes { status } } }');
  return tokens.nodes.map(({ status }) => status);
}

async function getHttpStatus(client) {
  return (await client.postGraphql('{ viewer { actor } }')).status;
}

function writePackage(version) {
  const formatNode = (type, properties) =>
    `# ${version}\nnode_type: raisin:${type}\nproperties: ${JSON.stringify(properties)}\n`;
  const accessDirectory = 'content/_raisin__access_control';
  return writeFileTree({
    'manifest.yaml': `name: team\nversion: ${version}\n`,
    'content/functions/skills/a/SKILL.md': buildSkillText('a'),
    'content/functions/agents/desk/.node.yaml': formatNode('AIAgent', {}),
    [`${accessDirectory}/users/ada/.node.yaml`]: formatNode('User', {
      user_id: 'ada',
      groups: ['staff'],
    }),
    [`${accessDirectory}/groups/staff/.node.yaml`]: formatNode('Group', { roles: ['reader'] }),
    [`${accessDirectory}/roles/reader/.node.yaml`]: formatNode('Role', { inherits: ['viewer'] }),
  });
}

test("a token's status follows its user", async () => {
  const admin = await server.createTenant();
  const user = await admin.createUser('ada');
  expect(await listStatuses(user)).toEqual(['ACTIVE']);
  await admin.runCli(['user', 'set', 'ada', '--disable']);
  expect(await listStatuses(admin)).toEqual(['OWNER_DISABLED']);
  expect((await admin.runCli(['token', 'list'])).stdout).toMatch('owner disabled');
  await admin.executeQuery(
    'mutation { saveUser(input: { userId: "ada", enabled: true }) { userId } }',
  );
  expect(await listStatuses(admin)).toEqual(['ACTIVE']);
  await admin.executeQuery('mutation { deleteUser(userId: "ada") }');
  await admin.createUser('ada');
  expect(await listStatuses(admin)).toEqual(['ACTIVE', 'OWNER_DELETED']);
});

test("a token's and a feed's status follow their agent", async () => {
  const admin = await server.createTenant();
  await admin.createAgent('/agents/a');
  const expectStatusAfter = async (mutation, status) => {
    await admin.executeQuery(`mutation { ${mutation} }`);
    expect(await listStatuses(admin)).toEqual([status]);
    expect(await admin.executeQuery('{ feeds { status } }')).toEqual({ feeds: [{ status }] });
  };
  await expectStatusAfter('publishFeed(input: { agent: "/agents/a" }) { path }', 'ACTIVE');
  await expectStatusAfter('moveNode(path: "/agents/a", to: "/agents/b") { path }', 'ACTIVE');
  await expectStatusAfter('deleteNode(path: "/agents/b") { count }', 'OWNER_DELETED');
  await expectStatusAfter('undeleteNode(path: "/agents/b") { count }', 'ACTIVE');
  await expectStatusAfter(
    'setAgentEnabled(path: "/agents/b", enabled: false) { id }',
    'OWNER_DISABLED',
  );
});

test.each([
  {
    kind: 'user',
    disable: ['user', 'set', 'ada', '--disable'],
    enable: ['user', 'set', 'ada', '--enable'],
  },
  {
    kind: 'group',
    disable: ['group', 'set', 'staff', '--disable'],
    enable: ['group', 'set', 'staff', '--enable'],
  },
  {
    kind: 'role',
    disable: ['role', 'set', 'reader', '--disable'],
    enable: ['role', 'set', 'reader', '--enable'],
  },
  { kind: 'agent', disable: ['agent', 'disable', 'desk'], enable: ['agent', 'enable', 'desk'] },
])(
  "a package's $kind can be disabled, and stays so after an upgrade",
  async ({ kind, disable, enable }) => {
    const admin = await server.createTenant();
    await importOverHttp(admin, writePackage('1.0.0'));
    const client = await admin.issueToken(
      kind === 'agent' ? { agent: '/agents/desk' } : { user: 'ada' },
    );
    const canReadSkill = async () =>
      Boolean((await client.postGraphql('{ skill(path: "/skills/a") { name } }')).data?.skill);
    expect(await canReadSkill()).toBe(true);
    expect(await admin.runCli(disable)).toMatchObject({ code: 0, stderr: '' });
    expect(await canReadSkill()).toBe(false);
    expect(await importOverHttp(admin, writePackage('1.1.0'))).toMatchObject({
      ok: true,
      updated: 5,
    });
    expect(await canReadSkill()).toBe(false);
    await admin.runCli(enable);
    expect(await canReadSkill()).toBe(true);
  },
);

test("saveUser disables a package's user when the other fields are unchanged, and only then", async () => {
  const admin = await server.createTenant();
  await importOverHttp(admin, writePackage('1.0.0'));
  const user = await admin.issueToken({ user: 'ada' });
  const saveUser = (roles) =>
    admin.executeQuery('mutation ($input: UserInput!) { saveUser(input: $input) { enabled } }', {
      input: { userId: 'ada', email: null, roles, enabled: false },
    });
  await expect(saveUser(['editor'])).rejects.toMatchObject({ code: 'READ_ONLY' });
  expect(await saveUser([])).toEqual({ saveUser: { enabled: false } });
  expect(await getHttpStatus(user)).toBe(401);
});
