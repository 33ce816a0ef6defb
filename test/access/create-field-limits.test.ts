import { expect, test } from 'vitest';
import { writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const OPERATIONS = ['read', 'create', 'update', 'delete'];
const FRONTMATTER = '---\nname: memo\ndescription: About memos\n---\n';

async function createAuthor(...permissions) {
  const admin = await server.createTenant();
  await admin.createRole(
    'author',
    permissions.map((permission) => ({ path: '/**', operations: OPERATIONS, ...permission })),
  );
  return { admin, author: await admin.createUser('ada', { roles: ['author'] }) };
}

const createSkill = (client, input) =>
  client.executeQuery(
    'mutation ($input: NodeInput!) { createSkill(path: "/library/memo", input: $input) { version } }',
    { input },
  );

test.each([
  ['body', { properties: { description: 'About memos' }, body: 'Steps' }],
  ['properties', { properties: { description: 'About memos', body: 'Steps' } }],
  ['content', { content: `${FRONTMATTER}Steps` }],
])('a role that excludes the body cannot store one through %s', async (_, input) => {
  const { author } = await createAuthor({ except_fields: ['body', 'files'] });
  await expect(createSkill(author, input)).rejects.toMatchObject({
    code: 'FORBIDDEN',
    message: expect.stringContaining('"body"'),
  });
  expect(await createSkill(author, { content: FRONTMATTER })).toEqual({
    createSkill: { version: 1 },
  });
});

test('a field that the role cannot read cannot be set on creation either', async () => {
  const { author } = await createAuthor(
    { operations: ['create'] },
    { operations: ['read'], except_fields: ['body'] },
  );
  await expect(createSkill(author, { content: `${FRONTMATTER}Steps` })).rejects.toMatchObject({
    code: 'FORBIDDEN',
  });
});

test('a role that excludes files cannot import or undelete a skill that has some', async () => {
  const { admin, author } = await createAuthor({ except_fields: ['files'] });
  const directory = writeFileTree({
    'memo/SKILL.md': `${FRONTMATTER}Steps`,
    'memo/scripts/run.sh': 'echo memo',
  });
  const { code, stdout, stderr } = await author.runCli(['import', directory, '--to', '/library']);
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('"files"')]);
  expect(await admin.executeQuery('{ skill(path: "/library/memo") { id } }')).toEqual({
    skill: null,
  });

  await admin.runCli(['import', directory, '--to', '/library']);
  await admin.executeQuery('mutation { deleteNode(path: "/library/memo") { count } }');
  await expect(
    author.executeQuery('mutation { undeleteNode(path: "/library/memo") { count } }'),
  ).rejects.toMatchObject({ code: 'FORBIDDEN' });
});
