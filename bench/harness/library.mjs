// Writes and reads a server's library through its API. `caller` is `{ token, tenant }`.
import { waitUntil } from './timing.mjs';

export const LOAD_SKILL =
  'mutation ($name: String!) { loadSkill(name: $name) { success name description body } }';

export function createTenant(server, name) {
  return server.executeQuery('mutation ($name: String!) { createTenant(name: $name) { name } }', {
    name,
  });
}

/** Creates a token from a `TokenInput`, and returns `{ id, secret }`. */
export async function createToken(server, input, caller) {
  const mutation = 'mutation ($input: TokenInput!) { createToken(input: $input) { id secret } }';
  return (await server.executeQuery(mutation, { input }, caller)).createToken;
}

/** Creates an agent with `properties`, and returns the secret of a new token for it. */
export async function createAgent(server, path, properties, caller) {
  const { createToken } = await server.executeQuery(
    `mutation ($path: String!, $properties: JSON) {
      createAgent(path: $path, input: { properties: $properties }) { path }
      createToken(input: { agent: $path }) { secret }
    }`,
    { path, properties },
    caller,
  );
  return createToken.secret;
}

/** Creates a skill whose SKILL.md is `content`. */
export function createSkill(server, path, content, caller) {
  return server.executeQuery(
    `mutation ($path: String!, $content: String) {
      createSkill(path: $path, input: { content: $content }) { version }
    }`,
    { path, content },
    caller,
  );
}

/** Applies the `NodeInput` to `baseVersion`, and returns the new version number. */
export async function updateNode(server, path, baseVersion, input, caller) {
  const { updateNode } = await server.executeQuery(
    `mutation ($path: String!, $baseVersion: Int!, $input: NodeInput!) {
      updateNode(path: $path, baseVersion: $baseVersion, input: $input) { version }
    }`,
    { path, baseVersion, input },
    caller,
  );
  return updateNode.version;
}

/** Returns the `fields` of every skill that is a descendant of the path `under`. */
export async function listSkills(server, under, fields, caller) {
  const nodes = [];
  let after = null;
  do {
    const { skills } = await server.executeQuery(
      `query ($under: String!, $after: String) {
        skills(under: $under, first: 100, after: $after) {
          nodes { ${fields} }
          pageInfo { hasNextPage endCursor }
        }
      }`,
      { under, after },
      caller,
    );
    nodes.push(...skills.nodes);
    after = skills.pageInfo.hasNextPage ? skills.pageInfo.endCursor : null;
  } while (after);
  return nodes;
}

export async function fetchSearchStatus(server, caller) {
  const query = '{ searchStatus { semantic skills pendingEmbeddings } }';
  return (await server.executeQuery(query, {}, caller)).searchStatus;
}

export function waitForEmbeddingModel(server) {
  return waitUntil('the embedding model', async () => (await fetchSearchStatus(server)).semantic);
}

/** Waits until no embedding is pending, and returns whether semantic search is enabled. */
export async function waitForEmbeddings(server, caller) {
  const { semantic } = await waitUntil(
    'embeddings; set SKILLGRAPH_EMBEDDING_MODEL=off to measure without them',
    async () => {
      const status = await fetchSearchStatus(server, caller);
      return status.pendingEmbeddings === 0 && status;
    },
    { timeoutSeconds: 1800, intervalMs: 1000 },
  );
  return semantic;
}
