// Opens a store as each storage format wrote it. record-format.mjs writes the files in formats/.
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import * as bench from '../../bench/harness/index.mjs';
import { startServer } from '../support/server.ts';
import { ADMIN_TOKEN, createTestClient } from '../support/test-client.ts';
import { loadDump } from './dump.mjs';

const FORMATS_DIRECTORY = new URL('formats/', import.meta.url);
const MIGRATIONS_DIRECTORY = new URL('../../cypher/migrations/', import.meta.url);
const migrations = readdirSync(MIGRATIONS_DIRECTORY);
const currentFormatFile = `${migrations.length}.jsonl`;

const readTextFile = (file: string, directory: URL) =>
  readFileSync(new URL(file, directory), 'utf8');
const readDumpLines = (file: string) =>
  readTextFile(file, FORMATS_DIRECTORY)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('the current format is recorded, with a record of every indexed kind', () => {
  const recordedLabels = readDumpLines(currentFormatFile).flatMap((line) => line.labels ?? []);
  const indexedLabels = migrations.flatMap(
    (file) => readTextFile(file, MIGRATIONS_DIRECTORY).match(/(?<=FOR \(\w+:)\w+/g) ?? [],
  );
  expect(indexedLabels).toContain('Node');
  expect(indexedLabels.filter((label) => !recordedLabels.includes(label))).toEqual([]);
});

describe.for(readdirSync(FORMATS_DIRECTORY))('a store of format %s', (file) => {
  const [{ writtenAt, callers, feed }, ...lines] = readDumpLines(file);
  const fixture = {};
  const createClient = (name: string) =>
    createTestClient({
      ...fixture.server,
      tenant: 'default',
      token: ADMIN_TOKEN,
      ...callers[name],
    });

  beforeAll(async () => {
    // A separate database, because migrations apply to a whole database.
    const { env } = await bench.startDatabase();
    fixture.driver = bench.createDriver(env);
    await loadDump(fixture.driver, lines);
    // With the real clock, the recorded runs and feed would have expired.
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(writtenAt), shouldAdvanceTime: true });
    const [uri, username, password] = [env.NEO4J_URI, env.NEO4J_USERNAME, env.NEO4J_PASSWORD];
    fixture.server = await startServer({ database: { uri, username, password } });
    bench.registerCleanup(fixture.server.stop);
  });
  afterAll(async () => {
    vi.useRealTimers();
    await bench.runCleanups();
  });

  test('returns the recorded responses', async () => {
    const recordedQueries = lines.filter((line) => line.query);
    expect(recordedQueries).not.toEqual([]);
    for (const { caller, query, answer: expectedResponse } of recordedQueries) {
      expect.soft(await createClient(caller).executeQuery(query), query).toEqual(expectedResponse);
    }
  });

  test('accepts and rejects the recorded credentials', async () => {
    expect(await createClient('agent').loadSkill('ship')).toMatchObject({
      version: 1,
      body: expect.stringMatching('One.'),
    });
    expect(await createClient('run').loadSkill('extra')).toMatchObject({ success: true });
    await expect(createClient('revoked').loadSkill('ship')).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
    });
    const index = await fetch(`${fixture.server.url}${feed}/.well-known/agent-skills/index.json`);
    expect(await index.text()).toContain('"refund"');
  });

  test('accepts writes to the recorded data', async () => {
    const admin = createClient('admin');
    const { proposals } = await admin.executeQuery(
      '{ proposals(status: PENDING) { nodes { id } } }',
    );
    const response = await admin.executeQuery(`mutation {
      approveProposal(id: "${proposals.nodes[0].id}") { status }
      updateNode(path: "/library/ship", baseVersion: 2, input: { body: "Three." }) { version }
      undeleteNode(path: "/library/old") { count }
    }`);
    expect(response).toEqual({
      approveProposal: { status: 'APPROVED' },
      updateNode: { version: 3 },
      undeleteNode: { count: 1 },
    });
    await admin.createSkill('/library/absent');
    for (const name of ['return', 'absent']) {
      expect(await createClient('agent').loadSkill(name)).toMatchObject({ success: true });
    }
    const { finishRun } = await createClient('run').executeQuery(
      'mutation { finishRun { status } }',
    );
    expect(finishRun.status).toBe('SUCCESS');
  });

  // Query plans depend on the stored data, so they are checked on this fixed store.
  test('has an index for every statement, so that none scans a label', async () => {
    const unindexedQuery = 'MATCH (run:Run {message: $message}) RETURN run';
    expect(await bench.findScanOperators(fixture.driver, unindexedQuery)).toEqual([
      'NodeByLabelScan',
    ]);
    const { count, scans } = await bench.planEveryStatement(fixture.driver);
    expect(count).toBeGreaterThan(50);
    // Listing all tenants is necessarily a scan.
    expect(scans).toEqual({ 'tenants/list-tenants.cypher': ['NodeIndexScan'] });
  });
});
