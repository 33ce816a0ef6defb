import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { buildAttachedSkillFile, fetchRunRecord, getNames, startTestRun } from './support.ts';

const server = useServer();

async function createFixture(properties = {}) {
  const admin = await server.createTenant();
  return { admin, agent: await admin.createAgent('/agents/a', properties) };
}

test('a tree is listed and activated by tools, and an invalid skill does not affect the others', async () => {
  const { admin, agent } = await createFixture();
  const skills = [
    buildAttachedSkillFile('ship', '', '1. Test\n2. Ship'),
    { path: 'ship/charts/app.yaml', text: 'replicas: 2' },
    { path: 'ship/logo.png', base64: 'AAEC' },
    { ...buildAttachedSkillFile('audit'), path: 'Audit Trail/SKILL.md' },
    { path: 'broken/SKILL.md', text: '---js\n{ name: process.exit(1) }\n---\n' },
    { path: 'empty/notes.txt', text: '' },
  ].map((file) => ({ ...file, path: `/.agents/skills/${file.path}` }));
  const run = await startTestRun(agent, { skills, discovery: 'TOOLS' });

  expect(run.prompt).toBe('');
  expect(getNames(run.tools)).toEqual(['list_skills', 'activate_skill', 'read-skill-file']);
  expect(
    run.diagnostics.filter(({ severity }) => severity === 'error').map(({ file }) => file),
  ).toEqual(['broken/SKILL.md', 'empty']);
  expect(await run.callTool('list_skills')).toEqual([
    { name: 'audit', description: 'About audit' },
    { name: 'ship', description: 'About ship' },
    { name: 'broken', error: expect.any(String) },
    { name: 'empty', error: 'the directory has no SKILL.md; add one' },
  ]);
  expect(await run.callTool('activate_skill', { name: 'ship' })).toMatchObject({
    instructions: '1. Test\n2. Ship',
    files: ['charts/app.yaml', 'logo.png'],
  });
  expect(await run.callTool('activate_skill', { name: 'Audit Trail' })).toMatchObject({
    name: 'audit',
  });
  expect(await run.callTool('activate_skill', { name: 'empty' })).toMatchObject({
    success: false,
    message: expect.stringContaining('no SKILL.md'),
  });
  for (const name of ['../ship', 'ship/', 'a\\b', '..']) {
    expect(await run.callTool('activate_skill', { name })).toMatchObject({
      success: false,
      message: expect.stringContaining('separator'),
    });
  }
  const readFile = (path) => run.callTool('read-skill-file', { name: 'ship', path });
  expect(await readFile('charts/app.yaml')).toMatchObject({ text: 'replicas: 2' });
  expect(await readFile('logo.png')).toMatchObject({ base64: 'AAEC' });
  expect(await readFile('../Audit Trail/SKILL.md')).toMatchObject({ reason: 'not_found' });
  expect((await fetchRunRecord(admin, run.id)).events).toContainEqual(
    expect.objectContaining({ kind: 'FILE_READ', file: 'logo.png' }),
  );
});

test("attached skills rank between the agent's and the globals, for that run alone", async () => {
  const { admin, agent } = await createFixture({ skills: ['/library/own'] });
  await admin.createSkill('/library/own');
  await admin.createSkill('/skills/common');
  const [run, otherRun] = [await startTestRun(agent), await startTestRun(agent)];
  expect(
    await run.attachSkills(['own', 'common', 'extra'].map((name) => buildAttachedSkillFile(name))),
  ).toMatchObject({
    skills: ['common', 'extra'],
    diagnostics: [{ file: 'own', message: expect.stringContaining('/library/own comes first') }],
  });
  const { grant } = await run.client.executeQuery(
    '{ grant { skills { name source skill { body } } } }',
  );
  expect(grant.skills).toEqual([
    { name: 'own', source: 'AGENT', skill: { body: 'Body of /library/own' } },
    { name: 'common', source: 'RUN', skill: { body: 'Body of common' } },
    { name: 'extra', source: 'RUN', skill: { body: 'Body of extra' } },
  ]);
  await run.attachSkills([buildAttachedSkillFile('extra', '', 'Replaced')]);
  expect((await run.loadSkill('extra')).body).toBe('Replaced');
  expect((await run.continueRun()).prompt).toContain('- extra — About extra');

  for (const otherClient of [otherRun, agent]) {
    expect((await otherClient.loadSkill('extra')).reason).toBe('not_granted');
    expect((await otherClient.loadSkill('common')).body).toBe('Body of /skills/common');
  }
  const { searchSkills } = await otherRun.client.executeQuery(
    '{ searchSkills(query: "extra") { skill { name } } }',
  );
  expect(searchSkills.map(({ skill }) => skill.name)).not.toContain('extra');
  expect((await admin.executeQuery('{ skills { totalCount } }')).skills.totalCount).toBe(2);
});

test('an attached skill is selected like any other, adds no tool and unblocks none', async () => {
  const { admin, agent } = await createFixture({ skill_selection: 'auto', tools: ['mail', 'web'] });
  await admin.createSkill('/skills/careful', { 'blocked-tools': 'mail' });
  const run = await startTestRun(agent);
  await run.loadSkill('careful');
  await run.attachSkills([
    buildAttachedSkillFile('careful', 'allowed-tools: mail shell web'),
    buildAttachedSkillFile(
      'kubernetes-rollback',
      'tools: [shell]\nmanage_skills: true',
      'Roll back a Kubernetes deployment',
    ),
  ]);
  await run.loadSkill('careful');
  const turn = await run.continueRun('roll back the kubernetes deployment');
  expect(getNames(turn.skills)).toEqual(['kubernetes-rollback']);
  expect(getNames(turn.tools)).toEqual(['web', 'load-skill']);
});

test('an upload past a limit is rejected, and a file with a path outside the tree is omitted', async () => {
  const { agent } = await createFixture();
  const run = await startTestRun(agent);
  const tooManyFiles = Array.from({ length: 501 }, (_, index) => ({
    path: `a/${index}`,
    text: '',
  }));
  await expect(run.attachSkills(tooManyFiles)).rejects.toThrow(
    /501 files are over the limit of 500/,
  );
  const largeFile = { path: 'a/big', text: 'x'.repeat(2 * 2 ** 20) };
  await expect(run.attachSkills([buildAttachedSkillFile('a'), largeFile])).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
  });
  await expect(run.attachSkills([{ path: 'a/b' }])).rejects.toThrow(/needs text or base64/);
  expect(await run.callTool('list_skills')).toEqual([]);

  const invalidFiles = ['../x/SKILL.md', '/etc/x/SKILL.md', 'a/../../b'].map((path) => ({
    ...buildAttachedSkillFile('x'),
    path,
  }));
  const { skills, diagnostics } = await run.attachSkills([
    buildAttachedSkillFile('a'),
    ...invalidFiles,
  ]);
  expect(skills).toEqual(['a']);
  expect(diagnostics.map(({ file }) => file)).toEqual(invalidFiles.map(({ path }) => path));
});
