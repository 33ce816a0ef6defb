// Injects faults into a deployment, and verifies every acknowledged write after each fault.
import { runMixedLoad } from './faults/mixed-load.mjs';
import * as outages from './faults/outages.mjs';
import { TestDeployment } from './faults/test-deployment.mjs';
import { runThreeServers } from './faults/three-servers.mjs';
import * as bench from './harness/index.mjs';

const OUTAGES = {
  'kill-server': outages.killServer,
  'kill-database': outages.killDatabase,
  'kill-both': outages.killServerAndDatabase,
  'restart-service': outages.restartService,
  'stall-database': outages.stallDatabase,
  'full-disk': outages.exhaustDiskSpace,
};
const SCENARIO_NAMES = [...Object.keys(OUTAGES), 'three-servers', 'mixed-load'];
/** About the duration of an import, so that the rounds interrupt its different phases. */
const MAX_FAULT_DELAY_MS = 2000;

const options = bench.parseOptions({
  only: SCENARIO_NAMES.join(),
  rounds: 3,
  seed: 1,
  size: 300,
  'stall-seconds': 15,
  'small-disk': '',
  'load-minutes': 10,
  'load-rate': 300,
});
const selectedNames = bench.parseChoices(options, 'only', SCENARIO_NAMES);
const isOnSmallDisk = options['small-disk'] !== '';
const dataDirectory = bench.createTemporaryDirectory(options['small-disk'] || undefined);

const rows = [];
async function runScenario(name, scenario) {
  bench.logProgress(name);
  const { acknowledgedCount, failures, result } = await scenario();
  rows.push({
    fault: name,
    acknowledged: acknowledgedCount,
    rejected: failures.length,
    measurements: Object.entries(result)
      .map(([label, value]) => `${label}: ${bench.formatValue(value)}`)
      .join('; '),
  });
}

bench.printMachine();
try {
  const deployment = await TestDeployment.start({ importSize: options.size, dataDirectory });
  const random = bench.createSeededRandom(options.seed);
  const stallMs = options['stall-seconds'] * 1000;
  for (const name of selectedNames.values().filter((name) => name in OUTAGES)) {
    for (let round = 0; round < options.rounds; round++) {
      const delayMs = random() * MAX_FAULT_DELAY_MS;
      await runScenario(name, () => OUTAGES[name](deployment, { delayMs, stallMs, isOnSmallDisk }));
    }
  }
  if (selectedNames.has('three-servers')) {
    await runScenario('three-servers', () => runThreeServers(deployment, { seconds: 30 }));
  }
  if (selectedNames.has('mixed-load')) {
    const settings = { seconds: options['load-minutes'] * 60, rate: options['load-rate'] };
    await runScenario('mixed-load', () => runMixedLoad(deployment, settings));
  }
} finally {
  bench.printTable('Faults after which every acknowledged write was found', rows);
}
