const GRANT_FIELDS =
  'skills { name source via version } excluded { name reason detail by { path } } index prompt tools { name }';

/** Fetches the grant of the client's own token. */
export async function fetchCallerGrant(agent) {
  return (await agent.executeQuery(`{ grant { ${GRANT_FIELDS} } }`)).grant;
}

export async function fetchGrantedSkillNames(agent) {
  return (await fetchCallerGrant(agent)).skills.map(({ name }) => name);
}

/** Formats each excluded candidate as `name REASON`. */
export const formatExclusionReasons = ({ excluded }) =>
  excluded.map(({ name, reason }) => `${name} ${reason}`);

/**
 * Creates a skill from a `.node.yaml`, whose name and description are not validated or repaired.
 */
export function createRawSkill(admin, path, properties) {
  const content = `node_type: raisin:Skill\nproperties: ${JSON.stringify(properties)}\n`;
  return admin.executeQuery(
    'mutation ($path: String!, $content: String) { createSkill(path: $path, input: { content: $content }) { id } }',
    { path, content },
  );
}

export function createFlow(admin, path, nodes) {
  return admin.createNode('raisin:Flow', path, { workflow_data: { nodes } });
}

export function buildAgentStep(id, agent, skills) {
  return {
    id,
    node_type: 'raisin:FlowStep',
    properties: { step_type: 'ai_agent', agent_ref: agent, skills },
  };
}

export async function fetchStepGrant(client, flow, id, agent) {
  const { step } = await client.executeQuery(
    `query ($input: StepInput!, $agent: String) { step(input: $input) { grant(agent: $agent) { ${GRANT_FIELDS} } } }`,
    { input: { flow, id }, agent },
  );
  return step?.grant;
}

export function setSkillEnabled(admin, path, enabled) {
  return admin.executeQuery(
    'mutation ($path: String!, $enabled: Boolean!) { setSkillEnabled(path: $path, enabled: $enabled) { enabled version } }',
    { path, enabled },
  );
}
