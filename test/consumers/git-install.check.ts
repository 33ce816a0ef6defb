import { cpSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createTemporaryDirectory, runGit } from '../support/file-trees.ts';
import { createConsumerProject, REPOSITORY_ROOT, startDemoServer } from './project.ts';

test('an install from a git URL builds itself, and serves the demo on a managed database', async () => {
  const repository = createTemporaryDirectory();
  const filter = (path) => !['node_modules', '.git', '.skillgraph'].includes(basename(path));
  cpSync(REPOSITORY_ROOT, repository, { recursive: true, filter });
  runGit(repository, 'init');
  runGit(repository, 'add', '--all');
  runGit(repository, 'commit', '--message=copy');
  const cwd = await createConsumerProject([`git+${pathToFileURL(repository)}`, '--omit=optional']);
  const agent = await startDemoServer(cwd, { NEO4J_URI: '' });
  expect(await agent.loadSkill('shipping-delay')).toMatchObject({ success: true });
});
