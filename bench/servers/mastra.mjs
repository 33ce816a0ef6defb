// Mastra on its Hono adapter, without authentication. Arguments: PORT DIRECTORY SOURCE, where SOURCE is
// "memory" (published versions in a blob store), "directory" or "search" (a directory, with BM25).
import { readdirSync } from 'node:fs';
import { serve } from '@hono/node-server';
import { Mastra } from '@mastra/core';
import { InMemoryBlobStore } from '@mastra/core/storage';
import {
  CompositeVersionedSkillSource,
  LocalFilesystem,
  LocalSkillSource,
  publishSkillFromSource,
  Workspace,
} from '@mastra/core/workspace';
import { MastraServer } from '@mastra/hono';
import { Hono } from 'hono';

const [port, basePath, source] = process.argv.slice(2);

async function publishSkills() {
  const blobStore = new InMemoryBlobStore();
  const localSource = new LocalSkillSource({ basePath });
  const versions = [];
  for (const dirName of readdirSync(basePath)) {
    const { tree } = await publishSkillFromSource(localSource, dirName, blobStore);
    versions.push({ dirName, tree, versionCreatedAt: new Date() });
  }
  return { skills: ['.'], skillSource: new CompositeVersionedSkillSource(versions, blobStore) };
}

const filesystem = new LocalFilesystem({ basePath });
const configFactories = {
  memory: publishSkills,
  directory: () => ({ filesystem, skills: ['.'] }),
  search: () => ({ filesystem, skills: readdirSync(basePath), bm25: true }),
};
const workspace = new Workspace({ id: 'bench', ...(await configFactories[source]()) });
await workspace.init();
await workspace.skills.list();

const app = new Hono();
app.get('/ready', (context) => context.text('ok'));
await new MastraServer({ app, mastra: new Mastra({ workspace, logger: false }) }).init();
serve({ fetch: app.fetch, port: Number(port), hostname: '127.0.0.1' });
