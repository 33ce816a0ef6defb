import { describe, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import {
  approveTestProposal,
  buildProposedSkillText,
  callSkillManage,
  fetchProposalQueue,
  fetchTestProposal,
  proposeSkillCreation,
  rejectTestProposal,
  seedHelperAgent,
  startRunWithClient,
  submitTestProposal,
} from './support.ts';

const server = useServer();
const PATCH = { action: 'patch', name: 'notes', old_string: 'First', new_string: 'Initial' };
const REVIEW_OPERATIONS = ['read', 'approve'];

describe('agents and runs', () => {
  test('cannot decide or publish, even with the admin role', async () => {
    const { admin, agent } = await seedHelperAgent(server, { roles: ['admin'] });
    await admin.createUser('root', { roles: ['admin'] });
    const run = await startRunWithClient(admin, { agent: '/agents/helper', user: 'root' });
    for (const client of [agent, run]) {
      const { id } = await callSkillManage(client, PATCH);
      const attempts = [
        () => approveTestProposal(client, id),
        () => rejectTestProposal(client, id),
        () => client.executeQuery('mutation { promoteRuns { runs } }'),
        () => client.createSkill('/skills/mine'),
        () => client.executeQuery('mutation { deleteNode(path: "/library/notes") { __typename } }'),
        () =>
          client.executeQuery(
            'mutation { setSkillEnabled(path: "/library/notes", enabled: false) { path } }',
          ),
        () =>
          client.executeQuery(
            'mutation { grantSkill(agent: "/agents/helper", skill: "/library") { path } }',
          ),
      ];
      for (const attempt of attempts) {
        await expect(attempt()).rejects.toMatchObject({
          code: expect.stringMatching(/FORBIDDEN|NOT_FOUND/),
        });
      }
      expect(await fetchTestProposal(client, id)).toMatchObject({
        status: 'PENDING',
        mayDecide: false,
      });
    }
    expect(await agent.loadSkill('notes')).toMatchObject({ success: true, version: 1 });
  });

  test('propose only with manage_skills', async () => {
    const { admin, agent } = await seedHelperAgent(server, { manage_skills: false });
    expect((await startRunWithClient(agent, { agent: '/agents/helper' })).tools).not.toContain(
      'skill_manage',
    );
    expect((await proposeSkillCreation(agent, 'x')).success).toBe(false);
    const input = { action: 'CREATE', name: 'x', content: buildProposedSkillText('x') };
    await expect(submitTestProposal(agent, input)).rejects.toThrow(/manage_skills: true/);
    expect((await fetchProposalQueue(admin)).totalCount).toBe(0);
  });

  test('see neither another agent’s proposals nor those made for another user', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    const otherAgent = await admin.createAgent('/agents/other', {
      manage_skills: true,
      roles: ['reviewer'],
    });
    const startRunForUser = async (user) => {
      await admin.createUser(user, { roles: ['viewer'] });
      return startRunWithClient(admin, { agent: '/agents/helper', user });
    };
    const [annRun, boRun] = [await startRunForUser('ann'), await startRunForUser('bo')];
    const { id } = await proposeSkillCreation(annRun, 'private');
    expect((await fetchTestProposal(annRun, id)).name).toBe('private');
    for (const client of [otherAgent, boRun, agent]) {
      expect(await fetchTestProposal(client, id)).toBeNull();
      expect(await fetchProposalQueue(client)).toEqual({ totalCount: 0, nodes: [] });
      const patchArguments = {
        action: 'patch',
        name: 'private',
        old_string: 'Steps',
        new_string: 'x',
      };
      expect((await callSkillManage(client, patchArguments)).reason).toBe('not_found');
    }
  });

  test('keep the outcome of a proposal, and none of its text, once the skill is ungranted', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    const { id } = await callSkillManage(agent, PATCH);
    expect(JSON.stringify(await fetchTestProposal(agent, id))).toContain('Second step');
    await admin.executeQuery(
      'mutation { ungrantSkill(agent: "/agents/helper", skill: "/library/notes") { path } }',
    );
    await rejectTestProposal(admin, id, 'No');
    const visibleProposal = await fetchTestProposal(agent, id);
    expect(visibleProposal).toMatchObject({
      content: null,
      diff: [],
      skill: null,
      decision: { reason: 'No' },
    });
    expect(JSON.stringify(visibleProposal)).not.toContain('Second step');
  });

  test('cannot probe a hidden field with patches', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/library/notes', { owner: 'payroll' });
    await admin.createRole('narrow', [
      { path: '/**', operations: ['read'], except_fields: ['owner'] },
    ]);
    const agent = await admin.createAgent('/agents/a', {
      manage_skills: true,
      roles: ['narrow'],
      skills: ['/library/notes'],
    });
    const probeWithPatch = (old_string) => callSkillManage(agent, { ...PATCH, old_string });
    expect(await probeWithPatch('payroll')).toEqual(await probeWithPatch('sales'));
    expect((await probeWithPatch('payroll')).reason).toBe('forbidden');
  });
});

test('a pending proposal is in no grant, search or listing', async () => {
  const { admin, agent } = await seedHelperAgent(server, { skills: ['/library'] });
  const fetchLibraryState = (client) =>
    client.executeQuery(`{
      grant { prompt skills { name } excluded { name } }
      skills { totalCount nodes { path body } }
      skill(path: "/library/proposed/zebra") { path }
      searchSkills(query: "zebra", mode: FULLTEXT) { skill { path } }
    }`);
  const initialStates = [await fetchLibraryState(admin), await fetchLibraryState(agent)];
  expect((await proposeSkillCreation(agent, 'zebra')).success).toBe(true);
  expect((await callSkillManage(agent, { ...PATCH, new_string: 'Zebra' })).success).toBe(true);
  expect([await fetchLibraryState(admin), await fetchLibraryState(agent)]).toEqual(initialStates);
});

describe('a reviewer', () => {
  test.each([
    ['without the approve permission', [{ path: '/**', operations: ['read', 'create', 'update'] }]],
    ['without the read permission', [{ path: '/**', operations: ['approve'] }]],
    ['of another folder', [{ path: '/team/**', operations: REVIEW_OPERATIONS }]],
    [
      'with a hidden field',
      [{ path: '/**', operations: REVIEW_OPERATIONS, except_fields: ['body'] }],
    ],
  ])('%s cannot distinguish a proposal from a nonexistent one', async (_, permissions) => {
    const { admin, agent } = await seedHelperAgent(server);
    await admin.createRole('limited', permissions);
    const user = await admin.createUser('lee', { roles: ['limited'] });
    for (const { id } of [
      await callSkillManage(agent, PATCH),
      await proposeSkillCreation(agent, 'fresh'),
    ]) {
      expect(await fetchTestProposal(user, id)).toBeNull();
      await expect(approveTestProposal(user, id)).rejects.toMatchObject({ code: 'NOT_FOUND' });
      await expect(rejectTestProposal(user, id)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    }
    expect(await fetchProposalQueue(user)).toEqual({ totalCount: 0, nodes: [] });
  });

  test('must satisfy a condition on the base, the proposed and the current state of the skill', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    await admin.createRole('open', [
      { path: '/**', operations: REVIEW_OPERATIONS, condition: '!has(node.secret)' },
    ]);
    const user = await admin.createUser('lee', { roles: ['open'] });
    const plainProposal = await callSkillManage(agent, PATCH);
    const hidingProposal = await callSkillManage(agent, {
      ...PATCH,
      old_string: 'name:',
      new_string: 'secret: yes\nname:',
    });
    expect((await fetchProposalQueue(user)).nodes.map(({ id }) => id)).toEqual([plainProposal.id]);

    await approveTestProposal(admin, hidingProposal.id);
    const revealingProposal = await callSkillManage(agent, {
      ...PATCH,
      old_string: 'secret: yes\n',
      new_string: '',
    });
    expect(revealingProposal.success).toBe(true);
    expect((await fetchProposalQueue(user, null)).nodes).toEqual([]);
    await admin.executeQuery('mutation { deleteNode(path: "/library/notes") { __typename } }');
    expect((await fetchProposalQueue(user, null)).nodes).toEqual([]);
  });

  test('still sees a deletion that they approved', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    const user = await admin.createUser('lee', { roles: ['reviewer'] });
    const { id } = await callSkillManage(agent, { action: 'delete', name: 'notes' });
    await approveTestProposal(user, id);
    expect((await fetchTestProposal(user, id)).diff[0].patch).toContain('-First step');
  });

  test('learns of no hidden skill or agent from duplicates or reach, and cannot publish outside the permitted paths', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    await admin.createSkill('/hidden/deploy', {
      description: 'Use for deploy.',
      body: 'Steps of deploy.',
    });
    await admin.createRole('library', [{ path: '/library/**', operations: REVIEW_OPERATIONS }]);
    const user = await admin.createUser('lee', { roles: ['library'] });
    const [creationProposal, patchProposal] = [
      await proposeSkillCreation(agent, 'deploy'),
      await callSkillManage(agent, PATCH),
    ];
    expect(await fetchTestProposal(admin, creationProposal.id)).toMatchObject({
      duplicates: [{ skill: { path: '/hidden/deploy' } }],
    });
    expect(await fetchTestProposal(user, creationProposal.id)).toMatchObject({
      duplicates: [],
      reach: [],
    });
    expect(await fetchTestProposal(user, patchProposal.id)).toMatchObject({ reach: [] });
    await expect(
      approveTestProposal(user, creationProposal.id, { path: '/skills/deploy' }),
    ).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
  });

  test('pages through what they may see, with nothing skipped or counted that is hidden', async () => {
    const admin = await server.createTenant();
    await admin.createRole('some', [
      { path: '/library/proposed/open-*', operations: REVIEW_OPERATIONS },
    ]);
    const user = await admin.createUser('lee', { roles: ['some'] });
    for (const name of ['open-a', 'x', 'y', 'open-b', 'z', 'open-c', 'w', 'v', 'u', 't']) {
      await submitTestProposal(admin, {
        action: 'CREATE',
        name,
        content: buildProposedSkillText(name),
      });
    }
    const fetchPage = async (after) =>
      (
        await user.executeQuery(
          'query ($after: String) { proposals(first: 2, after: $after) { totalCount nodes { name } pageInfo { hasNextPage endCursor } } }',
          { after },
        )
      ).proposals;
    const firstPage = await fetchPage();
    expect(firstPage).toMatchObject({
      totalCount: 3,
      nodes: [{ name: 'open-c' }, { name: 'open-b' }],
    });
    expect(await fetchPage(firstPage.pageInfo.endCursor)).toMatchObject({
      totalCount: 3,
      nodes: [{ name: 'open-a' }],
      pageInfo: { hasNextPage: false },
    });
    await expect(fetchPage('junk')).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });
});

test('an author cannot approve their own proposal without the permission, and tenants are isolated', async () => {
  const [admin, otherTenantAdmin] = [await server.createTenant(), await server.createTenant()];
  const editor = await admin.createUser('ed', { roles: ['editor'] });
  const id = await submitTestProposal(editor, {
    action: 'CREATE',
    name: 'x',
    content: buildProposedSkillText('x'),
  });
  await expect(approveTestProposal(editor, id)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect(await fetchTestProposal(otherTenantAdmin, id)).toBeNull();
  await expect(approveTestProposal(otherTenantAdmin, id)).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});
