// The writers that run during a fault. Each factory returns `{ performWrite, verifyWrites }`:
// `performWrite(server)` records what was acknowledged, and `verifyWrites(server)` asserts that
// none of it is lost and that no write is partially applied. `getServers()` returns the servers on
// which a write must be visible as soon as it is acknowledged.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as bench from '../harness/index.mjs';

export const WRITER_FACTORIES = {
  approvals: createApprovalWriter,
  edits: createEditWriter,
  imports: (_, { importSize }) => createImportWriter('loose', { importSize, isPackage: false }),
  packages: (_, { importSize }) => createImportWriter('package', { importSize, isPackage: true }),
  revocations: createRevocationWriter,
  runs: createRunWriter,
};

const LOAD = 'mutation ($name: String!) { loadSkill(name: $name) { success body } }';

const formatSkill = (name, body) =>
  `---\nname: ${name}\ndescription: About ${name}\n---\n${body}\n`;

/** Increments a counter by read-modify-write. A lost update leaves it lower than the version. */
async function createEditWriter(initialServer, { getServers }) {
  const path = '/faults/counter';
  const readCounter = async (server) =>
    (await server.executeQuery(`{ skill(path: "${path}") { version body } }`)).skill;
  await bench.createSkill(initialServer, path, formatSkill('counter', '1'));
  const acknowledgedVersions = new Set([1]);
  return {
    async performWrite(server) {
      const skill = await readCounter(server);
      const input = { body: String(Number(skill.body) + 1) };
      const version = await bench.updateNode(server, path, skill.version, input).catch((error) => {
        if (error.code !== 'CONFLICT') throw error;
      });
      if (!version) return;
      assert(!acknowledgedVersions.has(version), `version ${version} was acknowledged twice`);
      acknowledgedVersions.add(version);
      for (const reader of getServers()) {
        assert((await readCounter(reader)).version >= version, 'a stale version was read');
      }
    },
    async verifyWrites(server) {
      const { version } = await readCounter(server);
      assert(version >= Math.max(...acknowledgedVersions), 'an acknowledged edit is lost');
      const LIST_VERSIONS = `query ($before: Int) {
        skill(path: "${path}") { versions(first: 50, before: $before) { number body } }
      }`;
      for (let expectedNumber = version; expectedNumber > 0;) {
        const { skill } = await server.executeQuery(LIST_VERSIONS, { before: expectedNumber + 1 });
        assert(skill.versions.length > 0, `version ${expectedNumber} is lost`);
        for (const { number, body } of skill.versions) {
          assert.deepEqual([number, Number(body)], [expectedNumber, expectedNumber--]);
        }
      }
    },
  };
}

/** Imports successive generations of `importSize` skills, each skill with one supporting file. */
function createImportWriter(name, { importSize, isPackage }) {
  const rootDirectory = bench.createTemporaryDirectory();
  const skillsDirectory = join(rootDirectory, isPackage ? `content/functions/faults/${name}` : '');
  let attemptedGeneration = 0;
  let acknowledgedGeneration = 0;
  return {
    async performWrite(server) {
      const generation = String(++attemptedGeneration);
      const skills = bench
        .createRange(importSize)
        .map((index) => ({ directory: `s-${index}`, text: formatSkill(`s-${index}`, generation) }));
      bench.writeSkills(skills, skillsDirectory);
      for (const { directory } of skills) {
        writeFileSync(join(skillsDirectory, directory, 'note.txt'), generation);
      }
      if (isPackage) {
        const manifest = `name: ${name}\nversion: ${generation}.0.0\n`;
        writeFileSync(join(rootDirectory, 'manifest.yaml'), manifest);
      }
      const destinationArgs = isPackage ? [] : ['--to', `/faults/${name}`];
      await server.runCli(['import', rootDirectory, ...destinationArgs]);
      acknowledgedGeneration = attemptedGeneration;
    },
    async verifyWrites(server) {
      const fields = 'path body file(path: "note.txt") { text }';
      const skills = await bench.listSkills(server, `/faults/${name}`, fields);
      if (acknowledgedGeneration > 0) {
        assert.equal(skills.length, importSize, `skills of ${name} are lost`);
      }
      for (const { path, body, file } of skills) {
        assert(Number(body) >= acknowledgedGeneration, `an acknowledged import of ${path} is lost`);
        assert.equal(Number(file.text), Number(body), `${path} has a file of another version`);
      }
      if (!isPackage) return;
      const { packages } = await server.executeQuery('{ packages { name version } }');
      const installedVersion = packages.find((installed) => installed.name === name)?.version;
      assert.deepEqual(
        skills.map(({ body }) => `${Number(body)}.0.0`),
        installedVersion ? Array(importSize).fill(installedVersion) : [],
        'a package is partially installed',
      );
    },
  };
}

/** Proposes a skill as an agent, and approves it as the admin. */
async function createApprovalWriter(initialServer) {
  const token = await bench.createAgent(initialServer, '/agents/author', { manage_skills: true });
  const APPROVE = 'mutation ($id: ID!) { approveProposal(id: $id, grantTo: []) { id } }';
  const records = [];
  let attemptCount = 0;
  return {
    async performWrite(server) {
      const name = `proposed-${++attemptCount}`;
      const { proposeChange } = await server.executeQuery(
        'mutation ($input: ProposeChangeInput!) { proposeChange(input: $input) { id path } }',
        { input: { action: 'CREATE', name, content: formatSkill(name, name) } },
        { token },
      );
      const record = { ...proposeChange, name, isApproved: false };
      records.push(record);
      await server.executeQuery(APPROVE, { id: record.id });
      record.isApproved = true;
    },
    verifyWrites: (server) =>
      bench.mapConcurrently(records, async (record) => {
        const { id, path, name } = record;
        const { proposal, skill } = await server.executeQuery(
          'query ($id: ID!, $path: String!) { proposal(id: $id) { status } skill(path: $path) { body } }',
          { id, path },
        );
        assert(proposal, 'an acknowledged proposal is lost');
        if (record.isApproved) assert.equal(proposal.status, 'APPROVED', 'an approval is lost');
        const expectedBody = proposal.status === 'APPROVED' ? name : undefined;
        assert.equal(skill?.body.trim(), expectedBody, 'an approval is partially applied');
        if (!expectedBody) await server.executeQuery(APPROVE, { id });
        record.isApproved = true;
      }),
  };
}

/** Starts a run, loads a skill in it, and finishes it. */
async function createRunWriter(initialServer, { getServers }) {
  await bench.createSkill(initialServer, '/faults/in-runs', formatSkill('in-runs', 'Text'));
  await bench.createAgent(initialServer, '/agents/runner', { skills: ['/faults/in-runs'] });
  const START_RUN =
    'mutation { startRun(input: { agent: "/agents/runner", message: "Help me" }) { id token } }';
  const startedRuns = [];
  return {
    async performWrite(server) {
      const run = (await server.executeQuery(START_RUN)).startRun;
      startedRuns.push(run);
      const caller = { token: run.token };
      const lastServer = getServers().at(-1);
      assert((await lastServer.executeQuery(LOAD, { name: 'in-runs' }, caller)).loadSkill.success);
      run.hasLoaded = true;
      await server.executeQuery('mutation { finishRun { id } }', {}, caller);
      run.isFinished = true;
    },
    verifyWrites: (server) =>
      bench.mapConcurrently(startedRuns, async ({ id, hasLoaded, isFinished }) => {
        const GET_RUN = 'query ($id: ID) { run(id: $id) { status events { kind } } }';
        const { run } = await server.executeQuery(GET_RUN, { id });
        assert(run, 'an acknowledged run is lost');
        if (hasLoaded) {
          assert.deepEqual(run.events, [{ kind: 'LOAD' }], 'a load event is lost or duplicated');
        }
        if (isFinished) assert.equal(run.status, 'SUCCESS', 'the outcome of a run is lost');
      }),
  };
}

/** Creates a token, disables and enables a skill, and revokes the token, with a load after each. */
async function createRevocationWriter(initialServer, { getServers }) {
  await bench.createSkill(initialServer, '/faults/toggled', formatSkill('toggled', 'Text'));
  await bench.createAgent(initialServer, '/agents/revoked', { skills: ['/faults/toggled'] });
  const SET_ENABLED = `mutation ($enabled: Boolean!) {
    setSkillEnabled(path: "/faults/toggled", enabled: $enabled) { path }
  }`;
  const REVOKE_TOKEN = 'mutation ($id: ID!) { revokeToken(id: $id) { id } }';
  const loadSkill = async (server, token) =>
    (await server.executeQuery(LOAD, { name: 'toggled' }, { token })).loadSkill;
  const assertRejected = (server, token) =>
    loadSkill(server, token).then(
      () => assert.fail('a revoked token was accepted'),
      (error) => error.code === 'UNAUTHENTICATED' || Promise.reject(error),
    );
  const tokens = [];
  return {
    async performWrite(server) {
      const { id, secret } = await bench.createToken(server, { agent: '/agents/revoked' });
      const token = { secret, state: 'active' };
      tokens.push(token);
      for (const enabled of [false, true]) {
        await server.executeQuery(SET_ENABLED, { enabled });
        for (const reader of getServers()) {
          assert.equal((await loadSkill(reader, secret)).success, enabled, 'a load was stale');
        }
      }
      token.state = 'revoking';
      await server.executeQuery(REVOKE_TOKEN, { id });
      token.state = 'revoked';
      for (const reader of getServers()) await assertRejected(reader, secret);
    },
    verifyWrites: (server) =>
      bench.mapConcurrently(tokens, async ({ secret, state }) => {
        if (state === 'revoked') await assertRejected(server, secret);
        if (state === 'active') await loadSkill(server, secret);
      }),
  };
}
