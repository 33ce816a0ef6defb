import { hash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Skillgraph } from '../../src/client/index.ts';
import { importFileTree, seedGrantedLibrary, setSkillEnabled } from '../delivery/support.ts';
import {
  buildSkillText,
  createTemporaryDirectory,
  readFileTree,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { INITIAL_FILES, MANIFEST_FILE } from './pull-fixtures.ts';

const server = useServer();

async function createPulledDirectory() {
  const { admin, agent } = await seedGrantedLibrary(server, INITIAL_FILES);
  const root = join(createTemporaryDirectory(), 'skills');
  const stateDirectory = createTemporaryDirectory();
  vi.stubEnv('XDG_STATE_HOME', stateDirectory);
  const pullSkills = (options = {}) =>
    new Skillgraph({ url: agent.url, token: agent.token, ...options }).pull(root);
  const listSkills = () => fs.readdirSync(root).filter((name) => name !== MANIFEST_FILE);
  const revokeToken = () =>
    admin.executeQuery(`mutation { revokeToken(id: "${agent.tokenId}") { id } }`);
  await pullSkills();
  return { admin, agent, root, stateDirectory, pullSkills, listSkills, revokeToken };
}

function mockFetch(implementation) {
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(implementation);
  onTestFinished(() => spy.mockRestore());
}

describe('a rejected token', () => {
  test('makes the command remove only the pulled skills, print the report and exit 1', async () => {
    const { agent, root, stateDirectory, listSkills, revokeToken } = await createPulledDirectory();
    const manifestText = fs.readFileSync(join(root, MANIFEST_FILE), 'utf8');
    expect(manifestText).not.toContain(agent.token);
    expect(manifestText).not.toContain(hash('sha256', agent.token));
    writeFileTree({ 'own/SKILL.md': 'own', 'a/SKILL.md': 'edited' }, root);
    await revokeToken();

    const { code, stdout, stderr } = await agent.runCli(['pull', root, '--json']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('were removed')]);
    expect(listSkills()).toEqual(['own']);
    const { removed, moved } = JSON.parse(stdout);
    expect(removed).toEqual(['a', 'b']);
    expect(moved).toEqual([{ path: 'a', destination: expect.stringContaining(stateDirectory) }]);
    expect(readFileTree(moved[0].destination)).toEqual({ 'SKILL.md': '- edited' });
  });

  test.each([
    'deleteNode(path: "/agents/host") { count }',
    'updateNode(path: "/agents/host", baseVersion: 1, input: { properties: { enabled: false } }) { version }',
  ])('makes the library remove the skills after %s', async (mutation) => {
    const { admin, pullSkills, listSkills } = await createPulledDirectory();
    await admin.executeQuery(`mutation { ${mutation} }`);
    await expect(pullSkills()).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
      report: { removed: ['a', 'b'] },
    });
    expect(listSkills()).toEqual([]);
  });

  test.each(['finished', 'expired'])('removes the skills of a run that has %s', async (state) => {
    const { agent, pullSkills, listSkills } = await createPulledDirectory();
    const { startRun } = await agent.executeQuery('mutation { startRun(input: {}) { token } }');
    await pullSkills(startRun);
    if (state === 'finished') {
      await agent.withToken(startRun.token).executeQuery('mutation { finishRun { status } }');
    } else {
      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 30 * 24 * 3_600_000 });
      onTestFinished(() => void vi.useRealTimers());
    }
    await expect(pullSkills(startRun)).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
    expect(listSkills()).toEqual([]);
  });

  test('removes the skills when the revocation happens during the download', async () => {
    const { admin, pullSkills, listSkills, revokeToken } = await createPulledDirectory();
    await importFileTree(admin, { 'c/SKILL.md': buildSkillText('c') });
    const realFetch = globalThis.fetch;
    mockFetch(async (url, init) => {
      if (init.body.includes('skillFolderFiles')) await revokeToken();
      return realFetch(url, init);
    });
    await expect(pullSkills()).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
    expect(listSkills()).toEqual([]);
  });

  test('removes nothing if it is mistyped or was replaced by another token', async () => {
    const { admin, agent, pullSkills, listSkills, revokeToken } = await createPulledDirectory();
    await expect(pullSkills({ token: `${agent.token}x` })).rejects.toThrow('another token');
    await pullSkills({ token: (await admin.issueToken({ agent: '/agents/host' })).token });
    await revokeToken();
    await expect(pullSkills()).rejects.toThrow('another token');
    expect(listSkills()).toEqual(['a', 'b']);
  });

  test('removes nothing if another server rejects it', async () => {
    const { agent, pullSkills, listSkills, revokeToken } = await createPulledDirectory();
    await revokeToken();
    const rejection = await agent.postGraphql('{ __typename }');
    const otherServer = createServer((_, response) =>
      response.writeHead(401).end(JSON.stringify(rejection)),
    );
    await once(otherServer.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void otherServer.close());
    const url = `http://127.0.0.1:${otherServer.address().port}`;
    await expect(pullSkills({ url })).rejects.toThrow(`it was pulled from ${agent.url}`);
    expect(listSkills()).toEqual(['a', 'b']);
  });

  test('is distinguished from network errors and from 401 responses caused by a proxy', async () => {
    const { pullSkills, listSkills } = await createPulledDirectory();
    const realFetch = globalThis.fetch;
    const errors = [{ message: 'sign in', extensions: { code: 'UNAUTHENTICATED' } }];
    let respond;
    mockFetch(async (url, init) => respond(url, init));
    for (const [responder, expectedMessage] of [
      [() => Promise.reject(new TypeError('fetch failed')), 'cannot reach'],
      [() => new Response('Unauthorized', { status: 401 }), 'status 401'],
      [() => Response.json({ errors }, { status: 401 }), 'sign in'],
      [
        (url, init) => realFetch(url, { ...init, headers: { 'content-type': 'application/json' } }),
        'no token was sent',
      ],
    ]) {
      respond = responder;
      await expect(pullSkills()).rejects.toThrow(expectedMessage);
      expect(listSkills()).toEqual(['a', 'b']);
    }
  });

  test('applies to a manifest of release 0.1.0 after one successful pull', async () => {
    const { agent, root, pullSkills, listSkills, revokeToken } = await createPulledDirectory();
    const { files } = JSON.parse(fs.readFileSync(join(root, MANIFEST_FILE), 'utf8'));
    writeFileTree({ [MANIFEST_FILE]: JSON.stringify({ files }) }, root);
    await expect(pullSkills({ token: `${agent.token}x` })).rejects.toThrow('does not identify');
    expect((await pullSkills()).unchanged).toEqual(['a', 'b']);
    await revokeToken();
    await expect(pullSkills()).rejects.toThrow('were removed');
    expect(listSkills()).toEqual([]);
  });
});

describe('a revoked skill with local changes', () => {
  test.each([
    ['an appended newline', { 'SKILL.md': `${buildSkillText('a')}\n` }],
    ['an edited bundled file', { 'x.txt': 'edited' }],
    ['an added file', { 'notes/SKILL.md': 'added' }],
  ])('is moved out of the directory after %s', async (_, changes) => {
    const { admin, root, pullSkills, listSkills } = await createPulledDirectory();
    writeFileTree(changes, join(root, 'a'));
    await setSkillEnabled(admin, '/library/a', false);
    const { removed, moved, kept } = await pullSkills();
    expect([removed, kept, listSkills()]).toEqual([['a'], [], ['b']]);
    expect(readFileTree(moved[0].destination)).toEqual(readFileTree(writeFileTree(changes)));
    expect((await pullSkills()).moved).toEqual([]);
  });

  test('is moved to a new printed location at each revocation', async () => {
    const { admin, agent, root, pullSkills } = await createPulledDirectory();
    const destinations = [];
    for (const text of ['first', 'second']) {
      writeFileTree({ 'b/SKILL.md': text }, root);
      await setSkillEnabled(admin, '/library/b', false);
      const { code, stdout } = await agent.runCli(['pull', root]);
      expect(code).toBe(0);
      destinations.push(/moved to (.+)/.exec(stdout)[1]);
      await setSkillEnabled(admin, '/library/b', true);
      expect((await pullSkills()).added).toEqual(['b']);
    }
    expect(destinations.map(readFileTree)).toEqual([
      { 'SKILL.md': '- first' },
      { 'SKILL.md': '- second' },
    ]);
  });

  test('is unlinked if a link replaced it, and the link target is unchanged', async () => {
    const { admin, root, pullSkills, listSkills } = await createPulledDirectory();
    fs.renameSync(join(root, 'a'), join(root, '../target'));
    fs.symlinkSync('../target', join(root, 'a'));
    await setSkillEnabled(admin, '/library/a', false);
    const { moved } = await pullSkills();
    expect(listSkills()).toEqual(['b']);
    expect(fs.realpathSync(moved[0].destination)).toBe(join(root, '../target'));
    expect(Object.keys(readFileTree(join(root, '../target')))).toEqual(['SKILL.md', 'x.txt']);
  });

  test('is copied when the state directory is on another file system', async () => {
    const { admin, root, stateDirectory, pullSkills, listSkills } = await createPulledDirectory();
    const changes = {
      'SKILL.md': 'edited',
      'bin/run': { executable: 'x' },
      l: { link: 'bin/run' },
    };
    writeFileTree(changes, join(root, 'a'));
    await setSkillEnabled(admin, '/library/a', false);
    const { renameSync } = fs.default;
    const spy = vi.spyOn(fs.default, 'renameSync').mockImplementation((source, destination) => {
      if (!destination.startsWith(stateDirectory)) return renameSync(source, destination);
      throw Object.assign(new Error('cross-device link'), { code: 'EXDEV' });
    });
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    const { moved } = await pullSkills();
    expect(listSkills()).toEqual(['b']);
    expect(readFileTree(moved[0].destination)).toEqual(readFileTree(writeFileTree(changes)));
  });

  test('fails the pull while it cannot be moved, and is moved by a later pull', async () => {
    const { admin, root, stateDirectory, pullSkills, listSkills } = await createPulledDirectory();
    writeFileTree({ 'a/notes.md': 'added' }, root);
    await setSkillEnabled(admin, '/library/a', false);
    vi.stubEnv('XDG_STATE_HOME', join(root, 'b/SKILL.md'));
    await expect(pullSkills()).rejects.toMatchObject({
      message: expect.stringContaining('XDG_STATE_HOME'),
      report: { removed: [], kept: [{ path: 'a' }] },
    });
    vi.stubEnv('XDG_STATE_HOME', stateDirectory);
    const { moved } = await pullSkills();
    expect([listSkills(), readFileTree(moved[0].destination)]).toEqual([
      ['b'],
      { 'notes.md': '- added' },
    ]);
  });

  test('includes an edited file that a granted skill no longer has', async () => {
    const { admin, root, pullSkills } = await createPulledDirectory();
    writeFileTree({ 'a/x.txt': 'edited' }, root);
    await importFileTree(admin, { 'a/SKILL.md': buildSkillText('a') });
    const { moved, updated } = await pullSkills();
    expect([updated, fs.readdirSync(join(root, 'a'))]).toEqual([['a'], ['SKILL.md']]);
    expect(fs.readFileSync(moved[0].destination, 'utf8')).toBe('edited');
  });
});
