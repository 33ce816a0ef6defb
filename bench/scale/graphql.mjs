// Each operation is `[name, prepare, call]`: `call` is timed on the result of `prepare`.
import assert from 'node:assert/strict';
import * as bench from '../harness/index.mjs';

const VARIABLE_TYPES = { id: 'ID!', properties: 'JSON' };
const HITS = '{ score snippet skill { path } }';
const PAGE = '{ totalCount nodes { path name description } pageInfo { endCursor } }';

export function listGraphqlOperations(server, fixtures) {
  /** Declares the variables that `selection` uses. The response must match `expected`. */
  function defineOperation(name, prepare, selection, expected = /"\w+":(?!null|\[\]|[{[])/) {
    const variableNames = [...new Set(selection.match(/(?<=\$)\w+/g))];
    const declarations = variableNames
      .map((variable) => `$${variable}: ${VARIABLE_TYPES[variable] ?? 'String!'}`)
      .join();
    const [, kind, fields] = selection.match(/^(mutation )?(.*)$/s);
    const query = `${kind ?? 'query '}${declarations && `(${declarations})`} { ${fields} }`;
    const call = async (fixture) => {
      const variables = Object.fromEntries(
        variableNames.map((variable) => [variable, fixture[variable]]),
      );
      assert.match(JSON.stringify(await server.executeQuery(query, variables, fixture)), expected);
    };
    return [`GraphQL: ${name}`, prepare, call];
  }
  const prepareAdmin = () => ({});
  const prepareAgentAsAdmin = async () => ({ ...(await fixtures.pickAgent()), token: undefined });
  const prepareUser = (user) => () => ({ ...fixtures.pickSkill(), ...fixtures.users[user] });
  const prepareAfterWrite = (prepare) => () => fixtures.createSkill().then(prepare);
  const prepareSkillAndAgent = async () => ({
    ...(await prepareAgentAsAdmin()),
    ...(await fixtures.createSkill()),
  });
  const prepareEditedSkill = async () => {
    const skill = await fixtures.createSkill();
    await bench.updateNode(server, skill.path, 1, { body: 'Changed' });
    return skill;
  };
  const prepareAfter =
    ([, prepare, call]) =>
    async () => {
      const fixture = await prepare();
      await call(fixture);
      return fixture;
    };
  const defineRepeat = (original) => [`${original[0]}, again`, prepareAfter(original), original[2]];

  const loadOperation = defineOperation(
    'loadSkill',
    fixtures.pickAgent,
    'mutation loadSkill(name: $name) { success body }',
    /true/,
  );
  const indexOperation = defineOperation(
    'grant { index }',
    fixtures.pickAgent,
    'grant { index }',
    /- skill-/,
  );
  const SEARCH = `searchSkills(query: $description) ${HITS}`;
  const LIST = `skills(under: "/library") ${PAGE}`;
  const grantOperation = defineOperation(
    'grantSkill',
    prepareSkillAndAgent,
    'mutation grantSkill(agent: $agent, skill: $path) { path }',
  );
  const deleteOperation = defineOperation(
    'deleteNode',
    fixtures.createSkill,
    'mutation deleteNode(path: $path) { count }',
  );
  return [
    loadOperation,
    defineRepeat(loadOperation),
    indexOperation,
    defineRepeat(indexOperation),
    defineOperation(
      'loadSkill, rejected',
      fixtures.pickAgent,
      'mutation loadSkill(name: "absent") { reason available }',
    ),
    defineOperation(
      'readSkillFile',
      fixtures.pickAgent,
      'mutation readSkillFile(name: $name, path: "absent") { reason }',
    ),
    defineOperation(
      'agent { grant }',
      prepareAgentAsAdmin,
      'agent(path: $agent) { grant { prompt skills { name } excluded { name } } }',
    ),
    defineOperation(
      'another tenant',
      () => ({ tenant: fixtures.pickTenant() }),
      'agent(path: "/agents/agent-0") { grant { index } }',
    ),
    defineOperation(
      'skill',
      fixtures.pickSkill,
      'skill(path: $path) { body files { path } versions { number } }',
    ),
    defineOperation(
      'skill { usedBy }',
      prepareAgentAsAdmin,
      'skill(path: $path) { usedBy { agents { path } } }',
    ),
    defineOperation(
      'skill { usage }',
      prepareAgentAsAdmin,
      'skill(path: $path) { usage { loads agents { loads } } }',
    ),
    defineOperation('skills', prepareAdmin, LIST, /skill-/),
    defineOperation('skills, after a write', prepareAfterWrite(prepareAdmin), `skills ${PAGE}`),
    defineOperation('skills, by name', fixtures.pickSkill, `skills(name: $name) ${PAGE}`, /skill-/),
    defineOperation('skills, disabled', prepareAdmin, `skills(enabled: false) ${PAGE}`),
    defineOperation('skills, a narrow role', prepareUser('narrow'), LIST, /skill-/),
    defineOperation('skills, a conditional role', prepareUser('conditional'), LIST, /skill-/),
    defineOperation(
      'skills, a conditional role, after a write',
      prepareAfterWrite(prepareUser('conditional')),
      `skills ${PAGE}`,
    ),
    defineOperation(
      'nodes, the children of a folder',
      prepareAdmin,
      `nodes(under: "/library", children: true) ${PAGE}`,
    ),
    defineOperation('agents', prepareAdmin, `agents ${PAGE}`),
    defineOperation('searchStatus', prepareAdmin, 'searchStatus { skills pendingEmbeddings }'),
    defineOperation('searchSkills', fixtures.pickSkill, SEARCH),
    defineOperation(
      'searchSkills, a prefix',
      fixtures.pickSkill,
      `searchSkills(query: $name, prefix: true) ${HITS}`,
    ),
    defineOperation('searchSkills, after a write', prepareAfterWrite(fixtures.pickSkill), SEARCH),
    defineOperation('searchSkills, a narrow role', prepareUser('narrow'), SEARCH),
    defineOperation('searchSkills, a conditional role', prepareUser('conditional'), SEARCH),
    defineOperation('searchSkills, as an agent', fixtures.pickAgent, SEARCH),
    defineOperation(
      'matchSkills',
      fixtures.pickAgent,
      'matchSkills(message: $description) { score }',
    ),
    defineOperation(
      'skill { similar }',
      fixtures.pickSkill,
      'skill(path: $path) { path similar { score } }',
    ),
    defineOperation('checkSkill', fixtures.buildDraft, 'checkSkill(content: $content) { body }'),
    defineOperation(
      'createSkill',
      fixtures.buildDraft,
      'mutation createSkill(path: $path, input: { content: $content }) { version }',
    ),
    defineOperation(
      'updateNode',
      fixtures.createSkill,
      'mutation updateNode(path: $path, baseVersion: 1, input: { body: "New" }) { version }',
    ),
    defineOperation(
      'skill { diff }',
      prepareEditedSkill,
      'skill(path: $path) { diff(from: 1) { patch } }',
    ),
    defineOperation(
      'restoreVersion',
      prepareEditedSkill,
      'mutation restoreVersion(path: $path, version: 1) { version }',
    ),
    defineOperation(
      'setSkillEnabled',
      fixtures.createSkill,
      'mutation setSkillEnabled(path: $path, enabled: false) { path }',
    ),
    defineOperation(
      'moveNode',
      async () => ({ ...(await fixtures.createSkill()), to: fixtures.buildDraft().path }),
      'mutation moveNode(path: $path, to: $to) { path }',
    ),
    deleteOperation,
    defineOperation(
      'undeleteNode',
      prepareAfter(deleteOperation),
      'mutation undeleteNode(path: $path) { count }',
    ),
    defineOperation('deletedNodes', prepareAfter(deleteOperation), 'deletedNodes { path }'),
    grantOperation,
    defineOperation(
      'ungrantSkill',
      prepareAfter(grantOperation),
      'mutation ungrantSkill(agent: $agent, skill: $path) { path }',
    ),
    defineOperation(
      'createToken',
      prepareAgentAsAdmin,
      'mutation createToken(input: { agent: $agent }) { id }',
    ),
    defineOperation('revokeToken', prepareAgentAsAdmin, 'mutation revokeToken(id: $id) { id }'),
    defineOperation('tokens', prepareAdmin, 'tokens { nodes { id holder } }'),
    defineOperation('tenants', prepareAdmin, 'tenants { name }'),
    defineOperation(
      'viewer, users and roles',
      prepareAdmin,
      'viewer { kind } users { nodes { userId } } roles { roleId }',
    ),
    defineOperation(
      'saveUser',
      fixtures.buildDraft,
      'mutation saveUser(input: { userId: $name, roles: ["viewer"] }) { userId }',
    ),
    defineOperation(
      'explainAccess',
      fixtures.pickSkill,
      'explainAccess(path: $path, user: "narrow") { summary }',
    ),
    defineOperation('auditEvents', prepareAdmin, 'auditEvents { nodes { action path } }'),
    defineOperation(
      'auditEvents, of a path',
      fixtures.pickSkill,
      'auditEvents(path: $path) { nodes { action } }',
    ),
    defineOperation(
      'auditEvents, of an actor',
      prepareAdmin,
      'auditEvents(actor: "nobody") { pageInfo { hasNextPage } }',
    ),
    defineOperation(
      'startRun',
      fixtures.pickAgent,
      'mutation startRun(input: { message: $description }) { prompt }',
    ),
    defineOperation(
      'continueRun',
      fixtures.startRun,
      'mutation continueRun(message: $description) { prompt }',
    ),
    defineOperation(
      'loadSkill, in a run',
      fixtures.startRun,
      'mutation loadSkill(name: $name) { success body }',
      /true/,
    ),
    defineOperation(
      'checkToolCall',
      fixtures.startRun,
      'mutation checkToolCall(name: "load-skill") { allowed }',
    ),
    defineOperation('finishRun', fixtures.startRun, 'mutation finishRun { id }'),
    defineOperation(
      'run',
      async () => ({ id: (await fixtures.startRun()).id }),
      'run(id: $id) { turns { listed { name } } events { kind } }',
    ),
    defineOperation('runs', prepareAdmin, 'runs { nodes { id status } }'),
    defineOperation('usageOverTime', prepareAdmin, 'usageOverTime { day loads }'),
    defineOperation(
      'proposeChange',
      async () => ({ ...(await fixtures.pickAgent()), ...fixtures.buildDraft() }),
      'mutation proposeChange(input: { action: CREATE, name: $name, content: $content }) { id }',
    ),
    defineOperation(
      'proposal',
      fixtures.createProposal,
      'proposal(id: $id) { diff { patch } duplicates { score } reach { path } }',
    ),
    defineOperation('proposals', prepareAdmin, 'proposals { totalCount nodes { id stale } }'),
    defineOperation(
      'approveProposal',
      fixtures.createProposal,
      'mutation approveProposal(id: $id, grantTo: []) { id }',
    ),
    defineOperation(
      'rejectProposal',
      fixtures.createProposal,
      'mutation rejectProposal(id: $id, reason: "No") { id }',
    ),
    defineOperation('promoteRuns', prepareAdmin, 'mutation promoteRuns { runs }'),
    defineOperation('packages', prepareAdmin, 'packages { name nodeCount }'),
    defineOperation(
      'publishFeed',
      prepareAgentAsAdmin,
      'mutation publishFeed(input: { agent: $agent }) { path }',
    ),
  ];
}
