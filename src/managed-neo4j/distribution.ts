import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, mkdtempDisposable, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';

/** The release of Neo4j Community that is downloaded. The Docker files must name the same one. */
export const NEO4J_VERSION = '5.26.30';

/** The download sources of the distribution, and the directory in which it is cached. */
export interface DistributionSource {
  cacheDirectory: string;
  mavenCommand: string;
  tarballUrl: string;
  tarballSha256: string;
}

const OFFICIAL_DISTRIBUTION: DistributionSource = {
  cacheDirectory: envPaths('skillgraph').cache,
  mavenCommand: 'mvn',
  tarballUrl: `https://dist.neo4j.org/neo4j-community-${NEO4J_VERSION}-unix.tar.gz`,
  tarballSha256: 'f22934e3f7c1ddae743d91243f38aa492f007471c6a2bdbdc882fe2b3e1e4bdd',
};

const STAGING_PREFIX = 'fetching-neo4j-';
const FETCH_TIMEOUT_MS = 30 * 60_000;

const MAVEN_POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>skillgraph</groupId>
  <artifactId>managed-neo4j</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>${NEO4J_VERSION}</version>
    </dependency>
  </dependencies>
</project>
`;

/**
 * Returns the directory of Neo4j's jars, and downloads them on first use. The directory is created
 * by an atomic rename, so it is complete even after a killed or concurrent download.
 */
export async function ensureDistribution(
  onProgress: (message: string) => void,
  signal?: AbortSignal,
  source: DistributionSource = OFFICIAL_DISTRIBUTION,
): Promise<string> {
  const jarDirectory = join(source.cacheDirectory, `neo4j-${NEO4J_VERSION}`);
  if (existsSync(jarDirectory)) return jarDirectory;

  onProgress(`Fetching Neo4j ${NEO4J_VERSION} (about 130 MB, once) into ${source.cacheDirectory}`);
  await mkdir(source.cacheDirectory, { recursive: true });
  await removeStaleStagingDirectories(source.cacheDirectory);
  const timeoutSignal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
  const fetchSignal = signal ? AbortSignal.any([signal, timeoutSignal]) : timeoutSignal;
  const failures: string[] = [];
  for (const fetchJars of [fetchWithMaven, fetchTarball]) {
    await using staging = await mkdtempDisposable(join(source.cacheDirectory, STAGING_PREFIX));
    try {
      await fetchJars(staging.path, source, fetchSignal);
      await rename(join(staging.path, 'lib'), jarDirectory);
    } catch (error) {
      failures.push(getErrorMessage(error));
    }
    signal?.throwIfAborted();
    if (existsSync(jarDirectory)) return jarDirectory;
  }
  throw new ApplicationError(
    'UNAVAILABLE',
    `Neo4j ${NEO4J_VERSION} could not be fetched (${failures.join('; ')}); check the network ` +
      'and start again, or set NEO4J_URI to an existing database',
  );
}

async function fetchWithMaven(
  stagingDirectory: string,
  { mavenCommand }: DistributionSource,
  signal: AbortSignal,
): Promise<void> {
  await writeFile(join(stagingDirectory, 'pom.xml'), MAVEN_POM);
  const mavenArguments = [
    'dependency:copy-dependencies',
    '-DincludeScope=runtime',
    '-DoutputDirectory=lib',
  ];
  await promisify(execFile)(mavenCommand, ['-B', '-q', ...mavenArguments], {
    cwd: stagingDirectory,
    signal,
    // On Windows, mvn is a batch file.
    shell: process.platform === 'win32',
  }).catch((error: NodeJS.ErrnoException & { stdout?: string }) => {
    if (error.code === 'ENOENT') throw new Error('Maven is not installed');
    throw new Error(`Maven: ${error.stdout?.match(/ERROR\S* (.+)/)?.[1] ?? error.message.trim()}`);
  });
}

async function fetchTarball(
  stagingDirectory: string,
  { tarballUrl, tarballSha256 }: DistributionSource,
  signal: AbortSignal,
): Promise<void> {
  const response = await fetch(tarballUrl, { signal }).catch((error: Error) => {
    throw new Error(`${tarballUrl}: ${getErrorMessage(error.cause ?? error)}`);
  });
  if (!response.ok || !response.body)
    throw new Error(`${tarballUrl} returned HTTP ${response.status}`);
  const file = join(stagingDirectory, 'neo4j.tar.gz');
  await writeFile(file, response.body);

  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  const digest = hash.digest('hex');
  if (digest !== tarballSha256) {
    throw new Error(`${tarballUrl} has the SHA-256 ${digest}, not ${tarballSha256}`);
  }
  const { extract } = await import('tar');
  await extract({
    file,
    cwd: stagingDirectory,
    strip: 1,
    filter: (path) => path.split('/')[1] === 'lib',
  });
}

/** A staging directory older than `FETCH_TIMEOUT_MS` belongs to a fetch that was killed. */
async function removeStaleStagingDirectories(cacheDirectory: string): Promise<void> {
  for (const name of await readdir(cacheDirectory)) {
    if (!name.startsWith(STAGING_PREFIX)) continue;
    const path = join(cacheDirectory, name);
    const stats = await stat(path).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > FETCH_TIMEOUT_MS) {
      await rm(path, { recursive: true, force: true });
    }
  }
}
