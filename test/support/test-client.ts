import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const ADMIN_TOKEN = 'admin-token-of-the-tests';
export const CLI_PATH = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built command line: `{ code, stdout, stderr }`. */
export function runCli(args, { env, cwd, input } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, cwd, maxBuffer: 2 ** 28 };
    const child = execFile(
      process.execPath,
      [CLI_PATH, ...args],
      options,
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

/** A client for one credential at one server. `app` is defined only for a server in this process. */
export function createTestClient({ app, url, tenant, token }) {
  const headers = { authorization: `Bearer ${token}`, 'skillgraph-tenant': tenant };
  const client = {
    url,
    tenant,
    token,
    headers,
    /** Returns a client for the same tenant with another token. */
    withToken: (otherToken) => createTestClient({ app, url, tenant, token: otherToken }),
    authenticateCaller: () => app.authenticator.authenticate(token, tenant),
    /** Returns the whole response: `{ status, data, errors }`. */
    async postGraphql(query, variables) {
      const response = await fetch(`${url}/graphql`, {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json' },
        body: JSON.stringify({ query, variables }),
      });
      return { status: response.status, ...(await response.json()) };
    },
    /** Returns `data`, or throws an error with the response's `code`. */
    async executeQuery(query, variables) {
      const { data, errors } = await client.postGraphql(query, variables);
      if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
      return data;
    },
    runCli: (args, { env, ...options } = {}) =>
      runCli(args, {
        ...options,
        env: { SKILLGRAPH_URL: url, SKILLGRAPH_TOKEN: token, SKILLGRAPH_TENANT: tenant, ...env },
      }),
    async createNode(nodeType, path, properties = {}, { body, workspace } = {}) {
      const { createNode } = await client.executeQuery(
        `mutation ($path: String!, $workspace: String, $nodeType: String!, $input: NodeInput!) {
          createNode(path: $path, workspace: $workspace, nodeType: $nodeType, input: $input) { id path version }
        }`,
        { path, workspace, nodeType, input: { properties, body } },
      );
      return createNode;
    },
    /** Creates a skill, with a description and a body unless they are given. */
    createSkill: (path, { body = `Body of ${path}`, ...properties } = {}) =>
      client.createNode(
        'raisin:Skill',
        path,
        { description: `About ${path}`, ...properties },
        { body },
      ),
    /** Creates an agent, and returns a client with its token. */
    async createAgent(path, properties = {}) {
      await client.createNode('raisin:AIAgent', path, properties);
      return client.issueToken({ agent: path });
    },
    /** Creates a role with these permissions. */
    createRole: (id, permissions, otherProperties = {}) =>
      client.createNode(
        'raisin:Role',
        `/roles/${id}`,
        { role_id: id, permissions, ...otherProperties },
        ACCESS_WORKSPACE_OPTIONS,
      ),
    /** Creates a user, and returns a client with their token. */
    async createUser(id, properties = {}) {
      await client.createNode(
        'raisin:User',
        `/users/${id}`,
        { user_id: id, ...properties },
        ACCESS_WORKSPACE_OPTIONS,
      );
      return client.issueToken({ user: id });
    },
    async issueToken(input) {
      const { createToken } = await client.executeQuery(
        'mutation ($agent: String, $user: String) { createToken(input: { agent: $agent, user: $user }) { id secret } }',
        input,
      );
      return { ...client.withToken(createToken.secret), tokenId: createToken.id };
    },
    async loadSkill(name, offset) {
      const { loadSkill } = await client.executeQuery(
        `mutation ($name: String!, $offset: Int) {
          loadSkill(name: $name, offset: $offset) { success reason name description body version available }
        }`,
        { name, offset },
      );
      return loadSkill;
    },
  };
  return client;
}

const ACCESS_WORKSPACE_OPTIONS = { workspace: 'raisin:access_control' };
