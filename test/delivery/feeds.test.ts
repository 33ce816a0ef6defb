import { hash } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import yauzl from 'yauzl';
import { buildSkillText } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  LIBRARY_SKILL_NAMES,
  publishTestFeed,
  seedGrantedLibrary,
  setSkillEnabled,
} from './support.ts';

const server = useServer();
const FEED_INPUT = { agent: '/agents/host' };

const fetchStatus = async (url) => (await fetch(url)).status;
const fetchBytes = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());

test('the index lists the grant, and each digest covers what is downloaded', async () => {
  const { admin } = await seedGrantedLibrary(server);
  const { base } = await publishTestFeed(admin, FEED_INPUT);
  const index = await (await fetch(`${base}index.json`)).json();
  expect(index.$schema).toBe('https://schemas.agentskills.io/discovery/0.2.0/schema.json');
  expect(index.skills.map(({ name }) => name)).toEqual(LIBRARY_SKILL_NAMES);
  for (const { name, type, url, digest } of index.skills) {
    const bytes = await fetchBytes(base + url);
    expect(type).toBe(['manual', 'with-files'].includes(name) ? 'archive' : 'skill-md');
    expect(digest).toBe(`sha256:${hash('sha256', bytes)}`);
    const { headers } = await fetch(base + url, { method: 'HEAD' });
    expect(headers.get('content-length')).toBe(String(bytes.length));
    expect(headers.get('cache-control')).toBe('no-store');
  }
});

test('a zip has SKILL.md at its root, and the same bytes in any time zone', async () => {
  const { base } = await publishTestFeed((await seedGrantedLibrary(server)).admin, FEED_INPUT);
  const bytes = await fetchBytes(`${base}with-files.zip`);
  const modes = {};
  for await (const entry of (await yauzl.fromBufferPromise(bytes)).eachEntry()) {
    modes[entry.fileName] = ((entry.externalFileAttributes >>> 16) & 0o777).toString(8);
  }
  expect(modes).toEqual({
    'SKILL.md': '644',
    'logo.png': '644',
    'references/Q&A 100% #1 ü.md': '644',
    'references/deep/more.txt': '644',
    'scripts/run.sh': '755',
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('TZ', 'Pacific/Kiritimati');
  expect(await fetchBytes(`${base}with-files.zip`)).toEqual(bytes);
});

test('a description is truncated to 1,024 UTF-16 units', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/skills/wide', { description: '😀'.repeat(1000) });
  await admin.createAgent(FEED_INPUT.agent);
  const { skills } = await (
    await fetch(`${(await publishTestFeed(admin, FEED_INPUT)).base}index.json`)
  ).json();
  expect(skills[0].description).toBe(`${'😀'.repeat(511)}…`);
});

test('a feed serves the current grant and nothing else', async () => {
  const { admin } = await seedGrantedLibrary(server);
  const { base, url } = await publishTestFeed(admin, FEED_INPUT);
  expect(await fetchBytes(`${base}secret/SKILL.md`)).toEqual(
    await fetchBytes(`${base}absent/SKILL.md`),
  );
  expect(await fetchStatus(`${base}secret/SKILL.md`)).toBe(404);
  expect(await fetchStatus(`${base}plain/SKILL.md`)).toBe(200);
  await setSkillEnabled(admin, '/library/plain', false);
  expect(await fetchStatus(`${base}plain/SKILL.md`)).toBe(404);
  expect((await fetch(`${base}index.json`, { method: 'POST' })).status).toBe(405);
  expect(
    (await admin.withToken(url.split('/').at(-1)).postGraphql('{ grant { index } }')).status,
  ).toBe(401);
  expect(await fetchStatus(`${server.url}/.well-known/agent-skills/index.json`)).toBe(404);
});

test('a feed returns 404 once it expires, is revoked or its agent is deleted', async () => {
  const admin = await server.createTenant();
  await admin.createAgent(FEED_INPUT.agent);
  const [expiringFeed, revokedFeed, orphanedFeed] = [
    await publishTestFeed(admin, { ...FEED_INPUT, expiresIn: '1h' }),
    await publishTestFeed(admin, FEED_INPUT),
    await publishTestFeed(admin, FEED_INPUT),
  ];
  const fetchStatuses = () =>
    Promise.all(
      [expiringFeed, revokedFeed, orphanedFeed].map(({ base }) => fetchStatus(`${base}index.json`)),
    );
  expect(await fetchStatuses()).toEqual([200, 200, 200]);
  expect(Math.round((Date.parse(orphanedFeed.expiresAt) - Date.now()) / 86_400_000)).toBe(30);

  await admin.executeQuery('mutation ($id: ID!) { revokeFeed(id: $id) { id } }', {
    id: revokedFeed.id,
  });
  expect(await fetchStatuses()).toEqual([200, 404, 200]);
  const now = vi.spyOn(Date, 'now').mockReturnValue(Date.parse(expiringFeed.expiresAt));
  expect(await fetchStatuses().finally(() => now.mockRestore())).toEqual([404, 404, 200]);
  await admin.executeQuery('mutation { deleteNode(path: "/agents/host") { count } }');
  await admin.createAgent(FEED_INPUT.agent);
  expect(await fetchStatuses()).toEqual([404, 404, 404]);
});

test("only a tenant's admins manage its feeds", async () => {
  const admin = await server.createTenant();
  const agent = await admin.createAgent(FEED_INPUT.agent);
  const { id } = await publishTestFeed(admin, FEED_INPUT);
  const revokeFeed = (client) =>
    client.executeQuery('mutation ($id: ID!) { revokeFeed(id: $id) { id } }', { id });
  for (const client of [agent, await admin.createUser('editor', { roles: ['editor'] })]) {
    await expect(publishTestFeed(client, FEED_INPUT)).rejects.toMatchObject({ code: 'FORBIDDEN' });
    await expect(client.executeQuery('{ feeds { id } }')).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
    await expect(revokeFeed(client)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  }
  const otherAdmin = await server.createTenant();
  expect(await otherAdmin.executeQuery('{ feeds { id } }')).toEqual({ feeds: [] });
  await expect(revokeFeed(otherAdmin)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await expect(publishTestFeed(admin, { ...FEED_INPUT, expiresIn: 'never' })).rejects.toMatchObject(
    {
      code: 'BAD_INPUT',
    },
  );
  await expect(publishTestFeed(admin, { agent: '/agents/none' })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
});

test('feed publish warns about public access, and prints the URL once', async () => {
  const admin = await server.createTenant();
  await admin.createAgent(FEED_INPUT.agent);
  const { stdout, stderr } = await admin.runCli(['feed', 'publish', 'host', '--expires', '2d']);
  const url = stdout.trim();
  expect(stderr).toMatch(/anyone with this URL[\s\S]*skills-lock\.json[\s\S]*vendor/);
  expect(await fetchStatus(`${url}/.well-known/agent-skills/index.json`)).toBe(200);
  const id = stderr.trim().split(' ').at(-1);
  await admin.runCli(['feed', 'revoke', id]);
  expect((await admin.runCli(['feed', 'list'])).stdout).toBe(`${id}  /agents/host  revoked\n`);
});

test('files and skills that cannot be installed are omitted, and the rest is served', async () => {
  const extraFiles = Array.from({ length: 1000 }, (_, index) => [`many/${index}.txt`, '']);
  const { admin } = await seedGrantedLibrary(server, {
    'odd/SKILL.md': buildSkillText('odd'),
    'odd/c:drive.txt': '',
    'many/SKILL.md': buildSkillText('many'),
    ...Object.fromEntries(extraFiles),
  });
  const { base } = await publishTestFeed(admin, FEED_INPUT);
  const { skills } = await (await fetch(`${base}index.json`)).json();
  expect(skills).toMatchObject([{ name: 'odd', type: 'skill-md' }]);
  expect(await fetchStatus(`${base}many.zip`)).toBe(404);
});
