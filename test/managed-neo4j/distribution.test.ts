import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { ensureDistribution, NEO4J_VERSION } from '../../src/managed-neo4j/distribution.ts';
import { createNonAsciiDirectory } from './temporary-directory.ts';

type RequestHandler = (response: ServerResponse, tarball: Buffer) => void;

/** Creates a source without Maven, whose local server has a tarball with the layout of Neo4j's. */
async function createMockSource(
  handleRequest: RequestHandler = (response, tarball) => response.end(tarball),
) {
  const cwd = createNonAsciiDirectory();
  for (const file of ['lib/kernel.jar', 'bin/neo4j']) {
    mkdirSync(join(cwd, 'neo4j-community', file, '..'), { recursive: true });
    writeFileSync(join(cwd, 'neo4j-community', file), file);
  }
  const tarball = await buffer(create({ cwd, gzip: true }, ['neo4j-community']));
  const server = createServer((_, response) => {
    source.downloadCount++;
    handleRequest(response, tarball);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const source = {
    downloadCount: 0,
    cacheDirectory: createNonAsciiDirectory(),
    mavenCommand: join(cwd, 'mvn'),
    tarballUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/neo4j.tar.gz`,
    tarballSha256: createHash('sha256').update(tarball).digest('hex'),
  };
  return source;
}

const ignoreProgress = () => {};

test('without Maven, the jars come from the tarball, once', async () => {
  const source = await createMockSource();
  const progressMessages: string[] = [];
  const jarDirectory = await ensureDistribution(
    (line) => progressMessages.push(line),
    undefined,
    source,
  );
  expect(await ensureDistribution((line) => progressMessages.push(line), undefined, source)).toBe(
    jarDirectory,
  );

  expect(readdirSync(jarDirectory)).toEqual(['kernel.jar']);
  expect(readFileSync(join(jarDirectory, 'kernel.jar'), 'utf8')).toBe('lib/kernel.jar');
  expect(source.downloadCount).toBe(1);
  expect(progressMessages).toEqual([expect.stringContaining('Fetching Neo4j')]);
});

test('Maven is tried first, and the tarball is the fallback when Maven fails partway', async () => {
  const script = '#!/bin/sh\nmkdir lib\ngrep -q org.neo4j pom.xml && touch lib/maven.jar\n';
  const [workingSource, failingSource] = [await createMockSource(), await createMockSource()];
  writeFileSync(workingSource.mavenCommand, script, { mode: 0o755 });
  writeFileSync(failingSource.mavenCommand, `${script}exit 1\n`, { mode: 0o755 });

  expect(readdirSync(await ensureDistribution(ignoreProgress, undefined, workingSource))).toEqual([
    'maven.jar',
  ]);
  expect(readdirSync(await ensureDistribution(ignoreProgress, undefined, failingSource))).toEqual([
    'kernel.jar',
  ]);
  expect([workingSource.downloadCount, failingSource.downloadCount]).toEqual([0, 1]);
});

test.each<[string, RequestHandler, RegExp]>([
  ['different content', (response) => response.end('other'), /has the SHA-256 \w{64}, not \w{64}/],
  ['an HTTP error', (response) => response.writeHead(404).end(), /returned HTTP 404/],
  [
    'a broken connection',
    (response, tarball) => response.write(tarball.subarray(0, 20), () => response.destroy()),
    /could not be fetched/,
  ],
])(
  '%s instead of the tarball is rejected and leaves no files',
  async (_, handleRequest, message) => {
    const source = await createMockSource(handleRequest);
    await expect(ensureDistribution(ignoreProgress, undefined, source)).rejects.toThrow(message);
    expect(readdirSync(source.cacheDirectory)).toEqual([]);
  },
);

test('concurrent fetches all succeed, and remove a stale staging directory', async () => {
  const source = await createMockSource();
  const staleDirectory = join(source.cacheDirectory, 'fetching-neo4j-killed');
  mkdirSync(staleDirectory);
  utimesSync(staleDirectory, 0, 0);

  await Promise.all([1, 2, 3].map(() => ensureDistribution(ignoreProgress, undefined, source)));
  expect(readdirSync(source.cacheDirectory)).toEqual([`neo4j-${NEO4J_VERSION}`]);
});

test('the compose file names the release that is fetched', () => {
  expect(readFileSync('docker-compose.yml', 'utf8')).toContain(`neo4j:${NEO4J_VERSION}-community`);
});
