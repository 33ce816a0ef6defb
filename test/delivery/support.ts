import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'vitest';
import { importOverHttp } from '../packages/support.ts';
import { buildSkillText, writeFileTree } from '../support/file-trees.ts';
import { CLI } from '../support/server.ts';

export { setSkillEnabled } from '../grants/support.ts';

export const LOGO_BYTES = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 0xff, 0xfe);

/** Conformant skills, and skills that a strict host would reject. */
export const LIBRARY_FILES = {
  'plain/SKILL.md': `---\nname: plain\n# a comment\ndescription: About plain.\nversion: 1.10\n---\nDo $ARGUMENTS.\n`,
  'with-files/SKILL.md': buildSkillText('with-files'),
  'with-files/references/Q&A 100% #1 ü.md': 'Answers.\n',
  'with-files/references/deep/more.txt': '',
  'with-files/scripts/run.sh': { executable: '#!/bin/sh\n' },
  'with-files/logo.png': LOGO_BYTES,
  'repaired/SKILL.md': `---\nname: repaired\ndescription: Use when: the YAML is loose\n---\nLoose.\n`,
  'slugged/SKILL.md': `---\nname: Slugged Name\ndescription: Named freely.\nmetadata:\n  tags: [a, b]\n---\nFree.\n`,
  'manual/SKILL.md': `---\nname: manual\ndescription: For users.\ndisable-model-invocation: yes\n---\nManual.\n`,
  'silent/SKILL.md': `---\nname: silent\ndescription: For models.\nuser-invocable: false\n---\nSilent.\n`,
};
export const LIBRARY_SKILL_NAMES = [
  'manual',
  'plain',
  'repaired',
  'silent',
  'slugged-name',
  'with-files',
];

export async function importFileTree(admin, tree, to = '/library') {
  expect(await importOverHttp(admin, writeFileTree(tree), { to, force: true })).toMatchObject({
    skipped: 0,
  });
}

/**
 * Creates a tenant with `tree` in /library, an agent that is granted it, and an ungranted skill.
 */
export async function seedGrantedLibrary(server, tree = LIBRARY_FILES) {
  const admin = await server.createTenant();
  await importFileTree(admin, tree);
  await admin.createSkill('/private/secret');
  return { admin, agent: await admin.createAgent('/agents/host', { skills: ['/library'] }) };
}

export async function publishTestFeed(admin, input) {
  const { publishFeed } = await admin.executeQuery(
    'mutation ($input: PublishFeedInput!) { publishFeed(input: $input) { path feed { id expiresAt } } }',
    { input },
  );
  const url = admin.url + publishFeed.path;
  return { ...publishFeed.feed, url, base: `${url}/.well-known/agent-skills/` };
}

/**
 * Connects the official MCP client. `mode` is `auto` for protocol 2026-07-28, and `legacy` for the
 * previous version.
 */
export async function connectMcp({ url, token }, { over = 'http', mode = 'auto' } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(
    over === 'http'
      ? new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
          requestInit: { headers: { authorization: `Bearer ${token}` } },
        })
      : new StdioClientTransport({
          command: process.execPath,
          args: [CLI, 'mcp'],
          env: { SKILLGRAPH_URL: url, SKILLGRAPH_TOKEN: token },
          stderr: 'ignore',
        }),
  );
  return { client, skills: new SkillsClient(client) };
}
