export const ALL_PROPOSAL_FIELDS = `id status action origin name path author runId note baseVersion stale mayDecide
  content sources files { path text } diff { path status patch } findings { kind file line message }
  duplicates { score skill { path } } reach { path } evidence { runId message tools }
  skill { path } decision { by reason version edited }`;

export const buildProposedSkillText = (
  name,
  body = `Steps of ${name}.`,
  description = `Use for ${name}.`,
) => `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

/** Calls the `skill_manage` tool, and returns its result. */
export async function callSkillManage(agent, args) {
  const { callTool } = await agent.executeQuery(
    'mutation ($args: JSON) { callTool(name: "skill_manage", arguments: $args) { result } }',
    { args },
  );
  return callTool.result;
}

export const proposeSkillCreation = (agent, name, body?) =>
  callSkillManage(agent, { action: 'create', name, content: buildProposedSkillText(name, body) });

export async function submitTestProposal(client, input) {
  const { proposeChange } = await client.executeQuery(
    'mutation ($input: ProposeChangeInput!) { proposeChange(input: $input) { id } }',
    { input },
  );
  return proposeChange.id;
}

export async function fetchTestProposal(client, id) {
  return (
    await client.executeQuery(`query ($id: ID!) { proposal(id: $id) { ${ALL_PROPOSAL_FIELDS} } }`, {
      id,
    })
  ).proposal;
}

export async function fetchProposalQueue(client, status = 'PENDING') {
  const { proposals } = await client.executeQuery(
    'query ($status: ProposalStatus) { proposals(status: $status, first: 200) { totalCount nodes { id name } } }',
    { status },
  );
  return proposals;
}

export async function approveTestProposal(client, id, amendments = {}) {
  const { approveProposal } = await client.executeQuery(
    `mutation ($id: ID!, $content: String, $files: [ProposedFileInput!], $path: String, $grantTo: [String!]) {
      approveProposal(id: $id, content: $content, files: $files, path: $path, grantTo: $grantTo) {
        status path reach { path } decision { by version edited }
      }
    }`,
    { id, ...amendments },
  );
  return approveProposal;
}

export const rejectTestProposal = (client, id, reason = 'Not needed') =>
  client.executeQuery(
    'mutation ($id: ID!, $reason: String!) { rejectProposal(id: $id, reason: $reason) { status } }',
    {
      id,
      reason,
    },
  );

export async function startRunWithClient(client, input) {
  const { startRun } = await client.executeQuery(
    'mutation ($input: StartRunInput!) { startRun(input: $input) { id token tools { name } } }',
    { input },
  );
  return {
    ...client.withToken(startRun.token),
    id: startRun.id,
    tools: startRun.tools.map(({ name }) => name),
  };
}

export async function fetchSkillFileText(client, path, file) {
  const { skill } = await client.executeQuery(
    'query ($path: String!, $file: String!) { skill(path: $path) { file(path: $file) { text } } }',
    { path, file },
  );
  return skill?.file?.text;
}

/** A tenant with the agent `/agents/helper`, which may manage skills and has `/library/notes`. */
export async function seedHelperAgent(server, properties = {}) {
  const admin = await server.createTenant();
  await admin.createSkill('/library/notes', { body: 'First step.\nSecond step.\n' });
  const agent = await admin.createAgent('/agents/helper', {
    manage_skills: true,
    skills: ['/library/notes'],
    ...properties,
  });
  return { admin, agent };
}
