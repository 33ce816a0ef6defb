import { expect, test } from 'vitest';
import { fetchGrantedSkillNames } from '../grants/support.ts';
import { importOverHttp } from '../packages/support.ts';
import {
  approveTestProposal,
  buildProposedSkillText,
  submitTestProposal,
} from '../proposals/support.ts';
import { writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const FOLDER_CONFLICT = { code: 'CONFLICT', message: expect.stringContaining('is a folder') };

async function createGrantedFolder() {
  const admin = await server.createTenant();
  await admin.createSkill('/library/support/triage');
  const agent = await admin.createAgent('/agents/support', { skills: ['/library/support'] });
  return { admin, agent };
}

const moveNode = async (admin, path, to) =>
  (
    await admin.executeQuery(
      'mutation ($path: String!, $to: String!) { moveNode(path: $path, to: $to) { path } }',
      { path, to },
    )
  ).moveNode.path;

test('a node cannot be created at, moved to or approved at the path of a folder', async () => {
  const { admin, agent } = await createGrantedFolder();
  await admin.createSkill('/drafts/memo');
  const id = await submitTestProposal(admin, {
    action: 'CREATE',
    name: 'faq',
    content: buildProposedSkillText('faq'),
  });

  await expect(admin.createSkill('/library/support')).rejects.toMatchObject(FOLDER_CONFLICT);
  await expect(admin.createAgent('/library')).rejects.toMatchObject(FOLDER_CONFLICT);
  await expect(moveNode(admin, '/drafts/memo', '/library/support')).rejects.toMatchObject(
    FOLDER_CONFLICT,
  );
  await expect(approveTestProposal(admin, id, { path: '/library/support' })).rejects.toMatchObject(
    FOLDER_CONFLICT,
  );
  expect(await fetchGrantedSkillNames(agent)).toEqual(['triage']);

  await admin.createNode('raisin:Folder', '/library/support/', { title: 'Support' });
  await expect(admin.createSkill('/library/support')).rejects.toMatchObject(FOLDER_CONFLICT);
  expect(await fetchGrantedSkillNames(agent)).toEqual(['triage']);
});

test('a trailing slash puts the node into the folder', async () => {
  const { admin, agent } = await createGrantedFolder();
  await admin.createSkill('/drafts/memo');
  const id = await submitTestProposal(admin, {
    action: 'CREATE',
    name: 'faq',
    content: buildProposedSkillText('faq'),
  });

  expect((await admin.createSkill('/library/support/', { name: 'apology' })).path).toBe(
    '/library/support/apology',
  );
  const { createSkill } = await admin.executeQuery(
    'mutation ($content: String) { createSkill(path: "/library/support/", input: { content: $content }) { path } }',
    { content: buildProposedSkillText('billing') },
  );
  expect(createSkill.path).toBe('/library/support/billing');
  expect((await approveTestProposal(admin, id, { path: '/library/support/' })).path).toBe(
    '/library/support/faq',
  );
  expect((await admin.runCli(['move', '/drafts/memo', '/library/support/'])).stdout).toBe(
    'Moved /drafts/memo to /library/support/memo\n',
  );
  expect(await fetchGrantedSkillNames(agent)).toEqual([
    'apology',
    'billing',
    'faq',
    'memo',
    'triage',
  ]);

  expect(await moveNode(admin, '/library/support/memo', '/')).toBe('/memo');
  await expect(admin.createSkill('/library/support/')).rejects.toMatchObject({
    code: 'BAD_INPUT',
    message: expect.stringContaining('has no "name"'),
  });
});

test('an import adds a parent to its own nested skill only while no grant lists the folder', async () => {
  const admin = await server.createTenant();
  const directory = writeFileTree({
    'free/inner/SKILL.md': buildProposedSkillText('inner'),
    'listed/nested/SKILL.md': buildProposedSkillText('nested'),
  });
  await importOverHttp(admin, directory, { to: '/library' });
  const agent = await admin.createAgent('/agents/a', { skills: ['/library/listed'] });

  writeFileTree(
    {
      'free/SKILL.md': buildProposedSkillText('free'),
      'listed/SKILL.md': buildProposedSkillText('listed'),
    },
    directory,
  );
  const { code, stdout, stderr } = await admin.runCli(['import', directory, '--to', '/library']);
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('is a folder')]);
  expect(await admin.executeQuery('{ skill(path: "/library/free") { name } }')).toEqual({
    skill: { name: 'free' },
  });
  expect(await fetchGrantedSkillNames(agent)).toEqual(['nested']);
});

test('a deleted skill cannot be restored to a path that has become a folder', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/library/support');
  await admin.executeQuery('mutation { deleteNode(path: "/library/support") { count } }');
  await admin.createSkill('/library/support/triage');
  await expect(
    admin.executeQuery('mutation { undeleteNode(path: "/library/support") { count } }'),
  ).rejects.toMatchObject(FOLDER_CONFLICT);
});
