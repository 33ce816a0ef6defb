import { describe, expect, test } from 'vitest';
import {
  buildAgentStep,
  createFlow,
  fetchGrantedSkillNames,
  fetchStepGrant,
} from '../grants/support.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const listPaths = async (admin) =>
  (await admin.executeQuery('{ nodes(first: 100) { nodes { path } } }')).nodes.nodes
    .map(({ path }) => path)
    .filter((path) => !/^\/(lib\b|$)/.test(path));
const updateSkill = (admin, path, baseVersion, input) =>
  admin
    .executeQuery(
      'mutation ($path: String!, $baseVersion: Int!, $input: NodeInput!) { updateNode(path: $path, baseVersion: $baseVersion, input: $input) { version properties body content } }',
      { path, baseVersion, input },
    )
    .then(({ updateNode }) => updateNode);

describe.concurrent('editing', () => {
  test('retains the fields that the edit does not set, and every earlier version', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/a/x', { description: 'First', license: 'MIT', body: 'one' });
    expect(
      await updateSkill(admin, '/a/x', 1, { properties: { license: null, trigger: 't' } }),
    ).toMatchObject({
      version: 2,
      body: 'one',
      properties: { name: 'x', description: 'First', trigger: 't' },
    });
    await updateSkill(admin, '/a/x', 2, { body: 'two' });
    await admin.executeQuery('mutation { restoreVersion(path: "/a/x", version: 1) { id } }');

    const { skill } = await admin.executeQuery(
      '{ skill(path: "/a/x") { properties versions { number body } diff(from: 2, to: 3) { path patch } } }',
    );
    expect(skill.properties).toEqual({ name: 'x', description: 'First', license: 'MIT' });
    expect(skill.versions.map(({ number, body }) => `${number} ${body}`)).toEqual([
      '4 one',
      '3 two',
      '2 one',
      '1 one',
    ]);
    expect(skill.diff).toMatchObject([
      { path: 'SKILL.md', patch: expect.stringMatching(/-one[\s\S]*\+two/) },
    ]);
  });

  test('stores a file verbatim, and creates no version for identical content', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/a/x');
    const content =
      '---\n# a comment\nname: x\ndescription: Use when: asked\nversion: 1.10\n---\nText\n';
    expect(await updateSkill(admin, '/a/x', 1, { content })).toMatchObject({
      content,
      properties: { description: 'Use when: asked', version: '1.10' },
    });
    expect((await updateSkill(admin, '/a/x', 2, { content })).version).toBe(2);
  });

  test('accepts exactly one of several concurrent edits of a version', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/a/x');
    const results = await Promise.allSettled(
      ['a', 'b', 'c'].map((body) => updateSkill(admin, '/a/x', 1, { body })),
    );
    expect(results.map(({ reason }) => reason?.code ?? 'saved').sort()).toEqual([
      'CONFLICT',
      'CONFLICT',
      'saved',
    ]);
  });

  test('rejects invalid input and writes nothing', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/a/x');
    await expect(admin.createSkill('/a/x')).rejects.toThrow(
      'path "/a/x" is already in use; choose another path',
    );
    await expect(admin.createSkill('/b/Bad Name')).rejects.toThrow(
      '"Bad Name" is not a valid skill name',
    );
    await expect(admin.createSkill('/b/y', { description: '' })).rejects.toThrow(/description/);
    for (const path of ['relative', '/b/../y', '/b//y', '/b/\u0000']) {
      await expect(admin.createSkill(path)).rejects.toMatchObject({ code: 'BAD_INPUT' });
    }
    const content = '---js\n{ name: "x", description: (globalThis.frontmatterRan = "yes") }\n---\n';
    await expect(updateSkill(admin, '/a/x', 1, { content })).rejects.toMatchObject({
      code: 'BAD_INPUT',
    });
    expect(globalThis.frontmatterRan).toBeUndefined();
    expect(await listPaths(admin)).toEqual(['/a', '/a/x']);
  });

  test('an override is a local copy that replaces the global', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/x', { body: 'global' });
    const agent = await admin.createAgent('/agents/a');
    await admin.executeQuery('mutation { overrideSkill(path: "/skills/x") { path } }');
    await updateSkill(admin, '/local/skills/x', 1, { body: 'local' });
    expect((await agent.loadSkill('x')).body).toBe('local');
  });
});

describe.concurrent('moving', () => {
  const moveNode = (admin, path, to) =>
    admin.executeQuery(`mutation { moveNode(path: "${path}", to: "${to}") { id path } }`);

  test('retains ids, versions and tokens, and updates references', async () => {
    const admin = await server.createTenant();
    const { id } = await admin.createSkill('/old/deep/x', { body: 'original' });
    await admin.createSkill('/old/y');
    const agent = await admin.createAgent('/agents/a', { skills: ['/old/deep/x'] });
    const folderAgent = await admin.createAgent('/agents/b', { skills: ['/old/deep'] });
    await createFlow(admin, '/flows/f', [buildAgentStep('s', '/agents/a', ['/old/y'])]);
    await moveNode(admin, '/old', '/new/parent');
    await moveNode(admin, '/agents/a', '/agents/renamed');

    expect(
      (await admin.executeQuery('{ skill(path: "/new/parent/deep/x") { id } }')).skill,
    ).toEqual({ id });
    expect((await agent.loadSkill('x')).body).toBe('original');
    expect(await fetchGrantedSkillNames(folderAgent)).toEqual(['x']);
    expect((await fetchStepGrant(admin, '/flows/f', 's')).skills.map(({ name }) => name)).toEqual([
      'x',
      'y',
    ]);
    expect((await listPaths(admin)).filter((path) => path.startsWith('/old'))).toEqual([]);

    await admin.executeQuery(
      'mutation { updateNode(path: "/agents/renamed", baseVersion: 1, input: { properties: { title: "T" } }) { id } }',
    );
    expect(await fetchGrantedSkillNames(agent)).toEqual(['x']);
  });

  test('rejects a destination that is in use or inside the moved subtree', async () => {
    const admin = await server.createTenant();
    for (const path of ['/a/x', '/b/x']) await admin.createSkill(path);
    await expect(moveNode(admin, '/a/x', '/b/x')).rejects.toMatchObject({ code: 'CONFLICT' });
    await expect(moveNode(admin, '/a', '/a/inner')).rejects.toMatchObject({ code: 'BAD_INPUT' });
    expect(await listPaths(admin)).toEqual(['/a', '/a/x', '/b', '/b/x']);
  });
});

describe.concurrent('deleting', () => {
  test('archives a folder, removes its empty ancestors, and can be undone', async () => {
    const admin = await server.createTenant();
    for (const path of ['/top/f/x', '/top/f/y'])
      await admin.createSkill(path, { body: 'original' });
    const agent = await admin.createAgent('/agents/a', { skills: ['/top/f/x'] });
    expect(await admin.executeQuery('mutation { deleteNode(path: "/top/f") { count } }')).toEqual({
      deleteNode: { count: 2 },
    });
    expect(await listPaths(admin)).toEqual(['/agents', '/agents/a']);
    expect((await agent.loadSkill('x')).reason).toBe('not_found');
    expect(
      (await admin.executeQuery('{ deletedNodes(under: "/top") { name } }')).deletedNodes,
    ).toHaveLength(2);

    expect(await admin.executeQuery('mutation { undeleteNode(path: "/top/f") { count } }')).toEqual(
      { undeleteNode: { count: 2 } },
    );
    expect((await agent.loadSkill('x')).body).toBe('original');
  });

  test("invalidates an agent's tokens, even when another agent reuses its path", async () => {
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a');
    await admin.executeQuery('mutation { deleteNode(path: "/agents/a") { count } }');
    await admin.createAgent('/agents/a');
    expect((await agent.postGraphql('{ grant { index } }')).status).toBe(401);
  });
});

describe.concurrent('listing', () => {
  test('returns direct children, whatever sorts between a folder and its contents', async () => {
    const admin = await server.createTenant();
    for (const path of ['/l/a/deep/x', '/l/a-b/y', '/l/a0', '/l/b', '/l-other/z'])
      await admin.createSkill(path);
    const listChildNames = async (under) =>
      (
        await admin.executeQuery(`{ nodes(under: "${under}", children: true) { nodes { name } } }`)
      ).nodes.nodes.map(({ name }) => name);
    expect(await listChildNames('/l')).toEqual(['a', 'a-b', 'a0', 'b']);
    expect(await listChildNames('/')).toEqual(['l', 'l-other', 'lib']);
  });

  test('pages by cursor without skipping or repeating across a write, and filters', async () => {
    const admin = await server.createTenant();
    for (const path of ['/l/a', '/l/b', '/l/c/d', '/l/e', '/l-other/z'])
      await admin.createSkill(path, { enabled: path !== '/l/b' });
    const fetchPage = async (argumentText) =>
      (
        await admin.executeQuery(
          `{ skills(under: "/l", ${argumentText}) { totalCount nodes { name } pageInfo { hasNextPage endCursor } } }`,
        )
      ).skills;

    const firstPage = await fetchPage('first: 2');
    expect(firstPage).toMatchObject({
      totalCount: 4,
      nodes: [{ name: 'a' }, { name: 'b' }],
      pageInfo: { hasNextPage: true },
    });
    expect((await fetchPage('enabled: false')).nodes).toEqual([{ name: 'b' }]);
    await admin.executeQuery('mutation { deleteNode(path: "/l/a") { count } }');
    expect(await fetchPage(`first: 2, after: "${firstPage.pageInfo.endCursor}"`)).toMatchObject({
      totalCount: 3,
      nodes: [{ name: 'd' }, { name: 'e' }],
      pageInfo: { hasNextPage: false },
    });
    await expect(fetchPage('after: "junk"')).rejects.toThrow('"after" is not a cursor');
    await expect(fetchPage('first: 1001')).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });
});
