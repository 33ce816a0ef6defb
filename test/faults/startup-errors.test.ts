import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { createNonAsciiDirectory } from '../managed-neo4j/temporary-directory.ts';
import { runCli } from '../support/server.ts';

/** Runs `serve`, asserts that it fails with one line and creates no database, and returns the line. */
async function captureStartupError(env: object, port = 0) {
  const dataDirectory = createNonAsciiDirectory();
  const args = ['serve', '--port', String(port), '--data', dataDirectory];
  const { code, stdout, stderr } = await runCli(args, { env });
  expect(stderr).toMatch(/^error: .+\n$/);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(existsSync(join(dataDirectory, 'neo4j'))).toBe(false);
  return stderr;
}

/** Starts a TCP server that accepts connections and never responds, and returns its port. */
async function startUnresponsiveServer() {
  const server = createServer((socket) => socket.resume().on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test('reports that Java is missing', async () => {
  const message = await captureStartupError({
    NEO4J_URI: '',
    JAVA_HOME: '',
    PATH: createNonAsciiDirectory(),
  });
  expect(message).toMatch(/no Java was found; install a Java runtime.*docker compose up/);
});

test('reports a port that is in use', async () => {
  const port = await startUnresponsiveServer();
  expect(await captureStartupError({ NEO4J_URI: '' }, port)).toMatch(
    `port ${port} is in use; stop what`,
  );
});

test('reports a database that is not listening', async () => {
  const NEO4J_URI = `bolt://127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  expect(await captureStartupError({ NEO4J_URI })).toMatch(
    `cannot reach Neo4j at ${NEO4J_URI}; start it`,
  );
});

test('reports a database that never responds', async () => {
  const NEO4J_URI = `bolt://127.0.0.1:${await startUnresponsiveServer()}`;
  expect(await captureStartupError({ NEO4J_URI })).toMatch(
    `cannot reach Neo4j at ${NEO4J_URI}; start it`,
  );
});

test('reports an invalid NEO4J_URI', async () => {
  expect(await captureStartupError({ NEO4J_URI: 'ftp://127.0.0.1' })).toMatch('correct NEO4J_URI');
});

test('reports an incorrect password without quoting it', async () => {
  // Uses another username, so that the failed attempts cannot lock out the user of the other tests.
  const message = await captureStartupError({
    NEO4J_USERNAME: 'nobody',
    NEO4J_PASSWORD: 'not-the-one',
  });
  expect(message).toMatch('rejected the password of "nobody"; check NEO4J_USERNAME');
  expect(message).not.toMatch('not-the-one');
});

test('reports a NEO4J_DATABASE that does not exist', async () => {
  expect(await captureStartupError({ NEO4J_DATABASE: 'absent' })).toMatch(
    'has no database "absent"',
  );
});
