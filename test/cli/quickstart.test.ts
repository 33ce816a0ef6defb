import { once } from 'node:events';
import { createServer } from 'node:net';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { installDemoPackage } from '../../src/server/seeds.ts';
import { fetchGrantedSkillNames, fetchStepGrant } from '../grants/support.ts';
import { runCli, useServer } from '../support/server.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
  await installDemoPackage(await admin.authenticateCaller());
});

const runJsonCommand = async (...args) =>
  JSON.parse((await admin.runCli([...args, '--json'])).stdout);

test('the demo shows every layer of a grant', async () => {
  const { skills, excluded } = await fetchStepGrant(admin, '/flows/reply', 'draft-reply');
  expect(skills.map(({ name, source }) => `${name} ${source}`)).toEqual([
    'refund-reply AGENT',
    'shipping-delay AGENT',
    'calm-a-complaint AGENT',
    'ticket-triage AGENT',
    'holiday-tone STEP',
    'house-style INSTALLATION',
  ]);
  expect(excluded).toMatchObject([
    { name: 'payroll-export', reason: 'UNREADABLE' },
    { name: 'house-style', reason: 'SHADOWED' },
  ]);
  const engineer = await admin.issueToken({ agent: '/agents/engineer' });
  expect(await fetchGrantedSkillNames(engineer)).toEqual([
    'code-review',
    'incident-report',
    'release-notes',
  ]);
});

test("a skill's files are read under the same grant as its body", async () => {
  const readSkillFile = async (agent, name, path) => {
    const query = `mutation { readSkillFile(name: "${name}", path: "${path}") { reason file { text } } }`;
    return (await (await admin.issueToken({ agent })).executeQuery(query)).readSkillFile;
  };
  expect(
    (await readSkillFile('/agents/support', 'refund-reply', 'references/policy.md')).file.text,
  ).toMatch(/^# Refund policy/);
  expect(
    await readSkillFile('/agents/support', 'refund-reply', '../shipping-delay/SKILL.md'),
  ).toEqual({
    reason: 'not_found',
    file: null,
  });
  expect(await readSkillFile('/agents/engineer', 'refund-reply', 'references/policy.md')).toEqual({
    reason: 'not_granted',
    file: null,
  });
});

test('an agent is created, granted, prompted and revoked', async () => {
  const agentOptions = ['--prompt', 'Help.', '--rule', 'Be brief.', '--no-global-skills'];
  await admin.runCli(['agent', 'create', 'helper', ...agentOptions]);
  expect((await admin.runCli(['grant', 'helper', 'code-review'])).stdout).toBe(
    'Granted code-review to /agents/helper\n',
  );
  expect((await admin.runCli(['prompt', 'helper'])).stdout).toMatch(
    /^Help\.\n\n## Skills\n.*\n- code-review — .*\n\n## Rules\n- Be brief\.$/,
  );
  const helper = admin.withToken(
    (await runJsonCommand('token', 'create', '--agent', '/agents/helper')).secret,
  );
  expect((await helper.loadSkill('code-review')).success).toBe(true);

  await admin.runCli(['disable', 'code-review']);
  expect((await helper.loadSkill('code-review')).reason).toBe('disabled');
  expect((await admin.runCli(['grant', 'helper', 'code-review'])).stderr).toContain(
    'code-review is listed but excluded from the grant: it is disabled',
  );
  await admin.runCli(['enable', 'code-review']);
  await admin.runCli(['ungrant', 'helper', 'code-review']);
  expect((await helper.loadSkill('code-review')).reason).toBe('not_granted');
});

test('list, show and prompt print text or JSON', async () => {
  expect((await runJsonCommand('list', '/library/support')).map(({ name }) => name)).toEqual([
    'calm-a-complaint',
    'ticket-triage',
  ]);
  expect((await admin.runCli(['show', '/agents/support'])).stdout).toMatch(
    /Excluded\n +payroll-export +unreadable/,
  );
  expect(
    (await admin.runCli(['prompt', 'support', '--flow', '/flows/reply', '--step', 'draft-reply']))
      .stdout,
  ).toContain('- holiday-tone');
});

test("a skill's body cannot inject terminal escape sequences", async () => {
  await admin.createSkill('/odd/escape', { body: 'before\u001b[2Jafter' });
  expect((await admin.runCli(['show', '/odd/escape'])).stdout).toContain('before\ufffd[2Jafter');
});

test('a failure is one line with the cause and a hint', async () => {
  expect(await admin.runCli(['show', 'house-style'])).toEqual({
    code: 1,
    stdout: '',
    stderr:
      'error: the name "house-style" is ambiguous (/local/skills/house-style, /skills/house-style); pass one of these paths\n',
  });
  const env = { SKILLGRAPH_URL: server.url, SKILLGRAPH_TOKEN: '' };
  expect((await runCli(['list'], { env })).stderr).toMatch(
    /^error: SKILLGRAPH_TOKEN is not set; .*\n$/,
  );
});

test.each(['end', 'destroy'])(
  'a socket that the server closes immediately with %s() is reported as an error',
  async (methodName) => {
    const closingServer = createServer((socket) => socket.on('error', () => {})[methodName]());
    await once(closingServer.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void closingServer.close());
    const env = { SKILLGRAPH_URL: `http://127.0.0.1:${closingServer.address().port}` };
    const { code, stderr } = await admin.runCli(['list'], { env });
    expect(stderr).toMatch(/^error: cannot reach.*\n$/);
    expect(code).toBe(1);
  },
);
