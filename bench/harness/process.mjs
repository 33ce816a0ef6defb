import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { registerCleanup } from './cleanup.mjs';
import { timeOnce, waitUntil } from './timing.mjs';

const MAX_OUTPUT_LENGTH = 100_000;

/** Returns the HTTP status of a GET of `url`, or 0 if the request fails or takes over 3 seconds. */
export async function fetchStatus(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(3000) }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.status ?? 0;
}

/**
 * Runs Node with `args` and waits until `readyUrl` returns 200. Returns
 * `{ pid, readyMs, getOutput(), stop(signal) }`, where `stop` resolves to the exit code and is also
 * registered as a cleanup.
 */
export async function startProcess({ args, env, readyUrl }) {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, stdio: 'pipe' });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output = (output + chunk).slice(-MAX_OUTPUT_LENGTH);
    });
  }
  const stop = async (signal = 'SIGTERM') => {
    child.kill(signal);
    return (await exited)[0];
  };
  registerCleanup(stop);

  const isReady = async () => {
    if (child.exitCode !== null || child.signalCode !== null) {
      throw new Error(`${args.join(' ')} exited before it was ready:\n${output}`);
    }
    return (await fetchStatus(readyUrl)) === 200;
  };
  const { ms } = await timeOnce(() =>
    waitUntil(readyUrl, isReady, { timeoutSeconds: 600, intervalMs: 50 }),
  );
  return { pid: child.pid, readyMs: ms, getOutput: () => output, stop };
}

/** Returns the resident set size of the process `pid`, in megabytes. */
export function readRssMb(pid) {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;
}

/** Returns the CPU time of the process `pid` in milliseconds, or NaN on a system without /proc. */
export function readCpuMs(pid) {
  if (process.platform !== 'linux') return Number.NaN;
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}
