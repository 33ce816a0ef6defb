import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { IMPORT_PROTOCOL_VERSION } from '../../src/formats/import/protocol.ts';
import { computeSha256 } from '../../src/platform/hash.ts';
import { readDirectory } from '../../src/sources/directory.ts';
import { uploadSources } from '../../src/sources/upload-sources.ts';
import {
  buildSkillText,
  commitFileTree,
  createTemporaryDirectory,
  createZipArchive,
  writeFileTree,
} from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import {
  createTestTransport,
  fetchAgentSkillNames,
  fetchNode,
  fetchSkillPaths,
  formatReportDiagnostics,
  getNonZeroCounts,
  importOverHttp,
  updateNodeBody,
} from './support.ts';

const server = useServer();
let admin;
beforeAll(async () => {
  admin = await server.createTenant();
});

const buildSkillTree = (...paths) =>
  Object.fromEntries(
    paths.map((path) => [`${path}/SKILL.md`, buildSkillText(path.split('/').at(-1))]),
  );

describe('an unpackaged source', () => {
  test('is imported under /library with its directories, flat files and bundles', async () => {
    const report = await importOverHttp(
      admin,
      writeFileTree({
        ...buildSkillTree('.claude/skills/hidden', 'outer', 'outer/inner'),
        'outer/notes.md': 'notes',
        'outer/inner/run.sh': { executable: 'echo' },
        'flat/pipeline.md': '---\ntrigger: sum up a pipeline\n---\nSteps',
        'bundles/both.yaml': 'skills: outer, inner\n',
      }),
    );
    expect(report).toMatchObject({ ok: true, created: 5, diagnostics: [] });
    expect(report.grantable).toEqual(['/library/source']);
    const files = 'files { path executable }';
    expect(await fetchNode(admin, '/library/source/outer', files)).toEqual({
      files: [{ path: 'notes.md', executable: false }],
    });
    expect(await fetchNode(admin, '/library/source/outer/inner', files)).toEqual({
      files: [{ path: 'run.sh', executable: true }],
    });
    expect(await fetchNode(admin, '/library/source/flat/pipeline', 'name description')).toEqual({
      name: 'pipeline',
      description: 'sum up a pipeline',
    });
    await admin.createNode('raisin:AIAgent', '/agents/bundled', { skills: ['@both'] });
    expect(await fetchAgentSkillNames(admin, '/agents/bundled')).toEqual(['outer', 'inner']);
  });

  test('that is itself a skill is located by its name', async () => {
    await importOverHttp(admin, writeFileTree({ 'SKILL.md': buildSkillText('alone') }), {
      to: '/one',
    });
    expect(await fetchSkillPaths(admin, '/one')).toEqual(['/one/alone']);
  });

  test('is not blocked by invalid skills, each of which gets a diagnostic', async () => {
    const directory = writeFileTree({
      ...buildSkillTree('good'),
      'bare/SKILL.md': 'No frontmatter',
      'huge/SKILL.md': buildSkillText('huge', 'x'.repeat(2 ** 20)),
      'mute/SKILL.md': '---\nname: mute\n---\n',
    });
    const report = await importOverHttp(admin, directory, { to: '/mixed' });
    expect(report).toMatchObject({ ok: true, created: 1, skipped: 3 });
    expect(formatReportDiagnostics(report)).toEqual([
      expect.stringMatching(/^bare\/SKILL.md:1: there is no frontmatter; /),
      expect.stringMatching(/^huge\/SKILL.md:1: .*limit of 1 MiB/),
      expect.stringMatching(/^mute\/SKILL.md:1: the skill has no description; /),
    ]);

    const strictReport = await importOverHttp(admin, directory, { to: '/strict', strict: true });
    expect(strictReport).toMatchObject({ ok: false, created: 0, skipped: 4 });
    expect(await fetchSkillPaths(admin, '/strict')).toEqual([]);
  });

  test('with nothing to import fails with a diagnostic', async () => {
    const report = await importOverHttp(admin, writeFileTree({ 'notes.txt': 'hello' }));
    expect(report.ok).toBe(false);
    expect(formatReportDiagnostics(report)).toEqual([
      expect.stringContaining('no skill was found'),
    ]);
  });

  test('uploads only the changed files, and removes no node', async () => {
    const directory = writeFileTree({
      ...buildSkillTree('a', 'b'),
      'a/big.bin': randomBytes(5000),
    });
    const runImport = () => importOverHttp(admin, directory, { to: '/again' });
    expect(await runImport()).toMatchObject({ created: 2, sent: 3 });
    expect(await runImport()).toMatchObject({ unchanged: 2, sent: 0, changes: [] });

    writeFileTree({ 'a/SKILL.md': buildSkillText('a', 'New.') }, directory);
    rmSync(join(directory, 'b'), { recursive: true });
    expect(await runImport()).toMatchObject({ updated: 1, removed: 0, sent: 1 });
    expect(await fetchNode(admin, '/again/a', 'version body files { size }')).toEqual({
      version: 2,
      body: 'New.',
      files: [{ size: 5000 }],
    });
    expect(await fetchSkillPaths(admin, '/again')).toEqual(['/again/a', '/again/b']);
  });

  test('replaces an edit only with force, and retains the disabled state', async () => {
    const directory = writeFileTree(buildSkillTree('a'));
    await importOverHttp(admin, directory, { to: '/edited' });
    await updateNodeBody(admin, '/edited/a', 1, 'Mine.');
    await admin.executeQuery(
      'mutation { setSkillEnabled(path: "/edited/a", enabled: false) { path } }',
    );

    const rejectedReport = await importOverHttp(admin, directory, { to: '/edited' });
    expect(rejectedReport).toMatchObject({ ok: false, skipped: 1 });
    expect(formatReportDiagnostics(rejectedReport)).toEqual([
      'a/SKILL.md:1: version 2 of /edited/a was made by an edit; use --force to replace it',
    ]);
    await importOverHttp(admin, directory, { to: '/edited', force: true });
    expect(await fetchNode(admin, '/edited/a', 'version body enabled')).toEqual({
      version: 3,
      body: 'Do it.\n',
      enabled: false,
    });
  });

  test('reports its plan in a dry run, and changes nothing', async () => {
    const directory = writeFileTree({ ...buildSkillTree('a'), 'a/data.txt': 'data' });
    const report = await importOverHttp(admin, directory, { to: '/dry', dryRun: true });
    expect(report).toMatchObject({ changes: [{ action: 'created', path: '/dry/a' }], sent: 1 });
    expect(await fetchNode(admin, '/dry')).toBeNull();
  });

  test('from git records its commit', async () => {
    const repository = join(createTemporaryDirectory(), 'team');
    const firstCommit = commitFileTree(repository, buildSkillTree('a'));
    commitFileTree(repository, { 'a/SKILL.md': buildSkillText('a', 'Later.') });
    await importOverHttp(admin, `file://${repository}`, { ref: firstCommit });
    expect(await fetchNode(admin, '/library/team/a', 'body versions { source commit }')).toEqual({
      body: 'Do it.\n',
      versions: [{ source: `file://${repository}`, commit: firstCommit }],
    });
  });

  test('is imported once by two concurrent imports', async () => {
    const directory = writeFileTree(
      buildSkillTree(...Array.from({ length: 20 }, (_, index) => `s${index}`)),
    );
    const [a, b] = await Promise.all(
      [1, 2].map(() => importOverHttp(admin, directory, { to: '/race' })),
    );
    expect([a.created + b.created, a.unchanged + b.unchanged]).toEqual([20, 20]);
  });

  test('that was interrupted is finished by running it again', async () => {
    const directory = writeFileTree(
      buildSkillTree(...Array.from({ length: 300 }, (_, index) => `s${index}`)),
    );
    const source = readDirectory(directory);
    const lastFile = source.files.at(-1);
    const { read } = lastFile;
    let readCount = 0;
    lastFile.read = async () => {
      if (++readCount === 1) return read();
      await expect
        .poll(() => fetchSkillPaths(admin, '/interrupted'), { timeout: 60_000 })
        .not.toEqual([]);
      throw new Error('simulated read error');
    };
    await expect(
      uploadSources([source], { to: '/interrupted' }, createTestTransport(admin)),
    ).rejects.toThrow('simulated read error');
    const report = await importOverHttp(admin, directory, { to: '/interrupted' });
    expect(report.created + report.unchanged).toBe(300);
    expect(report.sent).toBe(report.created);
    expect(Math.min(report.created, report.unchanged)).toBeGreaterThan(0);
  });
});

describe('a duplicate skill name', () => {
  const duplicateTree = {
    ...buildSkillTree('x/same', 'y/same', 'x/other'),
    'y/other/SKILL.md': buildSkillText('other', '!'),
  };

  test('imports under both paths, with a warning naming both', async () => {
    const report = await importOverHttp(admin, writeFileTree(duplicateTree), { to: '/twice' });
    expect(report).toMatchObject({ ok: true, created: 4 });
    expect(formatReportDiagnostics(report)[1]).toMatch(
      /^y\/same\/SKILL.md:1: x\/same\/SKILL.md is also named "same"/,
    );
  });

  test('at one path is imported once if the files are identical, and is otherwise an error', async () => {
    const otherAdmin = await server.createTenant();
    const report = await importOverHttp(otherAdmin, writeFileTree(duplicateTree), { global: true });
    expect(report).toMatchObject({ ok: false, created: 2, skipped: 2, grantable: [] });
    expect(report.diagnostics).toMatchObject([
      {
        severity: 'error',
        file: 'y/other/SKILL.md',
        message: expect.stringMatching(/x\/other\/SKILL.md.*different/),
      },
      {
        severity: 'warning',
        file: 'y/same/SKILL.md',
        message: expect.stringMatching(/x\/same\/SKILL.md.*same files/),
      },
    ]);
    expect(await fetchSkillPaths(otherAdmin)).toEqual([
      '/local/skills/other',
      '/local/skills/same',
    ]);
  });
});

describe('--grant', () => {
  test('grants the folder if it contains no other skills, and otherwise each skill', async () => {
    await admin.createNode('raisin:AIAgent', '/agents/first');
    await admin.createNode('raisin:AIAgent', '/agents/second');
    const importAndGrant = (agent, ...names) =>
      importOverHttp(admin, writeFileTree(buildSkillTree(...names)), {
        to: '/shared',
        grant: [agent],
      });
    expect((await importAndGrant('/agents/first', 'a', 'b')).grantable).toEqual(['/shared']);
    expect((await importAndGrant('/agents/second', 'c', 'd')).grantable).toEqual([
      '/shared/c',
      '/shared/d',
    ]);
    expect(await fetchAgentSkillNames(admin, '/agents/second')).toEqual(['c', 'd']);
  });

  test('of an unknown agent is rejected before anything is imported', async () => {
    const options = { to: '/early', grant: ['/agents/typo'] };
    await expect(
      importOverHttp(admin, writeFileTree(buildSkillTree('a')), options),
    ).rejects.toThrow('there is no agent at /agents/typo');
    expect(await fetchNode(admin, '/early')).toBeNull();
  });
});

describe('the server', () => {
  const buildFileRef = (path, bytes) => ({
    path,
    sha256: computeSha256(bytes),
    size: bytes.length,
    executable: false,
  });
  const skillBytes = Buffer.from(buildSkillText('a'));

  async function postUpload(client, files, sentFiles, ...contents) {
    const items = [{ kind: 'skill', directory: 'a', definitionFile: 'SKILL.md', files }];
    const header = {
      sources: [{ id: 'raw', name: 'raw', items }],
      options: { to: '/team' },
      sentFiles,
      protocolVersion: IMPORT_PROTOCOL_VERSION,
    };
    const body = Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...contents]);
    const response = await fetch(`${client.url}/import`, {
      method: 'POST',
      headers: client.headers,
      body,
    });
    return response.json();
  }

  test('imports only where the caller may write, and never reuses a hidden blob by its hash', async () => {
    const secret = randomBytes(64);
    await importOverHttp(admin, writeFileTree({ ...buildSkillTree('a'), 'a/key': secret }), {
      to: '/private',
    });
    await admin.createRole('team', [
      { path: '/team/**', operations: ['read', 'create', 'update'] },
    ]);
    const user = await admin.createUser('sam', { roles: ['team'] });

    const forbiddenReport = await importOverHttp(user, writeFileTree(buildSkillTree('b')), {
      to: '/private',
    });
    expect(formatReportDiagnostics(forbiddenReport)).toEqual([
      expect.stringContaining('you may not create /private/b'),
    ]);
    const files = [buildFileRef('SKILL.md', skillBytes), buildFileRef('key', secret)];
    expect(await postUpload(user, files, [[0, 0, 0]], skillBytes)).toMatchObject({
      ok: false,
      created: 0,
    });
    expect(await fetchNode(admin, '/team/a')).toBeNull();

    const copiedDirectory = writeFileTree({ ...buildSkillTree('a'), 'a/key': secret });
    expect((await importOverHttp(user, copiedDirectory, { to: '/private' })).sent).toBe(2);
    expect(await importOverHttp(user, copiedDirectory, { to: '/team/own' })).toMatchObject({
      created: 1,
      sent: 2,
    });
  });

  test('rejects a caller without write permission', async () => {
    const directory = writeFileTree(buildSkillTree('a'));
    for (const client of [
      await admin.createAgent('/agents/x'),
      await admin.createUser('v', { roles: ['viewer'] }),
    ]) {
      await expect(importOverHttp(client, directory)).rejects.toMatchObject({ code: 'FORBIDDEN' });
    }
  });

  test.each([
    ['../out', 'is absolute, or has an empty'],
    ['/etc/passwd', 'is absolute, or has an empty'],
    ['.git/config', 'which git reads as'],
    ['.GIT/config', 'which git reads as'],
    ['skill.md', 'collides with "SKILL.md"'],
    ['SKILL.md/x', 'both a file and a directory'],
    ['SKILL.md', 'is listed twice'],
  ])('rejects a file at %s', async (path, cause) => {
    const report = await postUpload(
      admin,
      [buildFileRef('SKILL.md', skillBytes), buildFileRef(path, skillBytes)],
      [],
    );
    expect(formatReportDiagnostics(report)).toEqual([expect.stringContaining(cause)]);
  });

  test('verifies the uploaded bytes against the declared hash and size', async () => {
    const fetchErrorMessage = async (...args) =>
      (await postUpload(admin, ...args)).errors[0].message;
    const files = [buildFileRef('SKILL.md', skillBytes)];
    expect(await fetchErrorMessage(files, [[0, 0, 0]], Buffer.alloc(skillBytes.length))).toMatch(
      'changed while',
    );
    expect(await fetchErrorMessage(files, [[0, 0, 0]], skillBytes.subarray(1))).toMatch(
      'ended early',
    );
    const oversizedFiles = [...files, { ...buildFileRef('oversized', skillBytes), size: 2 ** 40 }];
    expect(await fetchErrorMessage(oversizedFiles, [[0, 0, 1]])).toMatch(
      'limit of 32 MiB per file',
    );
    expect(await fetchErrorMessage([], [])).toMatch('the list of files is not valid');
  });

  test('imports an archive in one request', async () => {
    const postArchive = async (body) => {
      const init = { method: 'POST', headers: admin.headers, body };
      return (await fetch(`${admin.url}/import/archive?name=dropped.zip`, init)).json();
    };
    expect(
      getNonZeroCounts(await postArchive(await createZipArchive(buildSkillTree('a', 'b')))),
    ).toEqual({
      created: 2,
    });
    expect(await fetchSkillPaths(admin, '/library/dropped')).toHaveLength(2);
    expect((await postArchive('not a zip')).errors[0].message).toMatch(
      'cannot be read as a zip archive',
    );
  });
});

test('a client of another import protocol version is told both versions', async () => {
  const { url, headers } = await server.createTenant();
  const body = `${JSON.stringify({ sources: [], options: {} })}\n`;
  const response = await fetch(`${url}/import/plan`, { method: 'POST', headers, body });
  expect([response.status, (await response.json()).errors[0].message]).toEqual([
    400,
    expect.stringContaining('import protocol version 1, and the server version 2'),
  ]);
});
