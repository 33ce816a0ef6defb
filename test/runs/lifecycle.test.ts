import { afterEach, describe, expect, test, vi } from 'vitest';
import { startServer, useServer } from '../support/server.ts';
import { createTestClient } from '../support/test-client.ts';
import {
  buildAttachedSkillFile,
  createRunClient,
  fetchRunRecord,
  getNames,
  setSkillEnabled,
  startTestRun,
  updateNodeBody,
} from './support.ts';

const server = useServer();
afterEach(() => vi.useRealTimers());

async function createFixture(properties = {}) {
  const admin = await server.createTenant();
  await admin.createSkill('/library/refunds');
  const agent = await admin.createAgent('/agents/support', {
    system_prompt: 'Help.',
    skills: ['/library/refunds'],
    ...properties,
  });
  return { admin, agent };
}

describe('a run', () => {
  test("starts with the agent's prompt, tools and model, and ends with its outcome", async () => {
    const { admin, agent } = await createFixture({
      provider: 'acme',
      model: 'm1',
      tools: ['lookup'],
      rules: ['Be brief'],
    });
    const run = await startTestRun(agent, { message: 'hello', surface: 'inbox' });
    expect(run.prompt).toBe((await agent.executeQuery('{ grant { prompt } }')).grant.prompt);
    expect(run).toMatchObject({ provider: 'acme', model: 'm1', skills: [], notices: [] });
    expect(run.tools).toMatchObject([
      { name: 'lookup', builtIn: false },
      { name: 'load-skill', builtIn: true, inputSchema: { required: ['name'] } },
    ]);
    await run.continueRun('and then?');
    await run.finishRun({ toolSequence: ['load-skill', 'lookup'] });

    expect(await fetchRunRecord(admin, run.id)).toMatchObject({
      status: 'SUCCESS',
      message: 'hello',
      toolSequence: ['load-skill', 'lookup'],
      turns: [
        { message: 'hello', surface: 'inbox', listed: [{ name: 'refunds', version: 1 }] },
        { message: 'and then?', surface: 'inbox' },
      ],
    });
    await expect(run.loadSkill('refunds')).rejects.toThrow('this run has ended; start a new one');
    await expect(
      createRunClient(admin).finishRun({ id: run.id, outcome: 'FAILURE' }),
    ).rejects.toMatchObject({
      code: 'CONFLICT',
    });
  });

  test('rejects a skill that is revoked during it, while its record retains the version that it used', async () => {
    const { admin, agent } = await createFixture();
    const run = await startTestRun(agent);
    expect(await run.loadSkill('refunds')).toMatchObject({ success: true, version: 1 });
    await updateNodeBody(admin, '/library/refunds', 1, 'Newer');
    await setSkillEnabled(admin, '/library/refunds', false);
    expect(await run.loadSkill('refunds')).toMatchObject({ success: false, reason: 'disabled' });
    await admin.executeQuery('mutation { deleteNode(path: "/library/refunds") { count } }');

    for (const reader of [admin, run.client]) {
      expect(await fetchRunRecord(reader, run.id)).toMatchObject({
        turns: [{ listed: [{ name: 'refunds', version: 1 }] }],
        events: [
          { kind: 'LOAD', skillName: 'refunds', skill: { version: 1 } },
          { kind: 'REFUSAL', skillName: 'refunds', reason: 'disabled' },
        ],
      });
    }
  });

  test('is the same on another server, as soon as each call returns', async () => {
    const { admin, agent } = await createFixture({ tools: ['mail'] });
    const otherServer = await startServer();
    try {
      const run = await startTestRun(agent);
      const otherServerRun = createRunClient(
        createTestClient({ url: otherServer.url, tenant: admin.tenant, token: run.token }),
      );
      await otherServerRun.attachSkills([buildAttachedSkillFile('quiet', 'blocked-tools: mail')]);
      await Promise.all(
        Array.from({ length: 20 }, (_, index) =>
          (index % 2 ? run : otherServerRun).loadSkill(index < 10 ? 'quiet' : 'refunds'),
        ),
      );
      expect(
        (await fetchRunRecord(admin, run.id)).events.filter(({ kind }) => kind === 'LOAD'),
      ).toHaveLength(20);
      expect((await run.fetchRunState()).active.sort()).toEqual(['quiet', 'refunds']);
      expect((await otherServerRun.checkToolCall('mail')).allowed).toBe(false);
      const { skill } = await admin.executeQuery(
        '{ skill(path: "/library/refunds") { usage { loads } } }',
      );
      expect(skill.usage.loads).toBe(10);
      await run.finishRun();
      await expect(otherServerRun.loadSkill('refunds')).rejects.toMatchObject({
        code: 'UNAUTHENTICATED',
      });
    } finally {
      await otherServer.stop();
    }
  });

  test('ends when its token expires, and when the token that started it is revoked', async () => {
    const { admin, agent } = await createFixture();
    const [shortRun, longRun] = [
      await startTestRun(agent, { expiresIn: 60 }),
      await startTestRun(agent),
    ];
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    await expect(shortRun.loadSkill('refunds')).rejects.toThrow(/token expired at/);
    expect((await fetchRunRecord(admin, shortRun.id)).status).toBe('EXPIRED');
    vi.useRealTimers();

    expect((await longRun.loadSkill('refunds')).success).toBe(true);
    await admin.executeQuery('mutation ($id: ID!) { revokeToken(id: $id) { id } }', {
      id: agent.tokenId,
    });
    await expect(longRun.loadSkill('refunds')).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
  });

  test('does not accept the secret of another run', async () => {
    const { agent } = await createFixture();
    const [firstRun, secondRun] = [await startTestRun(agent), await startTestRun(agent)];
    const forgedClient = agent.withToken(firstRun.token.replace(firstRun.id, secondRun.id));
    await expect(forgedClient.loadSkill('refunds')).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
    });
    expect(await fetchRunRecord(firstRun.client, secondRun.id)).toBeNull();
    await expect(firstRun.finishRun({ id: secondRun.id })).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });

  test('stores any text unchanged', async () => {
    const { admin, agent } = await createFixture();
    const message = `"}) DETACH DELETE n // \u0000 \ud83d ${'😀'.repeat(60_000)}`;
    const run = await startTestRun(agent, { message });
    expect((await fetchRunRecord(admin, run.id)).turns[0].message).toBe(message);
  });

  test('reports the cause of an invalid request', async () => {
    const { admin, agent } = await createFixture();
    await admin.createNode('raisin:AIAgent', '/agents/off', { enabled: false });
    const agentInput = { agent: '/agents/support' };
    const run = await startTestRun(agent);
    for (const [initiatingClient, input, code, message] of [
      [admin, {}, 'BAD_INPUT', /needs an agent or a step/],
      [admin, { agent: '/agents/nobody' }, 'NOT_FOUND', /no agent at \/agents\/nobody/],
      [admin, { agent: '/library/refunds' }, 'NOT_FOUND', /no agent at/],
      [admin, { agent: '/agents/off' }, 'CONFLICT', /is disabled/],
      [admin, { step: { flow: '/flows/x', id: 'y' } }, 'NOT_FOUND', /no step "y"/],
      [admin, { ...agentInput, user: 'nobody' }, 'NOT_FOUND', /no enabled user/],
      [
        admin,
        { ...agentInput, message: 'x'.repeat(65_537) },
        'LIMIT_EXCEEDED',
        /message is over the limit/,
      ],
      [admin, { ...agentInput, expiresIn: 0 }, 'BAD_INPUT', /expiresIn/],
      [agent, { agent: '/agents/off' }, 'NOT_FOUND', /no agent at/],
      [agent, { user: 'ada' }, 'FORBIDDEN', /another user/],
      [run.client, {}, 'FORBIDDEN', /with a run token/],
    ]) {
      await expect(startTestRun(initiatingClient, input)).rejects.toMatchObject({
        code,
        message: expect.stringMatching(message),
      });
    }
    await expect(createRunClient(agent).continueRun('hi')).rejects.toThrow(/not a run's/);
  });
});

describe('runs and users', () => {
  const READ = ['read'];

  test('a run for a user has only what both may read', async () => {
    const { admin } = await createFixture({ skills: ['/library'] });
    await admin.createSkill('/library/payroll');
    await admin.createRole('front', [
      { path: '/agents/**', operations: READ },
      { path: '/library/refunds', operations: READ },
    ]);
    const ada = await admin.createUser('ada', { roles: ['front'] });
    const agentInput = { agent: '/agents/support' };
    for (const run of [
      await startTestRun(ada, agentInput),
      await startTestRun(admin, { ...agentInput, user: 'ada' }),
    ]) {
      expect(run.prompt).not.toContain('payroll');
      expect(await run.loadSkill('payroll')).toMatchObject({
        reason: 'not_granted',
        available: ['refunds'],
      });
      expect((await fetchRunRecord(ada, run.id)).user).toBe('ada');
    }
    await expect(startTestRun(ada, { ...agentInput, user: 'bo' })).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
  });

  test('a run does not disclose the fields of an agent that are hidden from its user', async () => {
    const { admin } = await createFixture();
    await admin.createRole('no-prompts', [
      { path: '/**', operations: READ, except_fields: ['system_prompt'] },
    ]);
    await admin.createRole('no-bodies', [
      { path: '/**', operations: READ, except_fields: ['body'] },
    ]);
    const agentInput = { agent: '/agents/support' };
    const ada = await admin.createUser('ada', { roles: ['no-prompts'] });
    await expect(startTestRun(ada, agentInput)).rejects.toMatchObject({ code: 'FORBIDDEN' });
    const preview = ada.executeQuery(
      '{ previewRun(input: { agent: "/agents/support" }) { prompt } }',
    );
    await expect(preview).rejects.toMatchObject({ code: 'FORBIDDEN' });
    const bo = await admin.createUser('bo', { roles: ['no-bodies'] });
    expect((await startTestRun(bo, { ...agentInput, message: '/refunds' })).prompt).not.toContain(
      'Body of',
    );
  });

  test('a run is read by its user, an admin, and roles that name the workspace "runs"', async () => {
    const { admin, agent } = await createFixture({ skills: ['/library'] });
    await admin.createSkill('/library/payroll');
    await admin.createNode('raisin:AIAgent', '/agents/other');
    await admin.createRole('everything', [{ path: '/**', operations: READ }]);
    await admin.createRole('auditor', [
      { workspace: 'runs', path: '/agents/support', operations: READ },
      { path: '/agents/**', operations: READ },
      { path: '/library/refunds', operations: READ },
    ]);
    const ada = await admin.createUser('ada', { roles: ['viewer'] });
    const bo = await admin.createUser('bo', { roles: ['everything'] });
    const cy = await admin.createUser('cy', { roles: ['auditor'] });
    const first = await startTestRun(ada, { agent: '/agents/support' });
    await first.loadSkill('payroll');
    await first.loadSkill('refunds');
    const second = await startTestRun(ada, { agent: '/agents/other' });
    const third = await startTestRun(agent);
    const auditorRun = await startTestRun(cy, { agent: '/agents/other' });
    await second.finishRun({ outcome: 'FAILURE' });

    const listRunIds = async (reader, filter = 'first: 9') =>
      (await reader.executeQuery(`{ runs(${filter}) { nodes { id } } }`)).runs.nodes.map(
        ({ id }) => id,
      );
    const allIds = [auditorRun.id, third.id, second.id, first.id];
    for (const [reader, expectedIds] of [
      [admin, allIds],
      [ada, [second.id, first.id]],
      [bo, []],
      [cy, [auditorRun.id, third.id, first.id]],
      [agent, []],
      [await server.createTenant(), []],
    ]) {
      expect(await listRunIds(reader)).toEqual(expectedIds);
      const records = await Promise.all(allIds.map((id) => fetchRunRecord(reader, id)));
      expect(records.flatMap((run) => run?.id ?? [])).toEqual(expectedIds);
    }
    expect(await listRunIds(admin, 'user: "ada", agent: "/agents/support"')).toEqual([first.id]);
    expect(await listRunIds(admin, 'agent: "/agents/other"')).toEqual([auditorRun.id, second.id]);
    expect(await listRunIds(admin, 'status: FAILURE')).toEqual([second.id]);
    expect(await listRunIds(cy, 'user: "ada"')).toEqual([first.id]);
    expect(await listRunIds(cy, `first: 1, after: "${auditorRun.id}"`)).toEqual([third.id]);
    await expect(createRunClient(cy).finishRun({ id: first.id })).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });

    expect(JSON.stringify(await fetchRunRecord(ada, first.id))).toContain('payroll');
    expect(JSON.stringify(await fetchRunRecord(cy, first.id))).not.toContain('payroll');
    const { run } = await cy.executeQuery(
      `{ run(id: "${first.id}") { events(first: 1) { skillName } } }`,
    );
    expect(run.events).toEqual([{ skillName: 'refunds' }]);
  });
});

describe('steps', () => {
  const agentRef = '/agents/support';
  const skills = ['/library/festive'];
  const buildSequence = (id, config) => ({
    id,
    node_type: 'raisin:FlowContainer',
    container_type: 'ai_sequence',
    ai_config: { agent_ref: agentRef, skills, ...config },
  });
  const buildStep = (id, properties) => ({ id, node_type: 'raisin:FlowStep', properties });

  test("a step's skills load in every kind of step and tool mode, and a decision gets none", async () => {
    const { admin, agent } = await createFixture({ tools: ['lookup'], rules: ['Be brief'] });
    await admin.createSkill('/library/festive');
    const unrelatedAgent = await admin.createAgent('/agents/stranger');
    const nodes = [
      buildStep('draft', {
        step_type: 'ai_agent',
        agent_ref: agentRef,
        skills,
        prompt: 'Answer {{ input.text }}',
      }),
      buildStep('talk', { step_type: 'chat', chat_config: { agent_ref: agentRef }, skills }),
      ...['auto', 'explicit', 'hybrid'].map((mode) => buildSequence(mode, { tool_mode: mode })),
      buildSequence('any', { agent_ref: '$auto' }),
      { id: 'route', container_type: 'or', router: { agent_ref: agentRef } },
      { id: 'referee', container_type: 'competition', referee: { agent_ref: agentRef } },
      buildStep('sign', { step_type: 'human_task', assignee: agentRef }),
    ];
    await admin.createNode('raisin:Flow', '/flows/reply', { workflow_data: { nodes } });
    const buildStepInput = (id) => ({ step: { flow: '/flows/reply', id } });

    for (const id of ['draft', 'talk', 'auto', 'explicit', 'hybrid']) {
      const run = await startTestRun(agent, buildStepInput(id));
      expect(run.prompt).toMatch(/- refunds — .*\n- festive — /);
      expect(await run.callTool('load-skill', { name: 'festive' })).toMatchObject({
        success: true,
      });
    }
    for (const id of ['route', 'referee', 'sign']) {
      const run = await startTestRun(admin, buildStepInput(id));
      expect(run).toMatchObject({ prompt: 'Help.\n\n## Rules\n- Be brief', tools: [] });
      expect((await run.loadSkill('refunds')).success).toBe(false);
    }
    const autoAgentRun = await startTestRun(admin, {
      ...buildStepInput('any'),
      agent: '/agents/stranger',
    });
    expect(
      getNames(
        (await autoAgentRun.client.executeQuery('{ grant { skills { name } } }')).grant.skills,
      ),
    ).toEqual(['festive']);
    expect((await startTestRun(admin, buildStepInput('draft'))).stepPrompt).toBe(
      'Answer {{ input.text }}',
    );
    expect((await (await startTestRun(agent)).loadSkill('festive')).reason).toBe('not_granted');
    await expect(startTestRun(admin, buildStepInput('any'))).rejects.toThrow(
      /\$auto; pass "agent"/,
    );
    await expect(
      startTestRun(admin, { ...buildStepInput('draft'), agent: '/agents/stranger' }),
    ).rejects.toThrow(/belongs to/);
    await expect(startTestRun(unrelatedAgent, buildStepInput('draft'))).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });
});
