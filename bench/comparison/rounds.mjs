import * as bench from '../harness/index.mjs';

/**
 * Calls each function in the object `loads` once per round, and returns the median measurement for
 * each key. Alternating the order distributes a drift in the machine's speed over all of them.
 */
export async function runRounds(loads, roundCount) {
  const names = Object.keys(loads);
  const samplesByName = new Map(names.map((name) => [name, []]));
  for (let round = 0; round < roundCount; round++) {
    for (const name of round % 2 === 0 ? names : names.toReversed()) {
      samplesByName.get(name).push(await loads[name]());
    }
  }
  return Object.fromEntries(names.map((name) => [name, summarizeSamples(samplesByName.get(name))]));
}

function summarizeSamples(samples) {
  const getValues = (key) => samples.map((sample) => sample[key]);
  const medians = Object.keys(samples[0]).map((key) => [key, bench.computeMedian(getValues(key))]);
  const rates = getValues('rate');
  return {
    ...Object.fromEntries(medians),
    minRate: Math.min(...rates),
    maxRate: Math.max(...rates),
  };
}

/** Prints the result of `runRounds`. */
export function printRounds(title, measurements) {
  const rows = Object.entries(measurements).map(([name, measurement]) => ({
    '': name,
    'requests/s': measurement.rate,
    rounds: [measurement.minRate, measurement.maxRate].map(bench.formatValue).join(' to '),
    'median ms': measurement.median,
    'p99 ms': measurement.p99,
    'CPU µs each': measurement.cpuMicros,
    ...(measurement.editRate !== undefined && { 'edits/s': measurement.editRate }),
  }));
  bench.printTable(title, rows);
}

/** Returns a table row that states whether `value` is at least `min` or, if given, under `max`. */
export function evaluateTarget(metric, value, { min, max, unit }) {
  const formatWithUnit = (number) => `${bench.formatValue(number)}${unit}`;
  return {
    metric,
    measurement: formatWithUnit(value),
    target: max === undefined ? `at least ${formatWithUnit(min)}` : `under ${formatWithUnit(max)}`,
    met: (max === undefined ? value >= min : value < max) ? 'yes' : 'NO',
  };
}
