// Import, re-import, export, backup and restore from the command line, then `--times` as many skills.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from './harness/index.mjs';

const { corpus, times, skipRestore } = bench.parseOptions({ times: 10, skipRestore: false });
const skills = corpus ? bench.readCorpusSkills(corpus) : [...bench.generateSkills(3987)];
const rows = [];

/** Runs a command while an agent loads a skill every 20 ms, and records the cost of both. */
async function measureCommand(operation, target, server, args) {
  bench.logProgress(operation);
  const env = { ...process.env, SKILLGRAPH_URL: server.url, SKILLGRAPH_TOKEN: server.adminToken };
  const initialCpuMs = bench.readCpuMs(server.pid);
  const startTime = performance.now();
  const child = spawn(process.execPath, [bench.CLI_PATH, ...args, '--json'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit').then(([code]) => ({
    code,
    ms: performance.now() - startTime,
  }));
  const output = text(child.stdout);
  const peakRssMb = { command: 0, server: 0 };
  const loadDurations = [];
  for (let iteration = 0; child.exitCode === null; iteration++) {
    if (server.loadSkill) loadDurations.push((await bench.timeOnce(server.loadSkill)).ms);
    if (iteration % 10 === 5 && child.exitCode === null) {
      peakRssMb.command = Math.max(peakRssMb.command, bench.readRssMb(child.pid));
      peakRssMb.server = Math.max(peakRssMb.server, bench.readRssMb(server.pid));
    }
    await sleep(20);
  }
  const { code, ms } = await exited;
  if (code !== 0) throw new Error(`${operation} failed:\n${(await output).slice(0, 2000)}`);
  rows.push({
    operation,
    seconds: ms / 1000,
    target,
    'server CPU s': (bench.readCpuMs(server.pid) - initialCpuMs) / 1000,
    'command MB': peakRssMb.command || '',
    'server MB': peakRssMb.server || '',
    'load p50 ms': bench.computeMedian(loadDurations),
    'load max ms': bench.computeQuantile(loadDurations, 1),
  });
  return { ...JSON.parse(await output), seconds: ms / 1000 };
}

/** Starts a server with an agent. The result's `loadSkill()` throws unless the load succeeds. */
async function startServerWithAgent() {
  const server = await bench.startServer();
  await server.runCli(['import', bench.writeSkills(bench.generateSkills(1)), '--to', '/probe']);
  await server.runCli(['agent', 'create', 'probe', '--skill', '/probe']);
  const { secret } = await bench.createToken(server, { agent: '/agents/probe' });
  const loadSkill = async (targetServer = server) => {
    const query = 'mutation { loadSkill(name: "skill-0") { success } }';
    const response = await targetServer.executeQuery(query, {}, { token: secret });
    if (!response.loadSkill.success) throw new Error('loadSkill failed for "skill-0"');
  };
  await loadSkill();
  return { ...server, loadSkill };
}

function countIdenticalSkills(directory) {
  const isIdentical = (skill, file) =>
    existsSync(file) && readFileSync(file, 'utf8') === skill.text;
  return skills.filter((skill) => isIdentical(skill, join(directory, skill.directory, 'SKILL.md')))
    .length;
}

function* generateSkillCopies() {
  for (const copy of bench.createRange(times)) {
    for (const { directory, text } of skills) {
      yield { directory: join(`copy-${copy}`, directory), text: `${text}\nCopy ${copy}.\n` };
    }
  }
}

const server = await startServerWithAgent();
const importArgs = ['import', bench.writeSkills(skills), '--to', '/library'];
const firstImport = await measureCommand(`import ${skills.length}`, '< 12 s', server, importArgs);
const repeatedImport = await measureCommand('import again, unchanged', '< 2 s', server, importArgs);
const outputDirectory = bench.createTemporaryDirectory();
await measureCommand('export', '', server, ['export', '/library', '--out', outputDirectory]);
const outcome = {
  skills: skills.length,
  imported: firstImport.created,
  skipped: firstImport.skipped,
  'unchanged again': repeatedImport.unchanged,
  'exported byte for byte': countIdenticalSkills(outputDirectory),
};

const file = join(bench.createTemporaryDirectory(), 'backup.gz');
if (!skipRestore) await measureCommand('backup', '', server, ['backup', file]);
await server.stop();
if (!skipRestore) {
  const emptyServer = await bench.startServer();
  await measureCommand('restore', '', emptyServer, ['restore', file]);
  await server.loadSkill(emptyServer);
  const restoredDirectory = bench.createTemporaryDirectory();
  await emptyServer.runCli(['export', '/library', '--out', restoredDirectory]);
  outcome['and after a restore'] = countIdenticalSkills(restoredDirectory);
  await emptyServer.stop();
}

if (times > 1) {
  const largeServer = await startServerWithAgent();
  const largeImportArgs = ['import', bench.writeSkills(generateSkillCopies()), '--to', '/library'];
  const target = `< ${bench.formatValue(firstImport.seconds * times * 1.2)} s, < 500 MB each`;
  const { created } = await measureCommand(
    `import ${skills.length * times}`,
    target,
    largeServer,
    largeImportArgs,
  );
  if (created !== firstImport.created * times) throw new Error(`only ${created} were imported`);
  await measureCommand('import again, unchanged', '', largeServer, largeImportArgs);
}

bench.printMachine();
bench.printTable('From the command line, on a new server', rows);
bench.printTable('Skill counts', [outcome]);
for (const { severity, file, line, message } of firstImport.diagnostics) {
  if (severity === 'error') console.log(`\nSkipped ${file}:${line}: ${message}`);
}
