import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import {
  LIBRARY_FILES,
  LIBRARY_SKILL_NAMES,
  publishTestFeed,
  seedGrantedLibrary,
} from '../delivery/support.ts';
import { buildSkillText, createTemporaryDirectory, readFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { runOrThrow, runProcess } from './run-process.ts';

const server = useServer();
const resolveLocalPath = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The conformance runner cannot send a header, so a proxy on loopback adds the token. */
async function startAuthenticatingProxy({ url, token }) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const upstreamRequest = request(
      `${url}/mcp`,
      { method: incoming.method, headers },
      (response) => response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    );
    incoming.pipe(upstreamRequest);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test.each([
  ['enumeration', 32],
  ['manifest', 6],
  ['directory', 7],
])('the conformance scenario %s passes its %i checks', async (name, checkCount) => {
  // The runner examines the first skill most closely, and needs a subdirectory in it.
  const firstSkillFiles = {
    'a-first/SKILL.md': buildSkillText('a-first'),
    'a-first/references/guide.md': 'Read.',
  };
  const url = await startAuthenticatingProxy(
    (await seedGrantedLibrary(server, { ...firstSkillFiles, ...LIBRARY_FILES })).agent,
  );
  const output = await runOrThrow(
    resolveLocalPath('node_modules/.bin/conformance'),
    ['server', '--url', url, '--scenario', `sep-2640-skills-${name}`],
    { cwd: createTemporaryDirectory() },
  );
  expect(output).toContain(`Passed: ${checkCount}/${checkCount}, 0 failed, 0 warnings`);
});

test('the skills command installs from a feed until it is revoked', async () => {
  const { admin } = await seedGrantedLibrary(server);
  const { url, id } = await publishTestFeed(admin, { agent: '/agents/host' });
  const runSkillsAdd = (cwd) =>
    runProcess(
      resolveLocalPath('node_modules/.bin/skills'),
      ['add', url, '--yes', '--skill', '*', '--agent', 'claude-code'],
      {
        cwd,
        env: { DO_NOT_TRACK: '1', HOME: createTemporaryDirectory() },
      },
    );

  const projectDirectory = createTemporaryDirectory();
  expect(await runSkillsAdd(projectDirectory)).toMatchObject({ code: 0 });
  const skillsDirectory = join(projectDirectory, '.claude/skills');
  expect(readdirSync(skillsDirectory).sort()).toEqual(LIBRARY_SKILL_NAMES);
  expect(readFileSync(join(skillsDirectory, 'plain/SKILL.md'), 'utf8')).toBe(
    LIBRARY_FILES['plain/SKILL.md'],
  );
  expect(Object.keys(readFileTree(join(skillsDirectory, 'with-files')))).toHaveLength(5);

  await admin.executeQuery('mutation ($id: ID!) { revokeFeed(id: $id) { id } }', { id });
  const secondProjectDirectory = createTemporaryDirectory();
  expect(await runSkillsAdd(secondProjectDirectory)).toMatchObject({ code: 1 });
  expect(readdirSync(secondProjectDirectory)).toEqual([]);
});
