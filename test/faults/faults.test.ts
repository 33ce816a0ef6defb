// Runs a small version of the scenarios of `npm run faults`. They share one deployment, so each
// also verifies the writes of the previous ones.
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as outages from '../../bench/faults/outages.mjs';
import { TestDeployment } from '../../bench/faults/test-deployment.mjs';
import { runThreeServers } from '../../bench/faults/three-servers.mjs';
import { runCleanups } from '../../bench/harness/cleanup.mjs';
import { runCli } from '../support/server.ts';

/** The writers run for this long before a fault, so that it interrupts writes in flight. */
const OUTAGE_OPTIONS = { delayMs: 250 };

let deployment: TestDeployment;
beforeAll(async () => {
  deployment = await TestDeployment.start({ importSize: 20 });
});
afterAll(runCleanups);

test('a data directory that a server has locked is rejected, and that server is unaffected', async () => {
  const { databasePid, dataDirectory } = deployment;
  const { code, stderr } = await runCli(['serve', '--port', '0', '--data', dataDirectory], {
    env: { NEO4J_URI: '' },
  });
  expect(stderr).toMatch(/^error: .* is in use by another Skillgraph server .* --data\n$/);
  expect(code).toBe(1);
  expect(deployment.databasePid).toBe(databasePid);
});

test('three servers lose no update, read nothing stale and run a job once', async () => {
  const { acknowledgedCount } = await runThreeServers(deployment, { seconds: 0 });
  expect(acknowledgedCount).toBeGreaterThan(0);
});

test.for([
  ['the database stalls', outages.stallDatabase],
  ['the server is killed', outages.killServer],
  ['the database is killed', outages.killDatabase],
  ['the server and the database are killed', outages.killServerAndDatabase],
])('no acknowledged write is lost when %s', async ([, injectOutage]) => {
  const { failures } = await injectOutage(deployment, OUTAGE_OPTIONS);
  expect(failures).not.toEqual([]);
});

// The file size limit is set with prlimit, which only Linux has.
test.runIf(process.platform === 'linux')('a full disk is reported and recovered from', async () => {
  const { failures } = await outages.exhaustDiskSpace(deployment, OUTAGE_OPTIONS);
  expect(failures).toContainEqual(expect.stringContaining('check its free disk space'));
});

test('SIGTERM stops the server and its database', async () => {
  expect(deployment.databasePid).toBeDefined();
  expect(await deployment.server.stop('SIGTERM')).toBe(0);
  expect(deployment.databasePid).toBeUndefined();
});
