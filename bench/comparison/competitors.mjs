// Starts the servers that Skillgraph is compared with. A server under test is
// `{ name, pid, get, list }`, where `get` and `list` are the `{ requests, expectedText }` for one
// skill and for the list of all skills.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { SignJWT } from 'jose';
import * as bench from '../harness/index.mjs';

const SERVER_ENV = { NODE_ENV: 'production', MASTRA_TELEMETRY_DISABLED: '1' };

async function startServerScript(scriptName, args, { env, readyPath = '/ready' } = {}) {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const serverProcess = await bench.startProcess({
    args: [join(import.meta.dirname, `../servers/${scriptName}.mjs`), port, ...args],
    env: { ...SERVER_ENV, ...env },
    readyUrl: url + readyPath,
  });
  return { ...serverProcess, url };
}

/** Returns the JSON-escaped end of `text`, which only a complete response contains. */
const getEscapedSuffix = (text) => JSON.stringify(text.slice(-24)).slice(1, -1);

/** Builds `get` and `list` for a server under test that serves `skills`. */
export function buildTargets(skills, getRequest, listRequest) {
  return {
    get: { requests: [getRequest], expectedText: getEscapedSuffix(skills[0].body) },
    list: { requests: [listRequest], expectedText: getEscapedSuffix(skills.at(-1).description) },
  };
}

/** Starts a bare node:http server that accepts the requests of `server` and replays its responses. */
export async function startBareServer(server, skills) {
  const [getRequest] = server.get.requests;
  const [listRequest] = server.list.requests;
  const responsesPath = join(bench.createTemporaryDirectory(), 'responses.json');
  const responses = {
    '/get': await bench.sendRequest(getRequest),
    '/list': await bench.sendRequest(listRequest),
  };
  writeFileSync(responsesPath, JSON.stringify(responses));
  const { url, pid } = await startServerScript('bare-http', [responsesPath]);
  const targets = buildTargets(
    skills,
    { ...getRequest, url: `${url}/get` },
    { ...listRequest, url: `${url}/list` },
  );
  return { name: 'bare node:http', pid, ...targets };
}

/** Starts Mastra on the skills in `directory`. `source` is "memory" or "directory". */
export async function startMastra(skills, directory, source) {
  const { url, pid, stop } = await startServerScript('mastra', [directory, source]);
  const listUrl = `${url}/api/workspaces/bench/skills`;
  const targets = buildTargets(skills, { url: `${listUrl}/${skills[0].name}` }, { url: listUrl });
  const name = source === 'memory' ? 'Mastra, in memory' : 'Mastra, on disk';
  return { name, pid, stop, ...targets };
}

/** Starts Mastra with BM25 on `directory`, and returns `{ skillCount, findTopId(query), stop() }`. */
export async function startMastraSearch(directory) {
  const { url, stop } = await startServerScript('mastra', [directory, 'search']);
  const fetchJson = async (path) =>
    JSON.parse(await bench.sendRequest({ url: `${url}/api/workspaces/bench/skills${path}` }));
  const findTopId = async (query) => {
    try {
      const { results } = await fetchJson(`/search?${new URLSearchParams({ query, topK: 10 })}`);
      return results[0]?.skillPath.split('/').at(-2);
    } catch (error) {
      // Mastra fails a search if several skills have the name of a hit. That counts as a miss.
      if (!error.message.includes('multiple local skills')) throw error;
      return undefined;
    }
  };
  return { skillCount: (await fetchJson('')).skills.length, findTopId, stop };
}

/** Starts the MCP SDK's catalog on the skills in `directory`. */
export async function startMcpCatalog(skills, directory) {
  const { url, pid, stop } = await startServerScript('mcp-catalog', [directory]);
  const targets = buildTargets(
    skills,
    bench.buildMcpRequest(url, 'resources/read', { uri: `skill://${skills[0].name}/SKILL.md` }),
    bench.buildMcpRequest(url, 'skills/list'),
  );
  return { name: 'MCP SDK SkillCatalog', pid, stop, ...targets };
}

/**
 * Starts `@neo4j/graphql` on the database of `env`, with one agent that is granted `skills`. The
 * result also has `addSkills(skills, grants)`, `buildLoadRequest(agent, id)` and
 * `updateDescription(id, description)`.
 */
export async function startNeo4jGraphql(skills, env) {
  const jwtKey = randomBytes(32).toString('hex');
  const readyPath = `/?${new URLSearchParams({ query: '{ __typename }' })}`;
  const { url, pid } = await startServerScript('neo4j-graphql', [jwtKey], { env, readyPath });
  const runCypher = bench.createCypherRunner(env);
  for (const label of ['PeerSkill', 'PeerAgent']) {
    await runCypher(`CREATE CONSTRAINT IF NOT EXISTS FOR (n:${label}) REQUIRE n.id IS UNIQUE`);
  }

  async function buildRequest(subject, query, variables) {
    const jwt = new SignJWT({ sub: subject }).setProtectedHeader({ alg: 'HS256' });
    const authorization = `Bearer ${await jwt.sign(Buffer.from(jwtKey))}`;
    const headers = { 'content-type': 'application/json', authorization };
    return { url, method: 'POST', headers, body: JSON.stringify({ query, variables }) };
  }

  async function addSkills(newSkills, grants) {
    await runCypher(
      'UNWIND $rows AS row MERGE (s:PeerSkill {id: row.id}) SET s += row, s.enabled = true',
      {
        rows: newSkills.map(({ id, name, description, body }) => ({ id, name, description, body })),
      },
    );
    await runCypher(
      `UNWIND $grants AS grant MERGE (a:PeerAgent {id: grant.agent}) WITH a, grant
       UNWIND grant.ids AS id MATCH (s:PeerSkill {id: id}) MERGE (a)-[:PEER_GRANTED]->(s)`,
      { grants },
    );
  }

  const LOAD =
    'query($id: String!) { peerSkills(where: {id: {eq: $id}}) { name description body } }';
  const LIST = '{ peerAgents(where: {id: {eq: "reader"}}) { skills { name description } } }';
  const UPDATE = `mutation($id: String!, $description: String!) {
    updatePeerSkills(where: {id: {eq: $id}}, update: {description: {set: $description}}) {
      info { nodesCreated }
    }
  }`;
  const buildLoadRequest = (agent, id) => buildRequest(agent, LOAD, { id });
  async function updateDescription(id, description) {
    const request = await buildRequest('editor', UPDATE, { id, description });
    const response = await bench.sendRequest(request);
    if (JSON.parse(response).errors) throw new Error(response);
  }

  await addSkills(skills, [{ agent: 'reader', ids: skills.map(({ id }) => id) }]);
  const targets = buildTargets(
    skills,
    await buildLoadRequest('reader', skills[0].id),
    await buildRequest('reader', LIST),
  );
  const name = '@neo4j/graphql, JWT';
  return { name, pid, ...targets, addSkills, buildLoadRequest, updateDescription };
}
