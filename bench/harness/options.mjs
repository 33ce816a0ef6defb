import { parseArgs } from 'node:util';

/**
 * Parses the command line. Each option has the type of its default: `{ seconds: 5, keep: false }` declares
 * `--seconds N` and `--keep`. Every benchmark takes `--corpus PATH` and `--help`.
 */
export function parseOptions(benchmarkDefaults = {}) {
  const defaults = { corpus: '', ...benchmarkDefaults, help: false };
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [
      name,
      { type: typeof value === 'boolean' ? 'boolean' : 'string' },
    ]),
  );
  const { values } = parseArgs({ options });
  if (values.help) {
    for (const [name, value] of Object.entries(defaults)) {
      console.log(`--${name} (default ${JSON.stringify(value)})`);
    }
    process.exit(0);
  }
  for (const [name, text] of Object.entries(values)) {
    if (typeof defaults[name] !== 'number') continue;
    values[name] = Number(text);
    if (Number.isNaN(values[name])) throw new Error(`--${name} must be a number, but is "${text}"`);
  }
  return { ...defaults, ...values };
}

/** Splits the comma-separated value of the option `name`. Throws on a value not in `choices`. */
export function parseChoices(options, name, choices) {
  const values = options[name].split(',');
  const invalidValue = values.find((value) => !choices.includes(value));
  if (invalidValue !== undefined) {
    throw new Error(`--${name} contains "${invalidValue}"; choose from: ${choices.join(', ')}`);
  }
  return new Set(values);
}
