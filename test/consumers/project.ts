import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import getPort from 'get-port';
import { expect, onTestFinished, vi } from 'vitest';
import { createTemporaryDirectory } from '../support/file-trees.ts';
import { createTestClient } from '../support/test-client.ts';
import { runOrThrow } from './run-process.ts';

export const REPOSITORY_ROOT = fileURLToPath(new URL('../..', import.meta.url));
const ADMIN_TOKEN = 'admin-token-of-the-package-check';

/** Creates a project outside the checkout, installs `packages` and returns its directory. */
export async function createConsumerProject(packages) {
  const cwd = createTemporaryDirectory();
  writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
  // The install script of onnxruntime-node would download GPU libraries.
  const env = { ONNXRUNTIME_NODE_INSTALL: 'skip' };
  await runOrThrow('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...packages], {
    cwd,
    env,
  });
  return cwd;
}

/** Starts the installed `skillgraph serve --demo`, and returns a client for its support agent. */
export async function startDemoServer(cwd, env) {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const args = ['serve', '--demo', '--port', String(port), '--data', join(cwd, 'data')];
  const child = spawn(join(cwd, 'node_modules/.bin/skillgraph'), args, {
    cwd,
    env: { ...process.env, SKILLGRAPH_ADMIN_TOKEN: ADMIN_TOKEN, ...env },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exitPromise = once(child, 'exit');
  onTestFinished(async () => void (child.kill() && (await exitPromise)));
  const expectReady = async () => expect((await fetch(`${url}/readyz`)).status).toBe(200);
  await Promise.race([vi.waitFor(expectReady, { timeout: 180_000, interval: 200 }), exitPromise]);

  expect(await (await fetch(url)).text()).toContain('<script');
  const admin = createTestClient({ url, tenant: 'default', token: ADMIN_TOKEN });
  const agent = await admin.issueToken({ agent: '/agents/support' });
  expect(await agent.loadSkill('refund-reply')).toMatchObject({ success: true });
  return agent;
}
