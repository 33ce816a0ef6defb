import { execFile } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createTemporaryDirectory } from './cleanup.mjs';
import { readCpuMs } from './process.mjs';

const SCRIPT_PATH = join(import.meta.dirname, 'load.lua');
const WARMUP_ROUND_SECONDS = 2;

/** Sends one `{ url, method, headers, body }` and returns the body. Throws unless the status is 200. */
export async function sendRequest({ url, ...init }) {
  const response = await fetch(url, init);
  const body = await response.text();
  if (response.status !== 200) throw new Error(`${url} returned ${response.status}: ${body}`);
  return body;
}

/**
 * Sends `requests` round-robin through wrk. Returns `{ rate, median, p99, count, cpuMicros }`, with
 * latencies in milliseconds and the CPU time of `pid` per request. Throws on a socket error, and on
 * a response that is not a 200 or lacks `expectedText`.
 */
export async function runLoad({ requests, expectedText, connections = 32, seconds = 5, pid }) {
  if (!expectedText) throw new Error('expectedText is required to validate the responses');
  const [{ url }] = requests;
  const requestsPath = join(createTemporaryDirectory(), 'requests');
  await writeFile(requestsPath, requests.map(serializeRequest).join(''));
  const options = ['-t1', `-c${connections}`, `-d${seconds}s`, '--timeout', '30s'];
  const args = [...options, '-s', SCRIPT_PATH, url, '--', requestsPath, expectedText];
  const initialCpuMs = pid && readCpuMs(pid);
  const { stdout, stderr } = await promisify(execFile)('wrk', args).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('wrk is not on PATH; install it') : error;
  });
  await rm(requestsPath);

  const { count, durationMicros, median, p99, invalidCount, errorCount } = JSON.parse(
    stdout.trim().split('\n').at(-1),
  );
  if (invalidCount > 0 || errorCount > 0 || count === 0) {
    throw new Error(
      `${url}: ${invalidCount} invalid responses and ${errorCount} socket errors in ${count} requests. ${stderr}`,
    );
  }
  return {
    rate: (count / durationMicros) * 1e6,
    median: median / 1000,
    p99: p99 / 1000,
    count,
    cpuMicros: pid && ((readCpuMs(pid) - initialCpuMs) * 1000) / count,
  };
}

/** Runs the load for `minSeconds`, then until its rate changes by under 5% or `maxSeconds` elapse. */
export async function warmUp(target, { minSeconds = 4, maxSeconds = minSeconds + 6 } = {}) {
  // The first response of a cold server can take longer than a round.
  await sendRequest(target.requests[0]);
  let previousRate = 0;
  for (let elapsedSeconds = WARMUP_ROUND_SECONDS; ; elapsedSeconds += WARMUP_ROUND_SECONDS) {
    const { rate } = await runLoad({ ...target, seconds: WARMUP_ROUND_SECONDS });
    const isStable = Math.abs(rate - previousRate) < 0.05 * rate;
    if (elapsedSeconds >= maxSeconds || (elapsedSeconds >= minSeconds && isStable)) return;
    previousRate = rate;
  }
}

function serializeRequest({ url, method = 'GET', headers, body = '' }) {
  const { host, pathname, search } = new URL(url);
  const fields = { host, ...headers, ...(body && { 'content-length': Buffer.byteLength(body) }) };
  const headerLines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  const message = `${method} ${pathname}${search} HTTP/1.1\r\n${headerLines.join('')}\r\n${body}`;
  return `${Buffer.byteLength(message)}\n${message}`;
}
