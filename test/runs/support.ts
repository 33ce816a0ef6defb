const RUN_SETUP_FIELDS = `prompt provider model notices stepPrompt
  tools { name builtIn preapproved inputSchema }
  skills { name version invoked truncated }`;

const RUN_RECORD_FIELDS = `id status agentPath flow stepId user message surface toolSequence finishedAt
  turns {
    message surface selection model tools notices
    candidates { name score chosen }
    skills { name version invoked }
    listed { name version }
    excluded { name reason detail }
  }
  events { kind skillName skill { version } file toolName stage reason }`;

export const getNames = (items) => items.map(({ name }) => name);

/** Starts a run, and returns its setup merged with a client for its token. */
export async function startTestRun(initiatingClient, input = {}) {
  const { startRun } = await initiatingClient.executeQuery(
    `mutation ($input: StartRunInput!) {
      startRun(input: $input) { id token expiresAt diagnostics { severity file message } ${RUN_SETUP_FIELDS} }
    }`,
    { input },
  );
  return { ...startRun, ...createRunClient(initiatingClient.withToken(startRun.token)) };
}

/** Returns the run operations for the token and server of `client`. */
export function createRunClient(client) {
  const queryRootField = async (query, variables) =>
    Object.values(await client.executeQuery(query, variables))[0];
  return {
    client,
    loadSkill: client.loadSkill,
    continueRun: (message, surface) =>
      queryRootField(
        `mutation ($message: String, $surface: String) {
          continueRun(message: $message, surface: $surface) { ${RUN_SETUP_FIELDS} }
        }`,
        { message, surface },
      ),
    fetchRunState: () =>
      queryRootField('{ runState { model active notices tools { name preapproved } } }'),
    callTool: async (name, args) =>
      (
        await queryRootField(
          'mutation ($name: String!, $args: JSON) { callTool(name: $name, arguments: $args) { result } }',
          { name, args },
        )
      ).result,
    checkToolCall: (name) =>
      queryRootField(
        'mutation ($name: String!) { checkToolCall(name: $name) { allowed preapproved skillName reason } }',
        { name },
      ),
    attachSkills: (files) =>
      queryRootField(
        `mutation ($files: [AttachedFileInput!]!) {
          attachSkills(files: $files) { skills diagnostics { severity file message } }
        }`,
        { files },
      ),
    finishRun: (variables = {}) =>
      queryRootField(
        `mutation ($id: ID, $outcome: RunOutcome! = SUCCESS, $toolSequence: [String!]) {
          finishRun(id: $id, outcome: $outcome, toolSequence: $toolSequence) { status toolSequence }
        }`,
        variables,
      ),
  };
}

/** Fetches the record of the run `id` with the permissions of `reader`. */
export async function fetchRunRecord(reader, id) {
  return (
    await reader.executeQuery(`query ($id: ID) { run(id: $id) { ${RUN_RECORD_FIELDS} } }`, { id })
  ).run;
}

export function buildAttachedSkillFile(name, frontmatter = '', body = `Body of ${name}`) {
  const text = `---\nname: ${name}\ndescription: About ${name}\n${frontmatter}\n---\n${body}`;
  return { path: `${name}/SKILL.md`, text };
}

export function setSkillEnabled(admin, path, enabled) {
  return admin.executeQuery(
    'mutation ($path: String!, $enabled: Boolean!) { setSkillEnabled(path: $path, enabled: $enabled) { path } }',
    { path, enabled },
  );
}

export function updateNodeBody(admin, path, baseVersion, body) {
  return admin.executeQuery(
    `mutation ($path: String!, $baseVersion: Int!, $body: String) {
      updateNode(path: $path, baseVersion: $baseVersion, input: { body: $body }) { version }
    }`,
    { path, baseVersion, body },
  );
}
