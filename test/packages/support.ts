import { join } from 'node:path';
import { createHttpTransport } from '../../src/cli/packages/http-transport.ts';
import { writeExport } from '../../src/cli/packages/write-export.ts';
import { openSource } from '../../src/cli/sources/open-source.ts';
import { Connection } from '../../src/client/connection.ts';
import { uploadSources } from '../../src/sources/upload-sources.ts';
import { createTemporaryDirectory } from '../support/file-trees.ts';

export function createTestTransport({ url, token, tenant }) {
  return createHttpTransport(new Connection({ url, token, tenant }));
}

/** Imports over HTTP as the command line does. `sent` is the number of requested files. */
export async function importOverHttp(client, location, { ref, ...options } = {}) {
  const transport = createTestTransport(client);
  let sent = 0;
  async function requestPlan(body) {
    const plan = await transport.requestPlan(body);
    sent = plan.requestedFiles.length;
    return plan;
  }
  await using source = await openSource(location, ref);
  const report = await uploadSources([source], options, { ...transport, requestPlan });
  return { ...report, sent };
}

export function fetchExport(client, query) {
  return fetch(`${client.url}/export?${new URLSearchParams(query)}`, { headers: client.headers });
}

/** Exports into `outputDirectory`, and returns it. */
export async function exportToDirectory(
  client,
  query,
  outputDirectory = join(createTemporaryDirectory(), 'out'),
) {
  const { diagnostics } = await writeExport(
    (await fetchExport(client, query)).body,
    outputDirectory,
  );
  if (diagnostics.length > 0) throw new Error(JSON.stringify(diagnostics));
  return outputDirectory;
}

export function getNonZeroCounts({ created, updated, unchanged, removed, skipped }) {
  const counts = Object.entries({ created, updated, unchanged, removed, skipped });
  return Object.fromEntries(counts.filter(([, count]) => count > 0));
}

export function formatReportDiagnostics({ diagnostics }) {
  return diagnostics.map(({ file, line, message }) => `${file}:${line}: ${message}`);
}

export async function fetchSkillPaths(client, under = '/') {
  const { skills } = await client.executeQuery(
    'query ($under: String!) { skills(under: $under, first: 1000) { nodes { path } } }',
    { under },
  );
  return skills.nodes.map(({ path }) => path);
}

export async function fetchNode(client, path, fields = 'version body') {
  const query = `query ($path: String!) { node(path: $path) { ${fields} } }`;
  return (await client.executeQuery(query, { path })).node;
}

export async function fetchAgentSkillNames(client, path) {
  const query = 'query ($path: String!) { agent(path: $path) { grant { skills { name } } } }';
  return (await client.executeQuery(query, { path })).agent.grant.skills.map(({ name }) => name);
}

export function updateNodeBody(client, path, baseVersion, body) {
  return client.executeQuery(
    `mutation ($path: String!, $baseVersion: Int!, $body: String) {
      updateNode(path: $path, baseVersion: $baseVersion, input: { body: $body }) { version }
    }`,
    { path, baseVersion, body },
  );
}
