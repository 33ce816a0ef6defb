import { describe, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import {
  createRunClient,
  fetchRunRecord,
  getNames,
  setSkillEnabled,
  startTestRun,
  updateNodeBody,
} from './support.ts';

const server = useServer();

const DESCRIPTIONS = {
  'refund-reply': 'Answer a customer who wants a refund or their money back for an order',
  'pipeline-summary': 'Summarize the sales pipeline and open deals of an account',
  'contract-review': 'Review a legal contract for liability and termination clauses',
  'pdf-tables': 'Extract tables and text from PDF documents',
};

/** Creates a tenant with four unrelated skills and an agent that is granted them. */
async function createFixture(agentProperties, frontmatter = {}) {
  const admin = await server.createTenant();
  await Promise.all(
    Object.entries(DESCRIPTIONS).map(([name, description]) =>
      admin.createSkill(`/library/${name}`, { description, ...frontmatter[name] }),
    ),
  );
  const agent = await admin.createAgent('/agents/a', {
    system_prompt: 'Help.',
    skills: ['/library'],
    ...agentProperties,
  });
  return { admin, agent };
}

const REFUND_MESSAGE = 'The customer wants a refund for their order';
const CONTRACT_MESSAGE = 'Review this legal contract for liability clauses';

describe('selection', () => {
  test('auto puts the match into the prompt, and each turn selects again', async () => {
    const guidance = {
      tools_preferred: ['ledger'],
      constraints: ['Never guess an amount'],
      procedures: ['verify-order'],
    };
    const { admin, agent } = await createFixture(
      { skill_selection: 'auto', tools: ['mail', 'ledger'], rules: ['Be brief'] },
      { 'refund-reply': guidance },
    );
    const run = await startTestRun(agent, { message: REFUND_MESSAGE });
    expect(run.prompt).toBe(
      'Help.\n\n## Skill: refund-reply\nBody of /library/refund-reply\n\nPreferred tools: ledger' +
        '\n\nProcedures:\n- verify-order\n\nConstraints:\n- Never guess an amount\n\n## Rules\n- Be brief',
    );
    expect(getNames(run.tools)).toEqual(['ledger', 'mail', 'load-skill']);
    expect(getNames((await run.continueRun(CONTRACT_MESSAGE)).skills)).toEqual(['contract-review']);
    expect((await run.fetchRunState()).active).toEqual(['contract-review']);
    expect((await run.continueRun('Will it snow in Oslo tomorrow?')).prompt).toBe(
      'Help.\n\n## Rules\n- Be brief',
    );

    const [{ candidates }] = (await fetchRunRecord(admin, run.id)).turns;
    expect(candidates.map(({ chosen }) => chosen)).toEqual([true, false, false, false]);
    expect(candidates[0]).toMatchObject({ name: 'refund-reply' });
    expect(candidates[0].score).toBeGreaterThan(candidates[1].score);
  });

  test('a trigger is matched, the surface counts, and new runs get the latest version', async () => {
    const { admin, agent } = await createFixture({ skill_selection: 'auto' });
    await admin.createSkill('/library/k9', {
      description: 'Internal procedure',
      trigger: 'rotate the database password',
      body: 'Old',
    });
    const firstRun = await startTestRun(agent, { message: 'please rotate the database password' });
    await updateNodeBody(admin, '/library/k9', 1, 'New');
    const secondRun = await startTestRun(agent, { message: 'please rotate the database password' });
    expect(secondRun.skills).toMatchObject([{ name: 'k9', version: 2 }]);
    expect((await fetchRunRecord(admin, firstRun.id)).turns[0].skills).toMatchObject([
      { name: 'k9', version: 1 },
    ]);

    const computeScore = async (surface) => {
      const { id } = await startTestRun(agent, { message: 'give me a summary', surface });
      const [{ candidates }] = (await fetchRunRecord(admin, id)).turns;
      return candidates.find(({ name }) => name === 'pipeline-summary').score;
    };
    expect(await computeScore('sales pipeline deals')).toBeGreaterThan(await computeScore(null));
  });

  test('both indexes the other skills, selects at most max_auto_skills, and truncates a long body', async () => {
    const { admin, agent } = await createFixture(
      { skill_selection: 'both', max_auto_skills: 1, max_auto_body: 4096, match_threshold: 0 },
      { 'refund-reply': { body: 'refund '.repeat(1_000) } },
    );
    const defaultLimitAgent = await admin.createAgent('/agents/b', {
      skill_selection: 'auto',
      match_threshold: 0,
      skills: ['/library'],
    });
    expect(
      (await startTestRun(defaultLimitAgent, { message: Object.values(DESCRIPTIONS).join() }))
        .skills,
    ).toHaveLength(3);

    const run = await startTestRun(agent, { message: REFUND_MESSAGE });
    expect(run.skills).toMatchObject([{ name: 'refund-reply', truncated: true }]);
    expect(run.prompt).toMatch(/\[truncated: first 4096 of 7000 characters shown\]\n\n## Skills\n/);
    expect(run.prompt.match(/^- \S+/gm)).toEqual([
      '- contract-review',
      '- pdf-tables',
      '- pipeline-summary',
    ]);
    expect(run.notices).toEqual([expect.stringContaining('truncated to 4096')]);
    expect((await run.loadSkill('refund-reply', 4096)).body).toHaveLength(7000 - 4096);
  });

  test('a truncated index lists the best matches, and search-skills finds the rest of the grant', async () => {
    const { admin, agent } = await createFixture({ max_index_skills: 1 });
    await admin.createSkill('/private/pdf-secrets', { description: DESCRIPTIONS['pdf-tables'] });
    const run = await startTestRun(agent, { message: REFUND_MESSAGE });
    expect(run.prompt).toMatch(
      /\n- refund-reply — .*\n\[index truncated: 3 more skills not listed\]$/,
    );
    expect(getNames(run.tools)).toEqual(['load-skill', 'search-skills']);
    const hits = getNames(await run.callTool('search-skills', { query: 'tables in a PDF' }));
    expect(hits[0]).toBe('pdf-tables');
    expect(hits).not.toContain('pdf-secrets');
  });

  test("requirements follow the host's tools and servers, and each exclusion is recorded", async () => {
    const { admin, agent } = await createFixture(
      {},
      {
        'pdf-tables': { fallback_for_tools: ['pdf'] },
        'contract-review': { requires_servers: ['vault'] },
      },
    );
    const runWithoutTools = await startTestRun(agent);
    const runWithTools = await startTestRun(agent, { tools: ['pdf'], servers: ['vault'] });
    expect((await runWithoutTools.loadSkill('?')).available).toEqual([
      'pdf-tables',
      'pipeline-summary',
      'refund-reply',
    ]);
    expect((await runWithTools.loadSkill('?')).available).toEqual([
      'contract-review',
      'pipeline-summary',
      'refund-reply',
    ]);
    expect((await fetchRunRecord(admin, runWithTools.id)).turns[0].excluded).toMatchObject([
      { name: 'pdf-tables', reason: 'GATED' },
    ]);
  });
});

describe('an active skill', () => {
  const tools = ['ledger', 'web', 'mail', 'shell'];
  const frontmatter = {
    'refund-reply': {
      'allowed-tools': ['ledger', 'mail', 'wire_money'],
      'blocked-tools': ['mail'],
      model: 'small',
      rag: 'help-pages',
    },
    'contract-review': { 'allowed-tools': 'web', model: 'huge', rag: 'absent' },
  };
  const addBucket = (admin) =>
    Promise.all(
      Object.entries({
        'returns.md': '# Returns\n\nA kettle can be returned within thirty days.',
        'hours.md': '# Hours\n\nThe shop opens at nine.',
      }).map(([file, body]) =>
        admin.createNode('raisin:Document', `/buckets/help-pages/${file}`, {}, { body }),
      ),
    );

  test('under enforce narrows the tools, overrides the model and offers its bucket', async () => {
    const { admin, agent } = await createFixture(
      {
        skill_selection: 'auto',
        max_auto_skills: 1,
        tools,
        model: 'big',
        allowed_models: ['small'],
      },
      frontmatter,
    );
    await addBucket(admin);
    const run = await startTestRun(agent, { message: REFUND_MESSAGE });
    expect(run.model).toBe('small');
    expect(getNames(run.tools)).toEqual(['ledger', 'load-skill', 'rag_help_pages']);
    const [topHit] = await run.callTool('rag_help_pages', { query: 'can I return a kettle' });
    expect(topHit).toEqual({
      text: expect.stringContaining('thirty days'),
      score: 1,
      path: '/buckets/help-pages/returns.md',
    });

    expect(await run.checkToolCall('ledger')).toMatchObject({ allowed: true, preapproved: false });
    for (const name of ['mail', 'web', 'wire_money'])
      expect((await run.checkToolCall(name)).allowed).toBe(false);
    await run.client.executeQuery(
      'mutation { reportViolation(toolName: "ledger", reason: "no rows") { stage } }',
    );
    expect((await fetchRunRecord(admin, run.id)).events).toMatchObject([
      {
        kind: 'POLICY_VIOLATION',
        skillName: 'refund-reply',
        toolName: 'mail',
        stage: 'before',
        reason: expect.stringContaining('blocked-tools'),
      },
      {
        skillName: 'refund-reply',
        toolName: 'web',
        reason: expect.stringContaining('allowed-tools'),
      },
      {
        skillName: null,
        toolName: 'wire_money',
        reason: expect.stringContaining("not among the agent's tools"),
      },
      { skillName: 'refund-reply', toolName: 'ledger', stage: 'after', reason: 'no rows' },
    ]);

    await run.loadSkill('contract-review');
    expect(await run.fetchRunState()).toMatchObject({
      model: 'small',
      notices: [expect.stringContaining('/buckets/absent')],
    });
    expect((await run.checkToolCall('web')).allowed).toBe(true);

    await setSkillEnabled(admin, '/library/refund-reply', false);
    const state = await run.fetchRunState();
    expect(state).toMatchObject({ model: 'big', active: ['contract-review'] });
    expect(state.notices[0]).toMatch(/"huge", which is ignored/);
    expect(await run.callTool('rag_help_pages', { query: 'kettle' })).toMatchObject({
      reason: 'unknown_tool',
    });
  });

  test('a bucket is not offered to an agent whose roles cannot read it', async () => {
    const { admin, agent } = await createFixture(
      { skill_policy: 'enforce', roles: ['skills-only'] },
      frontmatter,
    );
    await admin.createRole('skills-only', [{ path: '/library/**', operations: ['read'] }]);
    await addBucket(admin);
    const run = await startTestRun(agent, { message: '/refund-reply' });
    expect(getNames(run.tools)).toEqual(['load-skill']);
    expect(run.notices).toContainEqual(
      expect.stringContaining('no document that the agent may read'),
    );
    const { agent: node } = await admin.executeQuery(
      '{ agent(path: "/agents/a") { grant { notices } } }',
    );
    expect(node.grant.notices).toContainEqual(expect.stringContaining('/buckets/help-pages'));
  });

  test('under advisory only blocks, and the grant reports what is ignored', async () => {
    const { admin, agent } = await createFixture(
      { tools, model: 'big', allowed_models: ['small'] },
      frontmatter,
    );
    await addBucket(admin);
    const run = await startTestRun(agent);
    expect((await run.checkToolCall('mail')).allowed).toBe(true);
    await run.loadSkill('refund-reply');
    const state = await run.fetchRunState();
    expect(getNames(state.tools)).toEqual(['ledger', 'web', 'shell', 'load-skill']);
    expect(state.model).toBe('big');

    const { grant } = await agent.executeQuery(
      '{ grant { some: notices(skill: "refund-reply") none: notices(skill: "pdf-tables") } }',
    );
    expect(grant.none).toEqual([]);
    expect(grant.some).toEqual(
      [/allowed-tools/, /rag/, /model "small"/].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(state.notices).toEqual(grant.some);
  });

  test('affects a check that follows its load in the same request', async () => {
    const { agent } = await createFixture({ tools }, frontmatter);
    const { checkToolCall } = await (await startTestRun(agent)).client.executeQuery(
      'mutation { loadSkill(name: "refund-reply") { success } checkToolCall(name: "mail") { allowed } }',
    );
    expect(checkToolCall.allowed).toBe(false);
  });

  test('pre-approves only tools that the agent has, in that run alone', async () => {
    const { admin, agent } = await createFixture(
      { tools, preapprove_skill_tools: true },
      frontmatter,
    );
    const sameNameAgent = await admin.createAgent('/teams/a', {
      tools,
      preapprove_skill_tools: true,
      skills: ['/library'],
    });
    const runs = [
      await startTestRun(agent),
      await startTestRun(agent),
      await startTestRun(sameNameAgent),
    ];
    await runs[0].loadSkill('refund-reply');
    const listPreapprovedTools = async (run) =>
      getNames((await run.fetchRunState()).tools.filter((tool) => tool.preapproved));
    expect(await Promise.all(runs.map(listPreapprovedTools))).toEqual([['ledger'], [], []]);
    expect(await runs[0].checkToolCall('ledger')).toMatchObject({
      preapproved: true,
      skillName: 'refund-reply',
    });
  });

  test('shows its constraints with a load in a run, and by the tool', async () => {
    const { agent } = await createFixture(
      {},
      { 'pdf-tables': { constraints: 'Do not invent cells' } },
    );
    const expectedBody = 'Body of /library/pdf-tables\n\nConstraints:\n- Do not invent cells';
    expect((await (await startTestRun(agent)).loadSkill('pdf-tables')).body).toBe(expectedBody);
    expect((await createRunClient(agent).callTool('load-skill', { name: 'pdf-tables' })).body).toBe(
      expectedBody,
    );
    expect((await agent.loadSkill('pdf-tables')).body).toBe('Body of /library/pdf-tables');
  });
});

describe('invocation', () => {
  test('a slash activates a skill with its arguments, for the rest of the run', async () => {
    const { agent } = await createFixture(
      { tools: ['mail'] },
      { 'refund-reply': { body: 'Refund order $0 for $1, up to $50.', 'blocked-tools': 'mail' } },
    );
    const run = await startTestRun(agent, { message: '/refund-reply 42 "Ada L"' });
    expect(run.skills).toMatchObject([{ name: 'refund-reply', invoked: true }]);
    for (const { prompt, tools } of [run, await run.continueRun('thanks')]) {
      expect(prompt).toContain('Refund order 42 for Ada L, up to $50.');
      expect(getNames(tools)).toEqual(['load-skill']);
    }
    expect((await run.continueRun('/refund-reply 7 Bo')).prompt.match(/Refund order \d+/g)).toEqual(
      ['Refund order 7'],
    );
    expect(await startTestRun(agent, { message: '/nothing here' })).toMatchObject({
      skills: [],
      notices: [],
    });
  });

  test('the two invocation flags hide a skill from the model and from the user', async () => {
    const { admin, agent } = await createFixture(
      { skill_selection: 'both' },
      {
        'refund-reply': { 'disable-model-invocation': true },
        'pdf-tables': { 'user-invocable': false },
      },
    );
    const run = await startTestRun(agent, { message: REFUND_MESSAGE });
    expect(run.prompt).not.toContain('refund-reply');
    expect((await run.loadSkill('refund-reply')).success).toBe(false);
    expect((await run.loadSkill('refund-reply', 1)).success).toBe(false);
    expect((await run.continueRun('/refund-reply')).prompt).toContain(
      'Body of /library/refund-reply',
    );
    expect((await run.loadSkill('refund-reply')).success).toBe(false);
    expect((await run.loadSkill('refund-reply', 8)).body).toBe('/library/refund-reply');

    const rejectedRun = await startTestRun(agent, { message: '/pdf-tables x' });
    expect(rejectedRun.skills).toEqual([]);
    expect(rejectedRun.notices).toEqual([expect.stringContaining('user-invocable: false')]);
    expect((await fetchRunRecord(admin, rejectedRun.id)).events).toMatchObject([
      { kind: 'REFUSAL', reason: 'not_user_invocable' },
    ]);
    expect((await rejectedRun.loadSkill('pdf-tables')).success).toBe(true);
  });
});

test('callTool returns invalid input as a result, and executes no tool of the host', async () => {
  const { admin, agent } = await createFixture({ tools: ['mail'] });
  const { callTool } = createRunClient(agent);
  expect(getNames((await agent.executeQuery('{ skillTools { name } }')).skillTools)).toEqual([
    'load-skill',
    'read-skill-file',
    'search-skills',
    'list_skills',
  ]);
  expect(await callTool('load-skill', { name: 3 })).toMatchObject({
    reason: 'bad_arguments',
    message: expect.stringContaining('at name'),
  });
  expect(await callTool('load-skill', 'text')).toMatchObject({ reason: 'bad_arguments' });
  expect(await callTool('mail', {})).toMatchObject({
    reason: 'unknown_tool',
    message: expect.stringContaining('the host executes'),
  });
  expect(await callTool('skill_manage', {})).toMatchObject({ reason: 'unknown_tool' });
  expect(await callTool('load-skill', { name: 'payroll', agent: '/agents/other' })).toEqual({
    success: false,
    reason: 'not_granted',
    name: 'payroll',
    available: Object.keys(DESCRIPTIONS).sort(),
  });
  expect(await createRunClient(admin).callTool('load-skill', { name: 'pdf-tables' })).toEqual({
    success: false,
    reason: 'no_grant',
  });
});

test('the command line explains a message without storing a run, and shows a run and usage', async () => {
  const { admin, agent } = await createFixture({ skill_selection: 'both' });
  const { stdout } = await admin.runCli(['run', 'a', REFUND_MESSAGE]);
  expect(stdout).toMatch(/\d\.\d\d +refund-reply +selected/);
  expect(stdout).toContain('## Skill: refund-reply');
  expect((await admin.executeQuery('{ runs { nodes { id } } }')).runs.nodes).toEqual([]);

  const run = await startTestRun(agent, { message: CONTRACT_MESSAGE });
  await run.loadSkill('pdf-tables');
  const [runList, runDetails, unusedSkills] = await Promise.all(
    [['runs'], ['runs', run.id], ['usage', '--never']].map((args) => admin.runCli(args)),
  );
  expect(runList.stdout).toContain(run.id);
  expect(runDetails.stdout).toMatch(/contract-review v1.*matched[\s\S]*load +pdf-tables v1/);
  expect(unusedSkills.stdout.match(/\/library\/\S+/g)).toEqual([
    '/library/pipeline-summary',
    '/library/refund-reply',
  ]);
});
