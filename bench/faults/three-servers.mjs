import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../harness/index.mjs';
import { JOB_PERIOD_SECONDS } from './test-deployment.mjs';

/**
 * Distributes the writes over three servers, with six editors competing for one skill, and reads
 * each write back from all three. The scheduled job must run once per period, not once per server.
 */
export async function runThreeServers(deployment, { seconds }) {
  const addedServers = await Promise.all([deployment.addServer(), deployment.addServer()]);
  const servers = [deployment.server, ...addedServers];
  deployment.writeLog.servers = servers;
  try {
    const startTime = Date.now();
    const countJobRuns = () =>
      servers.flatMap(listJobRunTimes).filter((time) => time >= startTime).length;
    const scenario = async (waitForWrites) => {
      await Promise.all([waitForWrites(), sleep(seconds * 1000)]);
      await bench.waitUntil('two runs of the scheduled job', () => countJobRuns() >= 2);
      return {
        'job runs': countJobRuns(),
        'job periods': Math.ceil((Date.now() - startTime) / 1000 / JOB_PERIOD_SECONDS),
      };
    };
    const outcome = await deployment.writeLog.writeDuring(scenario, { editorCount: 6 });
    assert.deepEqual(outcome.failures, []);
    // One additional run may have started before `startTime`.
    assert(outcome.result['job runs'] <= outcome.result['job periods'] + 1, 'a job ran twice');
    return outcome;
  } finally {
    deployment.writeLog.servers = [deployment.server];
    await Promise.all(addedServers.map((server) => server.stop()));
  }
}

function listJobRunTimes(server) {
  const lines = server.getOutput().match(/^\{.*"runs were promoted".*\}$/gm) ?? [];
  return lines.map((line) => new Date(JSON.parse(line).time).getTime());
}
