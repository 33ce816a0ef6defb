import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectMcp } from '../delivery/support.ts';
import { createTemporaryDirectory } from '../support/file-trees.ts';
import { createConsumerProject, REPOSITORY_ROOT, startDemoServer } from './project.ts';
import { runOrThrow } from './run-process.ts';

test('the tarball contains only runtime files, and serves hosts and the client', async () => {
  const packDirectory = createTemporaryDirectory();
  const packArguments = ['pack', '--json', '--ignore-scripts', '--pack-destination', packDirectory];
  const [{ filename, files }] = JSON.parse(
    await runOrThrow('npm', packArguments, { cwd: REPOSITORY_ROOT }),
  );
  const runtimeFilePattern =
    /^(dist\/.*(?<!\.map)|cypher\/.*\.cypher|seeds\/.*|schema.*\.graphql|package\.json|README\.md|LICENSE)$/;
  expect(files.map(({ path }) => path).filter((path) => !runtimeFilePattern.test(path))).toEqual(
    [],
  );

  const cwd = await createConsumerProject([join(packDirectory, filename), 'ai@7']);
  const agent = await startDemoServer(cwd);
  const { client, skills } = await connectMcp(agent);
  const { skill } = await skills.get('skill://refund-reply/SKILL.md');
  expect(await skills.read(skill)).toMatchObject({ verified: true });
  await client.close();

  for (const file of ['agent.js', 'scripted-model.js']) {
    cpSync(join(REPOSITORY_ROOT, 'examples/vercel-ai', file), join(cwd, file));
  }
  const env = { SKILLGRAPH_URL: agent.url, SKILLGRAPH_TOKEN: agent.token, AI_GATEWAY_API_KEY: '' };
  const output = await runOrThrow(process.execPath, ['agent.js'], { cwd, env });
  expect(output).toContain('> load-skill {"name":"refund-reply"}');
  expect(output).toContain((await agent.loadSkill('refund-reply')).body);

  writeFileSync(
    join(cwd, 'typed.ts'),
    `import { Skillgraph } from 'skillgraph/client';
    const run = await new Skillgraph().startRun({ message: 'Hello' });
    export const body: string | null = (await run.load('refund-reply')).body;
    export const { lookup } = run.guard({ lookup: { execute: (input: { id: number }) => input.id } });
    // @ts-expect-error: the schema has no such input
    await new Skillgraph().startRun({ massage: 'Hello' });`,
  );
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
  await runOrThrow(join(REPOSITORY_ROOT, 'node_modules/.bin/tsc'), [...options, 'typed.ts'], {
    cwd,
  });
});
