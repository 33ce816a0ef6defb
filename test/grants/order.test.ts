import { describe, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import {
  buildAgentStep,
  createFlow,
  createRawSkill,
  fetchCallerGrant,
  fetchGrantedSkillNames,
  fetchStepGrant,
  formatExclusionReasons,
  setSkillEnabled,
} from './support.ts';

const server = useServer();

describe.concurrent('the order of a grant', () => {
  test('is agent, step, installation, package', async () => {
    const admin = await server.createTenant();
    const paths = [
      '/own/zeta',
      '/own/alpha',
      '/own/step-one',
      '/local/skills/mike',
      '/local/skills/bravo',
      '/skills/yankee',
      '/skills/charlie',
    ];
    for (const path of paths) await admin.createSkill(path);
    const agent = await admin.createAgent('/agents/a', { skills: ['/own/zeta', '/own/alpha'] });
    await createFlow(admin, '/flows/f', [buildAgentStep('one', '/agents/a', ['/own/step-one'])]);

    const { skills } = await fetchStepGrant(admin, '/flows/f', 'one');
    expect(skills.map(({ name, source }) => `${name} ${source}`)).toEqual([
      'zeta AGENT',
      'alpha AGENT',
      'step-one STEP',
      'bravo INSTALLATION',
      'mike INSTALLATION',
      'charlie PACKAGE',
      'yankee PACKAGE',
    ]);
    expect(await fetchGrantedSkillNames(agent)).toEqual([
      'zeta',
      'alpha',
      'bravo',
      'mike',
      'charlie',
      'yankee',
    ]);
  });

  test('a disabled local skill hides the global, never an explicit reference', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/own/notes', { body: 'own' });
    await admin.createSkill('/skills/notes', { body: 'package' });
    await createRawSkill(admin, '/local/skills/notes', { name: 'notes', enabled: false });
    const referencingAgent = await admin.createAgent('/agents/lister', { skills: ['/own/notes'] });
    const defaultAgent = await admin.createAgent('/agents/plain');

    expect((await referencingAgent.loadSkill('notes')).body).toBe('own');
    expect(await defaultAgent.loadSkill('notes')).toMatchObject({
      success: false,
      reason: 'disabled',
      available: [],
    });
    expect(formatExclusionReasons(await fetchCallerGrant(defaultAgent))).toEqual([
      'notes DISABLED',
      'notes HIDDEN_BY_LOCAL',
    ]);
  });

  test('unusable references are excluded, and the global of that name applies', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/own/notes', { enabled: false });
    await createRawSkill(admin, '/own/bad', { name: 'Bad Name', description: 'd' });
    await admin.createSkill('/skills/notes', { body: 'package' });
    const skills = ['/own/notes', '/own/absent', '/own/bad', '/agents/a'];
    const agent = await admin.createAgent('/agents/a', { skills });

    const grant = await fetchCallerGrant(agent);
    expect(grant.skills).toMatchObject([{ name: 'notes', source: 'PACKAGE' }]);
    expect(formatExclusionReasons(grant)).toEqual([
      'notes DISABLED',
      'absent DANGLING',
      'Bad Name INVALID_NAME',
      'a NOT_A_SKILL',
    ]);
    expect((await agent.loadSkill('notes')).body).toBe('package');
  });

  test('invalid names are never granted', async () => {
    const admin = await server.createTenant();
    const invalidNames = [
      'Upper',
      'under_score',
      'double--hyphen',
      '-lead',
      'trail-',
      'ümlaut',
      'a'.repeat(65),
    ];
    for (const [index, name] of [...invalidNames, 'a'.repeat(64)].entries()) {
      await createRawSkill(admin, `/skills/s${index}`, { name, description: 'd' });
    }
    const grant = await fetchCallerGrant(await admin.createAgent('/agents/a'));
    expect(grant.skills.map(({ name }) => name)).toEqual(['a'.repeat(64)]);
    expect(formatExclusionReasons(grant).sort()).toEqual(
      invalidNames.map((name) => `${name} INVALID_NAME`).sort(),
    );
  });

  test('a local skill replaces the global, unless its description is blank', async () => {
    const admin = await server.createTenant();
    for (const name of ['one', 'two'])
      await admin.createSkill(`/skills/${name}`, { body: 'package' });
    await admin.createSkill('/local/skills/one', { body: 'local' });
    await createRawSkill(admin, '/local/skills/two', { name: 'two', description: ' \n' });
    const agent = await admin.createAgent('/agents/a');

    expect([(await agent.loadSkill('one')).body, (await agent.loadSkill('two')).body]).toEqual([
      'local',
      'package',
    ]);
    expect((await fetchCallerGrant(agent)).excluded).toMatchObject([
      { name: 'two', reason: 'BLANK_DESCRIPTION' },
      { name: 'one', reason: 'SHADOWED', by: { path: '/local/skills/one' } },
    ]);
  });

  test('a local skill that the agent may not read still shadows, and is not disclosed', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/notes');
    await admin.createSkill('/local/skills/notes');
    await admin.createRole('globals', [{ path: '/skills/**', operations: ['read'] }]);
    const agent = await admin.createAgent('/agents/a', { roles: ['globals'] });

    const grant = await fetchCallerGrant(agent);
    expect(grant.skills).toEqual([]);
    expect(JSON.stringify(grant)).not.toContain('/local/');
    expect((await agent.loadSkill('notes')).reason).toBe('not_granted');
  });

  test('only direct children are global, and global_skills: false drops only them', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/everyone');
    await admin.createSkill('/skills/team/x');
    const skills = ['/skills/team/x'];
    expect(await fetchGrantedSkillNames(await admin.createAgent('/agents/plain'))).toEqual([
      'everyone',
    ]);
    const grant = await fetchCallerGrant(
      await admin.createAgent('/agents/out', { skills, global_skills: false }),
    );
    expect(grant.skills.map(({ name }) => name)).toEqual(['x']);
    expect(grant.excluded).toEqual([]);
    const { agent } = await admin.executeQuery(
      '{ agent(path: "/agents/out") { grant { excluded { name reason } } } }',
    );
    expect(formatExclusionReasons(agent.grant)).toEqual(['everyone OPTED_OUT']);
  });

  test('a reference resolves once its target is created, and again after it is replaced', async () => {
    const admin = await server.createTenant();
    const agent = await admin.createAgent('/agents/a', {
      skills: ['/own/late', '/folder', 'by-name'],
    });
    expect((await agent.loadSkill('late')).reason).toBe('not_found');
    await admin.createSkill('/own/late', { body: 'first' });
    await admin.createSkill('/folder/deep/inner');
    await admin.createSkill('/elsewhere/by-name');
    expect(await fetchGrantedSkillNames(agent)).toEqual(['late', 'inner', 'by-name']);

    await admin.executeQuery(
      'mutation { a: deleteNode(path: "/own") { count } b: deleteNode(path: "/folder") { count } }',
    );
    expect(await fetchGrantedSkillNames(agent)).toEqual(['by-name']);
    await admin.createSkill('/own/late', { body: 'second' });
    await admin.createSkill('/folder/other');
    expect((await agent.loadSkill('late')).body).toBe('second');
    expect(await fetchGrantedSkillNames(agent)).toEqual(['late', 'other', 'by-name']);
  });

  test('every form of reference is followed', async () => {
    const admin = await server.createTenant();
    for (const name of ['a', 'b', 'c']) await admin.createSkill(`/own/${name}`);
    const { id } = await admin.createSkill('/own/d');
    await admin.createNode('raisin:Skill', '/e', { description: 'd' }, { workspace: 'other' });
    await admin.createRole('all', [{ path: '/**', operations: ['read'] }]);
    const skills = [
      '/own/a',
      { 'raisin:path': '/own/b' },
      { 'raisin:ref': '/own/c', 'raisin:workspace': 'functions' },
      { 'raisin:ref': id },
      { 'raisin:ref': '/e', 'raisin:workspace': 'other' },
    ];
    const agent = await admin.createAgent('/agents/a', { skills, roles: ['all'] });
    expect(await fetchGrantedSkillNames(agent)).toEqual(['a', 'b', 'c', 'd', 'e']);

    const { references } = (
      await admin.executeQuery('{ agent(path: "/agents/a") { references { value } } }')
    ).agent;
    const reversed = references.map(({ value }) => value).reverse();
    await admin.executeQuery(
      'mutation ($reversed: [JSON!]!) { setAgentSkills(agent: "/agents/a", skills: $reversed) { id } }',
      { reversed },
    );
    expect(await fetchGrantedSkillNames(agent)).toEqual(['e', 'd', 'c', 'b', 'a']);
  });

  test('a folder grants its skills by name, then path, and each is authorized separately', async () => {
    const admin = await server.createTenant();
    for (const path of ['/f/a/zulu', '/f/z/alpha', '/f/b/alpha', '/f/secret/mike'])
      await admin.createSkill(path);
    const condition = "!node.path.contains('secret')";
    await admin.createRole('open', [
      { path: '/**', operations: ['read'], node_types: ['raisin:Skill'], condition },
    ]);
    const agent = await admin.createAgent('/agents/a', { skills: ['/f'], roles: ['open'] });

    const grant = await fetchCallerGrant(agent);
    expect(grant.skills).toMatchObject([
      { name: 'alpha', via: '/f' },
      { name: 'zulu', via: '/f' },
    ]);
    expect(grant.excluded).toMatchObject([{ name: 'alpha', by: { path: '/f/b/alpha' } }]);
  });

  test('requirements are checked against the tools of the agent, or those that the host declares', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/fallback', { fallback_for_tools: ['browser'] });
    await admin.createSkill('/skills/requires-tools', { 'requires-tools': 'browser, shell' });
    await admin.createSkill('/skills/served', { requires_servers: ['github'] });
    expect(await fetchGrantedSkillNames(await admin.createAgent('/agents/bare'))).toEqual([
      'fallback',
    ]);
    expect(
      await fetchGrantedSkillNames(await admin.createAgent('/agents/half', { tools: ['browser'] })),
    ).toEqual([]);
    const agentWithTools = await admin.createAgent('/agents/full', { tools: ['browser', 'shell'] });
    expect(await fetchGrantedSkillNames(agentWithTools)).toEqual(['requires-tools']);
    expect((await agentWithTools.loadSkill('fallback')).reason).toBe('not_granted');

    const { agent } = await admin.executeQuery(
      '{ agent(path: "/agents/full") { grant(tools: [], servers: ["github"]) { skills { name } } } }',
    );
    expect(agent.grant.skills).toEqual([{ name: 'fallback' }, { name: 'served' }]);
  });

  test('a pinned reference loads its version, and disabling the skill still revokes it', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/own/x', { body: 'one' });
    const agent = await admin.createAgent('/agents/a', {
      skills: [{ 'raisin:ref': '/own/x', version: 1 }],
    });
    await admin.executeQuery(
      'mutation { updateNode(path: "/own/x", baseVersion: 1, input: { body: "two" }) { id } }',
    );
    expect(await agent.loadSkill('x')).toMatchObject({ body: 'one', version: 1 });
    await setSkillEnabled(admin, '/own/x', false);
    expect((await agent.loadSkill('x')).reason).toBe('disabled');
  });
});

describe.concurrent('bundles', () => {
  const createBundle = (admin, name, properties) =>
    admin.createNode('raisin:Bundle', `/bundles/${name}`, { name, ...properties });

  test('expand depth first, without repeats, and explain cycles and unknown members', async () => {
    const admin = await server.createTenant();
    for (const name of ['a', 'b', 'c']) await admin.createSkill(`/own/${name}`);
    await createBundle(admin, 'outer', {
      skills: 'c, @inner a missing',
      instruction: 'Outer first.',
    });
    await createBundle(admin, 'inner', {
      members: ['b', 'c', '@outer'],
      instruction: 'Inner second.',
    });
    const agent = await admin.createAgent('/agents/a', {
      system_prompt: 'Base.',
      skills: ['@outer', '/bundles/inner'],
    });

    const grant = await fetchCallerGrant(agent);
    expect(grant.skills.map(({ name }) => name)).toEqual(['c', 'b', 'a']);
    expect(formatExclusionReasons(grant)).toEqual(['outer CYCLE', 'missing DANGLING']);
    expect(grant.prompt).toBe(`Base.\n\nOuter first.\n\nInner second.${grant.index}`);
  });

  test('a name that several skills have is an error that names them', async () => {
    const admin = await server.createTenant();
    for (const path of ['/one/duplicate', '/two/duplicate']) await admin.createSkill(path);
    await createBundle(admin, 'b', { skills: ['duplicate'] });
    const { skills, excluded } = await fetchCallerGrant(
      await admin.createAgent('/agents/a', { skills: ['@b'] }),
    );
    expect(skills).toEqual([]);
    expect(excluded).toMatchObject([
      { reason: 'AMBIGUOUS', detail: expect.stringContaining('/one/duplicate or /two/duplicate') },
    ]);
  });

  test('usedBy finds agents, steps and bundles through direct and indirect references', async () => {
    const admin = await server.createTenant();
    for (const path of ['/own/x', '/own/y', '/skills/g']) await admin.createSkill(path);
    await createBundle(admin, 'inner', { skills: ['x'] });
    await createBundle(admin, 'outer', { skills: ['@inner'] });
    for (const [name, skills] of Object.entries({
      direct: ['/own/x'],
      folder: ['/own'],
      bundled: ['@outer'],
      other: ['/own/y'],
    })) {
      await admin.createNode('raisin:AIAgent', `/agents/${name}`, {
        skills,
        global_skills: name === 'other',
      });
    }
    await createFlow(admin, '/flows/f', [
      buildAgentStep('with', '/agents/other', ['/own/x']),
      buildAgentStep('without', '/agents/other'),
    ]);

    const fetchReferrers = async (path) => {
      const { skill } = await admin.executeQuery(
        `{ skill(path: "${path}") { usedBy { agents { name } steps { id } bundles { name } } } }`,
      );
      return Object.values(skill.usedBy).map((list) =>
        list.map((referrer) => referrer.name ?? referrer.id),
      );
    };
    expect(await fetchReferrers('/own/x')).toEqual([
      ['bundled', 'direct', 'folder'],
      ['with'],
      ['inner', 'outer'],
    ]);
    expect(await fetchReferrers('/skills/g')).toEqual([['other'], ['with', 'without'], []]);
  });
});

describe.concurrent('steps', () => {
  test('each kind finds its agent, and only those that run tools get skills', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/own/x');
    await admin.createSkill('/own/extra');
    const agentPath = '/agents/a';
    await admin.createNode('raisin:AIAgent', agentPath, {
      system_prompt: 'Base.',
      rules: ['r'],
      skills: ['/own/x'],
    });
    const skills = ['/own/extra'];
    const buildContainer = (id, container_type, otherFields) => ({
      id,
      node_type: 'raisin:FlowContainer',
      container_type,
      ...otherFields,
    });
    await createFlow(admin, '/flows/f', [
      {
        id: 'chat',
        properties: {
          step_type: 'chat',
          chat_config: { agent_ref: agentPath },
          prompt: '{{ as.written }}',
        },
      },
      buildContainer('sequence', 'ai_sequence', {
        ai_config: { agent_ref: agentPath, skills },
        children: [buildAgentStep('inner', agentPath)],
      }),
      buildContainer('auto', 'ai_sequence', { ai_config: { agent_ref: '$auto' }, skills }),
      buildContainer('or', 'or', { router: { agent_ref: agentPath } }),
      buildContainer('competition', 'competition', { referee: { agent_ref: agentPath } }),
      { id: 'task', properties: { step_type: 'human_task', assignee: agentPath } },
    ]);

    const fetchStepSkillNames = async (...step) =>
      (await fetchStepGrant(admin, '/flows/f', ...step)).skills.map(({ name }) => name);
    expect(await fetchStepSkillNames('chat')).toEqual(['x']);
    expect(await fetchStepSkillNames('sequence')).toEqual(['x', 'extra']);
    expect(await fetchStepSkillNames('inner')).toEqual(['x']);
    expect(await fetchStepSkillNames('auto', agentPath)).toEqual(['x', 'extra']);
    for (const id of ['or', 'competition', 'task']) {
      expect(await fetchStepGrant(admin, '/flows/f', id)).toMatchObject({
        prompt: 'Base.\n\n## Rules\n- r',
        tools: [],
      });
    }
    const { flow: storedFlow } = await admin.executeQuery(
      '{ flow(path: "/flows/f") { steps { id parent prompt } } }',
    );
    expect(storedFlow.steps.slice(0, 3)).toEqual([
      { id: 'chat', parent: null, prompt: '{{ as.written }}' },
      { id: 'sequence', parent: null, prompt: null },
      { id: 'inner', parent: 'sequence', prompt: null },
    ]);
  });

  test('two steps with one id are rejected', async () => {
    const admin = await server.createTenant();
    const creation = createFlow(admin, '/flows/f', [{ id: 'a', children: [{ id: 'a' }] }]);
    await expect(creation).rejects.toThrow('two steps have the id "a"; rename one of them');
  });
});
