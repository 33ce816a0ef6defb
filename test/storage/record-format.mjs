// Records the store that this version writes as formats/N.jsonl, with its responses to QUERIES.
// Run it once for each new storage format, and keep the earlier files as they are:
//
//   npm run compile && node test/storage/record-format.mjs
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../../bench/harness/index.mjs';
import { dumpDatabase } from './dump.mjs';

const formatSkill = (name, body) =>
  `---\nname: ${name}\ndescription: How to ${name}\n---\n${body}\n`;
const formatNode = (type, properties) =>
  JSON.stringify({ node_type: `raisin:${type}`, properties });

const step = { step_type: 'ai_agent', agent_ref: '/agents/desk', skills: ['/library/wrap'] };
const PACKAGE = {
  'manifest.yaml': 'name: shop\nversion: 1.2.0\n',
  'content/functions/skills/greet/SKILL.md': formatSkill('greet', 'Say hello.'),
  'content/functions/shop/refund/SKILL.md': formatSkill('refund', 'Pay it back.'),
  'content/functions/shop/refund/policy.md': 'Thirty days.\n',
  'content/functions/shop/refund/logo.bin': Buffer.from([0, 255, 254, 1]),
  'content/functions/lib/find/.node.yaml': formatNode('Function', {
    description: 'Finds an order',
  }),
  'content/functions/buckets/faq/hours.md': 'We open at nine.\n',
  'content/functions/bundles/money/.node.yaml': formatNode('Bundle', {
    name: 'money',
    skills: ['refund'],
  }),
  'content/functions/agents/desk/.node.yaml': formatNode('AIAgent', {
    system_prompt: 'You work at the desk.',
    manage_skills: true,
    tools: ['/lib/find'],
    skills: ['@money', '/library/absent'],
  }),
  'content/functions/flows/reply/.node.yaml': formatNode('Flow', {
    workflow_data: { nodes: [{ id: 'draft', node_type: 'raisin:FlowStep', properties: step }] },
  }),
};

/** Creates one record of each kind, and returns the callers and the feed for the queries. */
async function seedStore(server) {
  const mutate = async (fields, caller) =>
    Object.values(await server.executeQuery(`mutation { ${fields} }`, {}, caller))[0];
  const quoteSkill = (name) => JSON.stringify(formatSkill(name, 'Text.'));
  const packageDirectory = bench.createTemporaryDirectory();
  for (const [path, bytes] of Object.entries(PACKAGE)) {
    mkdirSync(dirname(join(packageDirectory, path)), { recursive: true });
    writeFileSync(join(packageDirectory, path), bytes);
  }
  await server.runCli(['import', packageDirectory]);
  const unpackagedSkills = ['wrap', 'ship', 'old', 'off'].map((name) => ({
    directory: name,
    text: formatSkill(name, 'One.'),
  }));
  await server.runCli(['import', bench.writeSkills(unpackagedSkills), '--to', '/library']);
  await bench.updateNode(server, '/library/ship', 1, { body: 'Two.' });
  await mutate(`
    grantSkill(agent: "/agents/desk", skill: "/library/ship", version: 1) { path }
    overrideSkill(path: "/skills/greet") { path }
    setSkillEnabled(path: "/library/off", enabled: false) { path }
    deleteNode(path: "/library/old") { count }
    setMaxActiveSkills(limit: 500) { name }
    saveRole(input: { roleId: "clerk", permissions: [{ path: "/shop/**", operations: ["read"] }] }) { roleId }
    saveGroup(input: { groupId: "clerks", roles: ["clerk"] }) { groupId }
    saveUser(input: { userId: "clerk-1", groups: ["clerks"] }) { userId }
    createTenant(name: "other") { name }`);
  await bench.createSkill(server, '/library/ship', formatSkill('ship', 'Elsewhere.'), {
    tenant: 'other',
  });

  const issueToken = (input) => mutate(`createToken(input: { ${input} }) { id token: secret }`);
  const [agent, revoked] = [
    await issueToken('agent: "/agents/desk"'),
    await issueToken('agent: "/agents/desk"'),
  ];
  await mutate(`revokeToken(id: "${revoked.id}") { id }`);
  const feed = await mutate('publishFeed(input: { agent: "/agents/desk" }) { path }');

  const attachedSkills = `[{ path: "extra/SKILL.md", text: ${quoteSkill('extra')} }]`;
  const startRun = `startRun(input: { agent: "/agents/desk", user: "clerk-1", message: "/refund 7", skills: ${attachedSkills} }) { token }`;
  const [finishedRun, run] = [await mutate(startRun), await mutate(startRun)];
  await mutate(
    `loadSkill(name: "extra") { success }
     rejected: loadSkill(name: "absent") { success }
     reportViolation(toolName: "find", reason: "Too much") { stage }
     finishRun(toolSequence: ["find"]) { id }`,
    finishedRun,
  );
  await mutate('loadSkill(name: "refund") { success }', agent);

  const proposeSkill = (name) =>
    mutate(
      `proposeChange(input: { action: CREATE, name: "${name}", content: ${quoteSkill(name)} }) { id }`,
      agent,
    );
  await mutate(`approveProposal(id: "${(await proposeSkill('pack')).id}") { id }`);
  await mutate(`rejectProposal(id: "${(await proposeSkill('guess')).id}", reason: "No") { id }`);
  await proposeSkill('return');
  const callers = {
    admin: {},
    other: { tenant: 'other' },
    user: await issueToken('user: "clerk-1"'),
  };
  return { callers: { ...callers, agent, revoked, run }, feed: feed.path };
}

// No query reads the built-in package, which a later version may upgrade.
const QUERIES = [
  [
    'admin',
    '{ nodes(under: "/library") { nodes { id path nodeType enabled version origin package createdAt } } }',
  ],
  ['admin', '{ skill(path: "/library/ship") { content versions { number author body } } }'],
  [
    'admin',
    '{ skill(path: "/shop/refund") { origin package file(path: "logo.bin") { base64 } usedBy { agents { path } } usage { loads } } }',
  ],
  [
    'admin',
    '{ step(input: { flow: "/flows/reply", id: "draft" }) { grant { skills { name source } } } }',
  ],
  ['admin', '{ deletedNodes { path } tenants { name maxActiveSkills } }'],
  [
    'admin',
    '{ tokens { nodes { id holder status } } feeds { id agent } usageOverTime(days: 2) { loads } }',
  ],
  ['admin', '{ auditEvents(path: "/library/ship") { nodes { actor action path versionAfter } } }'],
  ['admin', '{ proposals { nodes { id status content decision { reason version } } } }'],
  [
    'admin',
    '{ runs { nodes { id status user toolSequence turns { listed { name version } } events { kind skillName } } } }',
  ],
  ['admin', '{ searchSkills(query: "refunds", mode: FULLTEXT) { skill { path } } }'],
  ['other', '{ skills { nodes { path body } } }'],
  ['user', '{ viewer { roles } skills { nodes { path } } }'],
  [
    'agent',
    '{ grant { skills { name source via version } excluded { name reason } tools { name } } }',
  ],
  ['run', '{ runState { active } grant { skills { name source } } }'],
];

try {
  const env = { NEO4J_URI: '', SKILLGRAPH_PROMOTION_SCHEDULE: '* * * * * *' };
  const server = await bench.startServer({ env });
  const { callers, feed } = await seedStore(server);
  await bench.waitForEmbeddings(server);
  // Usage is flushed, and the promotion job acquires its lease, once per second.
  await sleep(3000);
  const responses = await bench.mapConcurrently(QUERIES, async ([caller, query]) => {
    return { caller, query, answer: await server.executeQuery(query, {}, callers[caller]) };
  });
  const dumpLines = await dumpDatabase(
    bench.createDriver(bench.readDatabaseEnv(server.dataDirectory)),
  );
  const lines = [{ writtenAt: new Date(), callers, feed }, ...responses, ...dumpLines];
  const format = readdirSync(new URL('../../cypher/migrations', import.meta.url)).length;
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  writeFileSync(new URL(`formats/${format}.jsonl`, import.meta.url), text);
} finally {
  await bench.runCleanups();
}
