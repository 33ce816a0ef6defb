import { describe, expect, test } from 'vitest';
import {
  createRawSkill,
  fetchCallerGrant,
  fetchGrantedSkillNames,
  setSkillEnabled,
} from '../grants/support.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

describe.concurrent('loadSkill', () => {
  test('returns the full description, and trims the name but keeps its case', async () => {
    const admin = await server.createTenant();
    const description = 'd'.repeat(300);
    await createRawSkill(admin, '/skills/x', { name: 'x', description });
    const agent = await admin.createAgent('/agents/a');
    expect(await agent.loadSkill(' x\n')).toEqual({
      success: true,
      reason: null,
      name: 'x',
      description,
      body: '',
      version: 1,
      available: null,
    });
    expect(await agent.loadSkill('X')).toMatchObject({
      reason: 'not_granted',
      name: 'X',
      available: ['x'],
    });
  });

  test('returns the reason for each failure', async () => {
    const admin = await server.createTenant();
    for (const path of ['/own/ok', '/own/disabled', '/own/other', '/secret/hidden'])
      await admin.createSkill(path);
    await setSkillEnabled(admin, '/own/disabled', false);
    await admin.createRole('own', [{ path: '/own/**', operations: ['read'] }]);
    const skills = ['/own/ok', '/own/disabled', '/own/absent', '/secret/hidden'];
    const agent = await admin.createAgent('/agents/a', { skills, roles: ['own'] });

    const expectedReasons = {
      disabled: 'disabled',
      absent: 'not_found',
      hidden: 'not_found',
      other: 'not_granted',
      never: 'not_granted',
    };
    for (const [name, reason] of Object.entries(expectedReasons)) {
      expect(await agent.loadSkill(name)).toMatchObject({
        success: false,
        reason,
        name,
        body: null,
        available: ['ok'],
      });
    }
    expect(await admin.loadSkill('ok')).toMatchObject({
      success: false,
      reason: 'no_grant',
      name: null,
      available: null,
    });
    expect((await admin.executeQuery('{ grant { index } }')).grant).toBeNull();
  });

  test('truncates a body at 20000 code points, and pages through the rest', async () => {
    const admin = await server.createTenant();
    const repeatEmoji = (count) => '😀'.repeat(count);
    await admin.createSkill('/skills/whole', { body: repeatEmoji(20_000) });
    await admin.createSkill('/skills/long', { body: `${repeatEmoji(20_000)}🎯` });
    const agent = await admin.createAgent('/agents/a');
    expect((await agent.loadSkill('whole')).body).toBe(repeatEmoji(20_000));
    expect((await agent.loadSkill('long')).body).toBe(
      `${repeatEmoji(20_000)}\n[truncated: first 20000 of 20001 characters shown]`,
    );
    expect((await agent.loadSkill('long', 20_000)).body).toBe('🎯');
    await expect(agent.loadSkill('long', -1)).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });

  test('cannot be bypassed by querying the body of an excluded skill', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/x', { body: 'withdrawn' });
    await admin.createSkill('/local/skills/x', { body: 'withdrawn', enabled: false });
    const agent = await admin.createAgent('/agents/a');
    const { grant } = await agent.executeQuery(
      '{ grant { excluded { skill { body } by { body } } } }',
    );
    expect(grant.excluded).toEqual([
      { skill: null, by: null },
      { skill: null, by: null },
    ]);
  });

  test('loads a skill that the index omits', async () => {
    const admin = await server.createTenant();
    for (const name of ['a', 'b']) await admin.createSkill(`/skills/${name}`);
    const agent = await admin.createAgent('/agents/a', { max_index_skills: 1 });
    expect((await fetchCallerGrant(agent)).index).not.toContain('- b');
    expect((await agent.loadSkill('b')).success).toBe(true);
  });

  test('reflects enabling and disabling on the next request', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/skills/x');
    const agent = await admin.createAgent('/agents/a');
    for (const enabled of [false, true, false]) {
      expect((await agent.loadSkill('x')).success).toBe(!enabled);
      expect((await setSkillEnabled(admin, '/skills/x', enabled)).setSkillEnabled).toEqual({
        enabled,
        version: 1,
      });
    }
  });
});

describe.concurrent("an agent's tools", () => {
  test('include load-skill once, and only if a skill is loadable', async () => {
    const admin = await server.createTenant();
    await admin.createSkill('/own/x', { 'allowed-tools': 'rm' });
    const fetchToolNames = async (name, properties) =>
      (await fetchCallerGrant(await admin.createAgent(`/agents/${name}`, properties))).tools.map(
        (tool) => tool.name,
      );
    const skills = ['/own/x'];
    expect(await fetchToolNames('none', { tools: ['search'] })).toEqual(['search']);
    expect(await fetchToolNames('added', { tools: ['search'], skills })).toEqual([
      'search',
      'load-skill',
    ]);
    expect(
      await fetchToolNames('listed', { tools: ['/lib/raisin/ai/load-skill', 'search'], skills }),
    ).toEqual(['load-skill', 'search']);
  });

  test('come from functions, and a dangling one is reported', async () => {
    const admin = await server.createTenant();
    const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
    await admin.createNode('raisin:Function', '/lib/find', {
      description: 'Finds.',
      input_schema: inputSchema,
    });
    const agent = await admin.createAgent('/agents/a', { tools: ['/lib/find', '/lib/absent'] });
    expect(
      (
        await agent.executeQuery(
          '{ grant { tools { name description inputSchema } danglingTools } }',
        )
      ).grant,
    ).toEqual({
      tools: [{ name: 'find', description: 'Finds.', inputSchema }],
      danglingTools: ['/lib/absent'],
    });
  });
});

describe.concurrent('grant and ungrant', () => {
  const editGrant = (admin, verb, skill) =>
    admin.executeQuery(
      `mutation { ${verb}Skill(agent: "/agents/a", skill: "${skill}") { version } }`,
    );

  test('edit the list by path or by name, and create no version', async () => {
    const admin = await server.createTenant();
    for (const name of ['x', 'y']) await admin.createSkill(`/own/${name}`);
    const agent = await admin.createAgent('/agents/a');
    for (const skill of ['y', '/own/x', '/own/y']) await editGrant(admin, 'grant', skill);
    expect(await fetchGrantedSkillNames(agent)).toEqual(['y', 'x']);
    expect(await editGrant(admin, 'ungrant', 'y')).toEqual({ ungrantSkill: { version: 1 } });
    expect(await fetchGrantedSkillNames(agent)).toEqual(['x']);
    await expect(editGrant(admin, 'grant', '/own/typo')).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });

  test('ungrant fails, with the cause, if the skill would remain granted indirectly', async () => {
    const admin = await server.createTenant();
    for (const path of ['/skills/g', '/f/x', '/own/y']) await admin.createSkill(path);
    await admin.createNode('raisin:Bundle', '/bundles/b', { name: 'b', skills: ['y'] });
    const agent = await admin.createAgent('/agents/a', {
      skills: ['/skills/g', '/f/x', '/f', '@b'],
    });
    await expect(editGrant(admin, 'ungrant', 'g')).rejects.toThrow(
      'because /skills/g is global; disable it',
    );
    await expect(editGrant(admin, 'ungrant', '/f/x')).rejects.toThrow(
      'through the folder /f; ungrant that folder',
    );
    await expect(editGrant(admin, 'ungrant', 'y')).rejects.toThrow(
      'through the bundle /bundles/b; ungrant that bundle',
    );
    await editGrant(admin, 'ungrant', '@b');
    expect(await fetchGrantedSkillNames(agent)).toEqual(['g', 'x']);
  });
});
