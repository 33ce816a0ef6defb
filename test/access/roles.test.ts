import { describe, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();
const READ_ALL = { path: '/**', operations: ['read'] };
const WRITE_ALL = { path: '/**', operations: ['read', 'create', 'update', 'delete'] };
const FORBIDDEN = { code: 'FORBIDDEN' };

const updateNode = (client, path, baseVersion, input) =>
  client.executeQuery(
    `mutation ($path: String!, $baseVersion: Int!, $input: NodeInput!) {
      updateNode(path: $path, baseVersion: $baseVersion, input: $input) { version }
    }`,
    { path, baseVersion, input },
  );

test('an invalid role is rejected when it is saved, with the property path', async () => {
  const admin = await server.createTenant();
  const expectRejectedRole = (permission, roleFields) =>
    expect(admin.createRole('r', [READ_ALL, permission], roleFields)).rejects;
  await expectRejectedRole({ ...READ_ALL, conditon: 'true' }).toThrow(
    'permissions[1]: Unrecognized key: "conditon"',
  );
  await expectRejectedRole(READ_ALL, { inherit: [] }).toThrow('Unrecognized key: "inherit"');
  await expectRejectedRole({ ...READ_ALL, operations: ['write'] }).toThrow(
    'permissions[1].operations[0]',
  );
  await expectRejectedRole({ ...READ_ALL, except_fields: ['metadata.cost'] }).toThrow(
    'whole top-level field',
  );
  for (const [condition, cause] of [
    ['node.team == ', 'permissions[1].condition: it does not compile: at 1:'],
    ["nod.team == 'a'", '"nod" is unknown'],
    ['node.team == a', '"a" is unknown'],
    ["auth.userid == 'a'", 'auth has no "userid"'],
    ["node.path.beginsWith('/a')", 'there is no function "beginsWith"'],
    ['('.repeat(3_000), 'does not compile'],
  ]) {
    await expectRejectedRole({ ...READ_ALL, condition }).toThrow(cause);
  }
  await expect(admin.createRole('admin', [])).rejects.toThrow('cannot be redefined');
  await admin.createRole('r', [
    {
      ...READ_ALL,
      condition: 'auth.groups.exists(g, g in node.teams) && type(node.name) == string',
    },
  ]);
});

test('changing a built-in role preserves omitted fields, and deleting it restores the default', async () => {
  const admin = await server.createTenant();
  const user = await admin.createUser('u', { roles: ['reviewer'] });
  const listOperations = async () =>
    (await user.executeQuery('{ viewer { operations } }')).viewer.operations;
  await admin.executeQuery(
    'mutation { saveRole(input: { roleId: "reviewer", inherits: [] }) { path } }',
  );
  expect(await listOperations()).toEqual(['APPROVE']);
  await admin.executeQuery('mutation { deleteRole(roleId: "reviewer") }');
  expect(await listOperations()).toEqual(['READ', 'APPROVE']);
});

describe('writing', () => {
  test('roles, users and groups is for admins, whatever a role says', async () => {
    const admin = await server.createTenant();
    await admin.createRole('everything', [WRITE_ALL]);
    const user = await admin.createUser('u', { roles: ['everything'] });
    await expect(user.createRole('mine', [WRITE_ALL])).rejects.toMatchObject(FORBIDDEN);
    await expect(user.createNode('raisin:Role', '/elsewhere')).rejects.toMatchObject(FORBIDDEN);
    for (const mutation of [
      'saveUser(input: { userId: "u", roles: ["admin"] }) { userId }',
      'saveGroup(input: { groupId: "g" }) { groupId }',
      'deleteRole(roleId: "everything")',
      'deleteNode(path: "/users", workspace: "raisin:access_control") { count }',
      'setMaxActiveSkills(limit: 1) { name }',
    ]) {
      await expect(user.executeQuery(`mutation { ${mutation} }`)).rejects.toMatchObject(FORBIDDEN);
    }
    await expect(admin.createUser('agent:/agents/a')).rejects.toThrow('is reserved');
  });

  test('an agent gives it only roles that the writer has', async () => {
    const admin = await server.createTenant();
    const editor = await admin.createUser('editor', { roles: ['editor'] });
    await editor.createNode('raisin:AIAgent', '/agents/a');
    await updateNode(editor, '/agents/a', 1, { properties: { roles: ['viewer'] } });
    const escalation = updateNode(editor, '/agents/a', 2, {
      properties: { roles: ['viewer', 'admin'] },
    });
    await expect(escalation).rejects.toThrow('the role "admin", which you do not have');
  });

  test('cannot replace, move or set hidden fields, and preserves them', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/a/s', { cost: 'secret' });
    await admin.createRole('r', [
      { ...WRITE_ALL, path: '/a/**', except_fields: ['cost'] },
      { ...WRITE_ALL, path: '/b/**' },
    ]);
    const user = await admin.createUser('u', { roles: ['r'] });
    const content = '---\nname: s\ndescription: d\n---\n';
    await expect(updateNode(user, '/a/s', 1, { content })).rejects.toMatchObject(FORBIDDEN);
    await expect(
      updateNode(user, '/a/s', 1, { properties: { cost: 'secret' } }),
    ).rejects.toMatchObject(FORBIDDEN);
    const move = user.executeQuery('mutation { moveNode(path: "/a/s", to: "/b/s") { id } }');
    await expect(move).rejects.toMatchObject(FORBIDDEN);
    await updateNode(user, '/a/s', 1, { body: 'New' });
    const { skill } = await admin.executeQuery('{ skill(path: "/a/s") { body properties } }');
    expect(skill).toMatchObject({ body: 'New', properties: { cost: 'secret' } });
  });
});

describe('a condition', () => {
  async function createRestrictedUser() {
    const admin = await server.createTenant();
    await admin.createRole('r', [{ ...WRITE_ALL, condition: '!has(node.secret)' }]);
    return { admin, user: await admin.createUser('u', { roles: ['r'] }) };
  }

  test('also guards the versions that it hid', async () => {
    const { admin, user } = await createRestrictedUser();
    await admin.createSkill('/s', { secret: true, body: 'Unredacted' });
    await updateNode(admin, '/s', 1, { properties: { secret: null }, body: 'Redacted' });
    const { skill } = await user.executeQuery(
      '{ skill(path: "/s") { versions { body } file(path: "SKILL.md", version: 1) { text } } }',
    );
    expect(skill).toEqual({ versions: [{ body: 'Redacted' }], file: null });
    for (const query of [
      '{ skill(path: "/s") { diff(from: 1) { patch } } }',
      'mutation { restoreVersion(path: "/s", version: 1) { id } }',
    ]) {
      await expect(user.executeQuery(query)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    }
  });

  test('hides a folder until one of its descendants is readable', async () => {
    const { admin, user } = await createRestrictedUser();
    const readVisiblePaths = async () => {
      const { node, nodes } = await user.executeQuery(
        '{ node(path: "/x") { path } nodes(under: "/x") { nodes { path } } }',
      );
      return [node?.path, nodes.nodes.map(({ path }) => path)];
    };
    await admin.createSkill('/x/y/s', { secret: true });
    expect(await readVisiblePaths()).toEqual([undefined, []]);
    await updateNode(admin, '/x/y/s', 1, { properties: { secret: null } });
    expect(await readVisiblePaths()).toEqual(['/x', ['/x', '/x/y', '/x/y/s']]);
    await updateNode(admin, '/x/y/s', 2, { properties: { secret: true } });
    expect(await readVisiblePaths()).toEqual([undefined, []]);
  });
});

test('an admin shares no cached value with a user whose permissions are the same', async () => {
  const admin = await server.createTenant();
  await admin.createRole('r', [
    { path: '/**', operations: ['read', 'create', 'update', 'delete', 'approve'] },
  ]);
  const callers = [
    await admin.authenticateCaller(),
    await (await admin.createUser('u', { roles: ['r'] })).authenticateCaller(),
  ];
  expect(callers[0].principal.policy.fingerprint).toBe(callers[1].principal.policy.fingerprint);
  const results = [];
  for (const caller of callers)
    results.push(await caller.getOrCompute('k', async () => caller.principal.isAdmin));
  expect(results).toEqual([true, false]);
});

test('explainAccess reports to an admin why an operation is allowed or denied', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/a/s', { cost: '1' });
  await admin.createSkill('/a/t');
  await admin.createRole('r', [
    { ...READ_ALL, path: '/b/**' },
    { ...READ_ALL, condition: "node.cost == '1'", except_fields: ['cost'] },
  ]);
  const user = await admin.createUser('u', { roles: ['r', 'typo'] });
  await admin.createAgent('/agents/a', { skills: ['/a/t'] });
  const explainAccess = async (args, client = admin) =>
    (
      await client.executeQuery(
        `{ explainAccess(${args}) { allowed summary hiddenFields checks { reason } } }`,
      )
    ).explainAccess;

  expect(await explainAccess('path: "/a/s", user: "u"')).toEqual({
    allowed: true,
    summary: 'u may read /a/s: allowed by r',
    hiddenFields: ['cost'],
    checks: [{ reason: '/b/** does not match /a/s' }, { reason: 'it applies' }],
  });
  expect(await explainAccess('path: "/a/t", user: "u"')).toMatchObject({
    summary:
      'u may not read /a/t: no permission of u applies, whose roles are r, typo (unknown, or without permissions)',
    checks: [{}, { reason: expect.stringMatching(/^its condition fails .*cost/) }],
  });
  expect((await explainAccess('path: "/a/s", agent: "/agents/a"')).summary).toMatch(
    "not in the agent's grant",
  );
  expect((await explainAccess('path: "/a/t", agent: "/agents/a"')).allowed).toBe(true);
  expect((await explainAccess('path: "/a/t", agent: "/agents/a", user: "u"')).allowed).toBe(false);
  expect((await explainAccess('path: "/a/s", user: "u", operation: UPDATE')).allowed).toBe(false);
  await expect(explainAccess('path: "/a/s", user: "u"', user)).rejects.toMatchObject(FORBIDDEN);
});
