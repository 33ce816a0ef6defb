import { fileURLToPath } from 'node:url';

const SEEDS_DIRECTORY = fileURLToPath(new URL('../../seeds', import.meta.url));

export const LONG_SKILL_NAME = 'w'.repeat(64);

const UNSAFE_MARKDOWN = `
<script>window.ran = true</script>
<img src="/picture.png" onerror="window.ran = true">

[a script](javascript:window.ran=true) and [a page](https://example.com/guide) and [an endpoint](/metrics)

![a chart](https://example.com/chart.png)

| left | right |
| :--- | ----: |
| one  | two   |
`;

export const buildSkillMarkdown = (name, description, body) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

export async function proposeSkill(agent, name, body) {
  const content = buildSkillMarkdown(name, 'Exchange an item for another size or colour.', body);
  const { proposeChange } = await agent.executeQuery(
    'mutation ($input: ProposeChangeInput!) { proposeChange(input: $input) { id } }',
    { input: { action: 'CREATE', name, content, note: 'Three customers asked for this today.' } },
  );
  return proposeChange.id;
}

export function updateNodeAtVersion(admin, path, baseVersion, input) {
  return admin.executeQuery(
    `mutation ($path: String!, $baseVersion: Int!, $input: NodeInput!) {
      updateNode(path: $path, baseVersion: $baseVersion, input: $input) { version }
    }`,
    { path, baseVersion, input },
  );
}

/** Creates data for every view: the demo, edge-case skills, a run and a proposal. */
export async function seedConsoleTenant(admin) {
  for (const args of [[`${SEEDS_DIRECTORY}/demo`], [`${SEEDS_DIRECTORY}/demo-local`, '--global']]) {
    const { code, stderr } = await admin.runCli(['import', ...args]);
    if (code !== 0) throw new Error(stderr);
  }
  await admin.createSkill('/awkward/markup', {
    description: '<b onclick="x()">Bold</b> claims',
    body: UNSAFE_MARKDOWN,
  });
  await admin.createSkill(`/awkward/${LONG_SKILL_NAME}`, {
    description: '配送が遅れている注文について、お客様に状況を説明します。'.repeat(12),
    metadata: { source: 'x'.repeat(300) },
    body: `${'y'.repeat(400)}\n\n${`## 手順\n\n${'注文番号を確認してください。'.repeat(70)}\n\n`.repeat(100)}`,
  });
  await admin.createSkill('/library/support/lost-parcel', {
    body: 'Wait five days.\n\nThen send a new one.\n',
  });
  await updateNodeAtVersion(admin, '/library/support/lost-parcel', 1, {
    body: 'Wait three days.\n\nThen send a new one.\n',
  });
  await admin.createUser('reader', { roles: ['viewer'] });
  await admin.createAgent('/agents/awkward', {
    skills: ['/awkward', '/nowhere'],
    skill_selection: 'both',
  });

  const supportAgent = await admin.issueToken({ agent: '/agents/support' });
  const { startRun } = await supportAgent.executeQuery(
    'mutation { startRun(input: { message: "I want a refund for my order" }) { id token } }',
  );
  const runClient = admin.withToken(startRun.token);
  await runClient.loadSkill('refund-reply');
  await runClient.loadSkill('code-review');
  const proposalId = await proposeSkill(runClient, 'exchange-item', 'Check the stock\u200b first.');
  await runClient.executeQuery(
    'mutation { finishRun(toolSequence: ["load-skill", "find-order"]) { id } }',
  );
  return { runId: startRun.id, proposalId };
}
