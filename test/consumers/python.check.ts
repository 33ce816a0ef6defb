import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { seedGrantedLibrary } from '../delivery/support.ts';
import { createTemporaryDirectory } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { runOrThrow } from './run-process.ts';

const server = useServer();

test('the Python example finds and loads a skill', async () => {
  const { url, token } = (await seedGrantedLibrary(server)).agent;
  const exampleDirectory = fileURLToPath(new URL('../../examples/python-mcp', import.meta.url));
  const packagesDirectory = createTemporaryDirectory();
  await runOrThrow(
    'python3',
    [
      '-m',
      'pip',
      'install',
      '--no-compile',
      '--target',
      packagesDirectory,
      '-r',
      'requirements.txt',
    ],
    { cwd: exampleDirectory },
  );
  const env = { PYTHONPATH: packagesDirectory, SKILLGRAPH_URL: url, SKILLGRAPH_TOKEN: token };
  const output = await runOrThrow('python3', ['host.py', 'loose YAML'], {
    cwd: exampleDirectory,
    env,
  });
  expect(output).toMatch(
    /## Skills[\s\S]*Tools: .*load-skill[\s\S]*Following repaired:\n\nLoose\./,
  );
});
