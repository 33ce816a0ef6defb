import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { ApplicationError } from '../../common/errors.ts';
import { findRecordedPid, writeProcessRecord } from '../../managed-neo4j/process-record.ts';

const REGISTRY_DIRECTORY = join(envPaths('skillgraph').data, 'servers');

/** A server that this user runs on this machine. */
export interface LocalServer {
  url: string;
  token: string;
  /** The server's working directory. */
  cwd: string;
}

/** Registers this process's server for the user's commands. Disposal unregisters it. */
export function registerLocalServer(server: LocalServer): Disposable {
  mkdirSync(REGISTRY_DIRECTORY, { recursive: true, mode: 0o700 });
  for (const pid of listRegisteredProcessIds()) {
    if (!isServerRunning(pid)) unregisterLocalServer(pid);
  }
  const pid = String(process.pid);
  writeProcessRecord(join(REGISTRY_DIRECTORY, `${pid}.process`), process.pid);
  writeFileSync(join(REGISTRY_DIRECTORY, `${pid}.server`), JSON.stringify(server), { mode: 0o600 });
  return { [Symbol.dispose]: () => unregisterLocalServer(pid) };
}

/** Returns the only running server or, among several, the one started in the working directory. */
export function requireLocalServer(): LocalServer {
  const runningServers = listRegisteredProcessIds()
    .filter(isServerRunning)
    .map(
      (pid): LocalServer =>
        JSON.parse(readFileSync(join(REGISTRY_DIRECTORY, `${pid}.server`), 'utf8')),
    );
  const candidates =
    runningServers.length > 1
      ? runningServers.filter(({ cwd }) => cwd === process.cwd())
      : runningServers;
  if (candidates[0] && candidates.length === 1) return candidates[0];
  const hint = 'set SKILLGRAPH_URL and SKILLGRAPH_TOKEN';
  throw new ApplicationError(
    'UNAVAILABLE',
    runningServers.length === 0
      ? `no Skillgraph server is running here; start one with "skillgraph serve", or ${hint}`
      : `several servers are running (${runningServers.map(({ url }) => url).join(', ')}); ${hint}`,
  );
}

function listRegisteredProcessIds(): string[] {
  const files = existsSync(REGISTRY_DIRECTORY) ? readdirSync(REGISTRY_DIRECTORY) : [];
  return files.flatMap((file) => /^(\d+)\.server$/.exec(file)?.[1] ?? []);
}

/** Another program may have reused a killed server's port, and must not receive the token. */
function isServerRunning(pid: string): boolean {
  return findRecordedPid(join(REGISTRY_DIRECTORY, `${pid}.process`)) !== undefined;
}

function unregisterLocalServer(pid: string): void {
  for (const extension of ['server', 'process']) {
    rmSync(join(REGISTRY_DIRECTORY, `${pid}.${extension}`), { force: true });
  }
}
