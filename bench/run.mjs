// Runs bench/NAME.mjs, then its cleanups, also after an error or a signal.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { runCleanups } from './harness/cleanup.mjs';

const benchmarkNames = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.mjs') && file !== 'run.mjs')
  .map((file) => basename(file, '.mjs'));
const hasName = process.argv[2] !== undefined && !process.argv[2].startsWith('-');
const [name] = hasName ? process.argv.splice(2, 1) : ['peers'];
if (!benchmarkNames.includes(name)) {
  console.error(`There is no benchmark "${name}"; choose one of: ${benchmarkNames.join(', ')}`);
  process.exit(2);
}

async function exitProcess(error) {
  if (error) console.error(error);
  await runCleanups();
  process.exit(error ? 1 : process.exitCode);
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => exitProcess(`Received ${signal}`));
}
process.on('uncaughtException', exitProcess);
await import(`./${name}.mjs`).then(() => exitProcess(), exitProcess);
