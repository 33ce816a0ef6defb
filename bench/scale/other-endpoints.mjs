// MCP, the feed, the client library and the command line, in the form of graphql.mjs.
import assert from 'node:assert/strict';
import * as bench from '../harness/index.mjs';

export function listMcpOperations(server, fixtures) {
  const defineOperation = (name, method, buildParams = () => ({})) => [
    `MCP: ${name}`,
    fixtures.pickAgent,
    async (fixture) => {
      const response = await bench.sendRequest(
        bench.buildMcpRequest(server.url, method, buildParams(fixture), fixture),
      );
      assert.match(response, /skill-\d|load-skill/);
      assert.doesNotMatch(response, /"error":|"isError":true/);
    },
  ];
  const defineToolCall = (name, buildArguments) =>
    defineOperation(name, 'tools/call', (fixture) => ({
      name,
      arguments: buildArguments(fixture),
    }));
  const buildResourceParams = ({ name }) => ({ uri: `skill://${name}/SKILL.md` });
  const publishSkillFeed = async () => {
    const PUBLISH = 'mutation ($agent: String!) { publishFeed(input: { agent: $agent }) { path } }';
    const { agent } = await fixtures.pickAgent();
    const { path } = (await server.executeQuery(PUBLISH, { agent })).publishFeed;
    return { url: `${server.url}${path}/.well-known/agent-skills/index.json` };
  };
  return [
    ...['server/discover', 'tools/list', 'skills/list', 'prompts/list'].map((method) =>
      defineOperation(method, method),
    ),
    defineOperation('skills/get', 'skills/get', buildResourceParams),
    defineOperation('resources/read', 'resources/read', buildResourceParams),
    defineToolCall('load-skill', ({ name }) => ({ name })),
    defineToolCall('search-skills', ({ description }) => ({ query: description })),
    defineToolCall('list_skills', () => ({})),
    [
      'feed: index.json',
      publishSkillFeed,
      async (request) => assert.match(await bench.sendRequest(request), /skill-\d/),
    ],
  ];
}

export function listClientOperations(server, fixtures) {
  const defineOperation = (name, call, token) => [
    `client: ${name}`,
    async () => {
      const { Skillgraph } = await import('../../dist/client/index.js');
      const fixture = await fixtures.pickAgent();
      return {
        ...fixture,
        client: new Skillgraph({ url: server.url, token: token ?? fixture.token }),
      };
    },
    async (fixture) => assert(await call(fixture.client, fixture)),
  ];
  return [
    defineOperation('load', async (client, { name }) => (await client.load(name)).success),
    defineOperation('get, by name', (client, { name }) => client.get(name)),
    defineOperation(
      'list 1,000',
      async (client) => (await client.list({ under: '/library/group-0' })).length,
      server.adminToken,
    ),
    defineOperation(
      'search',
      async (client, { description }) => (await client.search(description)).length,
    ),
    defineOperation(
      'match',
      async (client, { description }) => (await client.match(description)).length,
    ),
    defineOperation('pull', (client) => client.pull(fixtures.createOutputDirectory())),
    defineOperation('a complete run', async (client, { name, description }) => {
      const run = await client.startRun({ message: description });
      const { success } = await run.load(name);
      await run.finish();
      return success;
    }),
  ];
}

export function listCommandOperations(server, fixtures) {
  const defineOperation = (name, prepare, buildArguments, getCaller) => [
    `command: ${name}`,
    prepare,
    async (fixture) =>
      assert.notEqual(await server.runCli(buildArguments(fixture), getCaller?.(fixture)), ''),
  ];
  const defineCommand = (...args) =>
    defineOperation(
      args.join(' '),
      () => ({}),
      () => args,
    );
  const importOperation = defineOperation(
    'import 20',
    fixtures.writeSkills,
    ({ directory, path }) => ['import', directory, '--to', path],
  );
  const prepareImportedSkills = async () => {
    const fixture = fixtures.writeSkills();
    await importOperation[2](fixture);
    return fixture;
  };
  const prepareSkillAndAgent = async () => ({
    ...(await fixtures.pickAgent()),
    ...(await fixtures.createSkill()),
  });
  return [
    defineCommand('list', '/library/group-0'),
    defineOperation('show, a skill', fixtures.pickAgent, ({ path }) => ['show', path]),
    defineOperation('show, an agent', fixtures.pickAgent, ({ agent }) => ['show', agent]),
    defineOperation('search', fixtures.pickSkill, ({ description }) => ['search', description]),
    defineOperation('prompt', fixtures.pickAgent, ({ agent }) => ['prompt', agent]),
    defineOperation('match', fixtures.pickAgent, ({ agent, description }) => [
      'match',
      agent,
      description,
    ]),
    defineOperation('run', fixtures.pickAgent, ({ agent, description }) => [
      'run',
      agent,
      description,
    ]),
    defineOperation('grant, by name', prepareSkillAndAgent, ({ agent, name }) => [
      'grant',
      agent,
      name,
    ]),
    defineOperation('history', fixtures.pickSkill, ({ path }) => ['history', path]),
    defineOperation(
      'pull',
      fixtures.pickAgent,
      () => ['pull', fixtures.createOutputDirectory()],
      (agent) => agent,
    ),
    importOperation,
    ['command: import 20, unchanged', prepareImportedSkills, importOperation[2]],
    defineOperation('export 20', prepareImportedSkills, ({ path }) => [
      'export',
      path,
      '--out',
      fixtures.createOutputDirectory(),
    ]),
    defineCommand('usage', '/library/group-0'),
    defineCommand('runs'),
    defineCommand('proposals'),
    defineCommand('audit'),
    defineCommand('packages'),
  ];
}
