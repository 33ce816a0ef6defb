import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { getMediaType } from '../../src/server/mcp/skill-uri.ts';
import {
  connectMcp,
  LIBRARY_FILES,
  LIBRARY_SKILL_NAMES,
  LOGO_BYTES,
  seedGrantedLibrary,
  setSkillEnabled,
} from '../delivery/support.ts';
import { buildSkillText } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { runCli } from '../support/test-client.ts';

const server = useServer();
const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };

async function connectClient(tokenClient, options) {
  const connection = await connectMcp(tokenClient, options);
  onTestFinished(() => connection.client.close());
  return connection;
}

function postMcp(headers, body = JSON.stringify(PING)) {
  const defaultHeaders = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  return fetch(`${server.url}/mcp`, {
    method: 'POST',
    headers: { ...defaultHeaders, ...headers },
    body,
  });
}

const captureError = (promise) =>
  promise.then(
    () => 'no failure',
    ({ code, message }) => `${code} ${message}`,
  );

describe.each([
  { over: 'http', mode: 'auto', protocol: /^2026-07-28$/ },
  { over: 'http', mode: 'legacy', protocol: /^2025-/ },
  { over: 'stdio', mode: 'auto', protocol: /^2026-07-28$/ },
  { over: 'stdio', mode: 'legacy', protocol: /^2025-/ },
])('over $over in $mode mode', (options) => {
  test('a host gets the grant as skills, tools and prompts, until it is revoked', async () => {
    const { admin, agent } = await seedGrantedLibrary(server);
    const { client, skills } = await connectClient(agent, options);
    expect(client.getNegotiatedProtocolVersion()).toMatch(options.protocol);
    const { grant } = await agent.executeQuery('{ grant { index } }');
    expect(client.getInstructions().replace(/^.*/, '')).toBe(grant.index);

    const { skills: entries } = await skills.list();
    expect(entries.map(({ frontmatter }) => frontmatter.name)).toEqual(LIBRARY_SKILL_NAMES);
    const files = await Promise.all(
      entries.flatMap((entry) => entry.resources.map(({ uri }) => skills.read(entry, uri))),
    );
    expect(files.map(({ verified }) => verified)).toEqual(Array(11).fill(true));
    expect((await skills.read(entries[1])).text).toBe(LIBRARY_FILES['plain/SKILL.md']);
    expect((await skills.read(entries[5], 'logo.png')).bytes).toEqual(LOGO_BYTES);
    expect(entries[0].frontmatter['disable-model-invocation']).toBe(true);

    const toolResult = await client.callTool({
      name: 'load-skill',
      arguments: { name: 'repaired' },
    });
    expect(JSON.parse(toolResult.content[0].text)).toMatchObject({ body: 'Loose.\n' });
    const prompt = await client.getPrompt({ name: 'plain', arguments: { arguments: 'this' } });
    expect(prompt.messages[0].content.text).toContain('Do this.');

    await setSkillEnabled(admin, '/library/plain', false);
    await expect(skills.read(entries[1])).rejects.toThrow(/not found/i);
    await admin.executeQuery('mutation ($id: ID!) { revokeToken(id: $id) { id } }', {
      id: agent.tokenId,
    });
    await expect(skills.list()).rejects.toThrow(/unknown, expired or revoked/);
  });
});

test('an ungranted skill gets the same error as an unknown one', async () => {
  const { agent } = await seedGrantedLibrary(server);
  const { client, skills } = await connectClient(agent);
  for (const requestSkill of [
    (name) => skills.get(`skill://${name}/SKILL.md`),
    (name) => skills.readDirectory(`skill://${name}`),
    (name) => client.readResource({ uri: `skill://${name}/SKILL.md` }),
    (name) => client.getPrompt({ name }),
  ]) {
    const unknownSkillError = await captureError(requestSkill('absent'));
    expect(unknownSkillError).toMatch(/^-32\d{3} /);
    expect((await captureError(requestSkill('secret'))).replaceAll('secret', 'absent')).toBe(
      unknownSkillError,
    );
  }
  for (const uri of ['skill://plain/../secret/SKILL.md', 'skill://plain/%zz', 'skill://plain']) {
    await expect(client.readResource({ uri })).rejects.toThrow(/not found/i);
  }
});

test('directories list their direct children', async () => {
  const { skills } = await connectClient((await seedGrantedLibrary(server)).agent);
  const listChildren = async (uri) =>
    (await skills.readDirectory(uri)).resources.map(({ name, mimeType }) => `${name} ${mimeType}`);
  expect(await listChildren('skill://with-files/references')).toEqual([
    'Q&A 100% #1 ü.md text/markdown',
    'deep inode/directory',
  ]);
  expect(await listChildren('skill://with-files')).toHaveLength(4);
  await expect(listChildren('skill://with-files/logo.png')).rejects.toThrow('not a directory');
});

test('tools reject what only a user may invoke, and prompts what only a model may', async () => {
  const { agent } = await seedGrantedLibrary(server);
  const { client } = await connectClient(agent);
  const { tools } = await client.listTools();
  const { skillTools } = await agent.executeQuery(
    '{ skillTools { name description inputSchema } }',
  );
  expect(tools).toEqual(skillTools);
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['load-skill', 'read-skill-file', 'search-skills', 'list_skills']),
  );
  const loadSkill = (input) => client.callTool({ name: 'load-skill', arguments: input });
  expect(await loadSkill({ name: 'manual' })).toMatchObject({ isError: true });
  expect(await loadSkill({ name: 7 })).toMatchObject({ isError: true });
  await expect(client.callTool({ name: 'skill_manage' })).rejects.toThrow('there is no tool');

  const { prompts } = await client.listPrompts();
  expect(prompts.map(({ name }) => name)).toEqual(
    LIBRARY_SKILL_NAMES.filter((name) => name !== 'silent'),
  );
  await expect(client.getPrompt({ name: 'silent' })).rejects.toThrow('there is no prompt');
  expect((await client.getPrompt({ name: 'manual' })).messages[0].content.text).toContain(
    'Manual.',
  );
});

test('reading SKILL.md in a run is a load, and attached skills are served to that run alone', async () => {
  const { admin, agent } = await seedGrantedLibrary(server);
  const { startRun } = await agent.executeQuery(
    'mutation ($skills: [AttachedFileInput!]) { startRun(input: { skills: $skills }) { id token } }',
    { skills: [{ path: 'extra/SKILL.md', text: buildSkillText('extra') }] },
  );
  const { skills } = await connectClient(agent.withToken(startRun.token));
  await skills.read((await skills.get('skill://extra/SKILL.md')).skill);
  const { run } = await admin.executeQuery(
    'query ($id: ID) { run(id: $id) { events { kind skillName } } }',
    startRun,
  );
  expect(run.events).toContainEqual({ kind: 'LOAD', skillName: 'extra' });
  await expect((await connectClient(agent)).skills.get('skill://extra/SKILL.md')).rejects.toThrow(
    'No skill',
  );
});

test('a pinned skill is served at its version, and a hidden invocation flag still applies', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/library/pinned', { body: 'First' });
  await admin.executeQuery(
    'mutation { updateNode(path: "/library/pinned", baseVersion: 1, input: { body: "Second" }) { id } }',
  );
  await admin.createSkill('/manual/deploy', { 'disable-model-invocation': true, note: 'hidden' });
  await admin.createRole('narrow', [
    { path: '/library/**', operations: ['read'] },
    { path: '/manual/**', operations: ['read'], fields: ['name', 'description', 'body'] },
  ]);
  const agent = await admin.createAgent('/agents/a', { roles: ['narrow'], skills: ['/manual'] });
  await admin.executeQuery(
    'mutation { grantSkill(agent: "/agents/a", skill: "/library/pinned", version: 1) { id } }',
  );
  const { skills } = await connectClient(agent);
  const [deploy, pinned] = (await skills.list()).skills;
  expect((await skills.read(pinned)).body.trim()).toBe('First');
  expect((await skills.read(deploy)).frontmatter).toEqual({
    name: 'deploy',
    description: 'About /manual/deploy',
    'disable-model-invocation': true,
  });
});

test('a large grant is paginated', async () => {
  const names = Array.from({ length: 205 }, (_, index) => `s${index}`);
  const tree = Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, buildSkillText(name)]));
  const { client, skills } = await connectClient((await seedGrantedLibrary(server, tree)).agent);
  names.sort();
  expect((await skills.list()).skills.map(({ frontmatter }) => frontmatter.name)).toEqual(names);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(names);
  expect((await skills.list({ cursor: `after:${names[199]}` })).skills).toHaveLength(5);
  await expect(skills.list({ cursor: 'nonsense' })).rejects.toThrow('list from the start');
});

test('the instructions explain that a token has no agent', async () => {
  const user = await (await server.createTenant()).createUser('reader', { roles: ['viewer'] });
  const { client, skills } = await connectClient(user);
  expect(client.getInstructions()).toContain('tied to no agent');
  expect((await skills.list()).skills).toEqual([]);
  expect((await client.listTools()).tools).toEqual([]);
});

test('requests without a token, from a foreign origin or with an invalid body are rejected', async () => {
  const { headers } = await (await server.createTenant()).createAgent('/agents/a');
  const anonymous = await postMcp({});
  expect([anonymous.status, anonymous.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  expect((await fetch(`${server.url}/mcp`)).status).toBe(401);
  expect((await fetch(`${server.url}/mcp`, { headers })).status).toBe(405);
  for (const origin of ['https://example.com', 'null', 'http://localhost.example.com']) {
    expect((await postMcp({ ...headers, origin })).status).toBe(403);
  }
  expect((await postMcp({ ...headers, origin: 'http://localhost:6274' })).status).toBe(200);
  expect((await postMcp(headers, '{')).status).toBe(400);
  expect((await postMcp(headers, JSON.stringify([PING, { ...PING, id: 2 }]))).status).toBe(400);
  expect((await postMcp(headers, ' '.repeat(5 * 2 ** 20))).status).toBe(413);
});

test('the message of an internal error is only logged', async () => {
  const { client } = await connectClient(
    await (await server.createTenant()).createAgent('/agents/a'),
  );
  const invokeSpy = vi
    .spyOn(server.app.skillLoader, 'invokeSkill')
    .mockRejectedValue(new Error('MATCH (n)'));
  onTestFinished(() => invokeSpy.mockRestore());
  expect(await captureError(client.getPrompt({ name: 'a' }))).toMatch(
    /^-32603 .*its log has the cause$/,
  );
});

test('the bridge responds to every line, and never acts as the local admin', async () => {
  const agent = await (await server.createTenant()).createAgent('/agents/a');
  const input = `not json\n\n${JSON.stringify(PING)}\n`;
  const parseResponses = ({ stdout }) =>
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  expect(parseResponses(await agent.runCli(['mcp'], { input }))).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 1, result: {} },
  ]);
  const [, errorResponse] = parseResponses(
    await agent.withToken('wrong').runCli(['mcp'], { input }),
  );
  expect(errorResponse).toMatchObject({
    id: 1,
    error: { message: expect.stringContaining('revoked') },
  });

  const env = { SKILLGRAPH_URL: '', SKILLGRAPH_TOKEN: '' };
  for (const command of ['mcp', 'pull']) {
    const { code, stderr } = await runCli([command], { env });
    expect([code, stderr]).toEqual([1, expect.stringContaining('SKILLGRAPH_TOKEN is not set')]);
  }
});

test.each([
  ['SKILL.md', 'text/markdown'],
  ['assets/logo.PNG', 'image/png'],
  ['scripts/run.py', 'text/x-python'],
  ['scripts/run.sh', 'application/x-sh'],
  ['scripts/run.ts', 'text/x-typescript'],
  ['data.xml', 'application/xml'],
  ['config.yml', 'application/yaml'],
  ['json', undefined],
  ['file.constructor', undefined],
])('the media type of %s is %s', (path, expectedType) => {
  expect(getMediaType(path)).toBe(expectedType);
});
