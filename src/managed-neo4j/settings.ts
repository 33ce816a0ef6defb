import { availableParallelism, totalmem } from 'node:os';

/** Values for neo4j.conf, by setting name. */
export type Neo4jSettings = Record<string, string | number | boolean>;

/** Returns `share` of the machine's or container's memory, clamped to `minMb` and `maxMb`. */
function computeMemoryShareMb(share: number, minMb: number, maxMb: number): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.round(Math.min(maxMb, Math.max(minMb, (bytes * share) / 2 ** 20)));
}

/** Returns the content of neo4j.conf. */
export function renderNeo4jConfig(port: number, overrides?: Neo4jSettings): string {
  const settings = {
    'server.bolt.enabled': true,
    'server.bolt.listen_address': `127.0.0.1:${port}`,
    'server.http.enabled': false,
    'dbms.security.auth_enabled': true,
    // The password cannot be guessed, and a lockout would let any local user block the server.
    'dbms.security.auth_max_failed_attempts': 0,
    'dbms.usage_report.enabled': false,
    'client.allow_telemetry': false,
    // This is a maximum: pages are allocated as they are first used.
    'server.memory.pagecache.size': `${computeMemoryShareMb(1 / 8, 128, 2048)}m`,
    'db.tx_log.preallocate': false,
    'db.tx_log.rotation.size': '64m',
    'db.tx_log.rotation.retention_policy': '2 files',
    // Bounds the length of the transaction log that recovery has to replay.
    'db.checkpoint.interval.time': '1m',
    // Otherwise a statement is planned again for each size class of each list or string parameter.
    'internal.cypher.use_parameter_size': false,
    // After a failed start, the process exits in half a second instead of ten.
    'internal.dbms.bolt.netty_server_shutdown_quiet_period': 0,
    ...overrides,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  return `# Written by Skillgraph at every start.\n${lines.join('')}`;
}

export function buildJvmOptions(): string[] {
  return [
    // A later Java release or another JVM may lack one of these tuning options.
    '-XX:+IgnoreUnrecognizedVMOptions',
    '-Xms128m',
    `-Xmx${computeMemoryShareMb(1 / 4, 512, 3072)}m`,
    // No concurrent collector threads compete with the server, and the heap stays small.
    '-XX:+UseSerialGC',
    // The supervisor restarts a process that exits, but not one that stalls without memory.
    '-XX:+ExitOnOutOfMemoryError',
    '-XX:-UsePerfData',
    // Loading Neo4j's classes would otherwise trigger several full collections.
    '-XX:MetaspaceSize=256m',
    // On two cores the optimising compiler takes more time from a start or an import than it saves.
    `-XX:TieredStopAtLevel=${availableParallelism() > 2 ? 4 : 1}`,
    // About four times the defaults: the optimising compiler then skips code that is hot only at
    // start-up, which saves about a quarter of a start's processor time.
    '-XX:Tier4InvocationThreshold=20000',
    '-XX:Tier4MinInvocationThreshold=3000',
    '-XX:Tier4CompileThreshold=60000',
    '-XX:Tier4BackEdgeThreshold=160000',
    '--add-opens=java.base/java.nio=ALL-UNNAMED',
    '--add-opens=java.base/java.io=ALL-UNNAMED',
    '--add-opens=java.base/sun.nio.ch=ALL-UNNAMED',
  ];
}

/** Under the plain C locale, Java on Linux cannot open a path with a non-ASCII character. */
export function createJavaEnvironment(): NodeJS.ProcessEnv {
  return process.platform === 'linux' ? { ...process.env, LC_ALL: 'C.UTF-8' } : process.env;
}
