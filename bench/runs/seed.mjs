import { DAY_MS } from '../../dist/common/time.js';
import { buildStorageKey } from '../../dist/model/address.js';
import { createRunEvent } from '../../dist/model/run-record.js';
import { createSortableId } from '../../dist/platform/ids.js';
import { buildRunEntryKey, buildRunRow } from '../../dist/storage/repositories/run-repository.js';
import { createCypherRunner } from '../harness/index.mjs';

const BATCH_SIZE = 5_000;
const CREATE = `
  CALL () { UNWIND $runs AS row CREATE (run:Run) SET run = row }
  CALL () { UNWIND $entries AS row CREATE (entry:RunEntry) SET entry = row }`;

/**
 * Writes successful runs directly to the database of `env`, which is faster than using the API.
 * Each is `{ agentId, agentPath, message, toolSequence, user?, events? }`, and has no turn.
 */
export async function seedRuns(env, tenant, runs) {
  const runCypher = createCypherRunner(env);
  for (let offset = 0; offset < runs.length; offset += BATCH_SIZE) {
    const rows = runs.slice(offset, offset + BATCH_SIZE).map((run) => buildRows(tenant, run));
    await runCypher(CREATE, {
      runs: rows.map(({ run }) => run),
      entries: rows.flatMap(({ entries }) => entries),
    });
  }
}

function buildRows(tenant, { agentId, agentPath, user, message, toolSequence, events = [] }) {
  const id = createSortableId();
  const startedAt = new Date().toISOString();
  const record = {
    id,
    tokenHash: '',
    claim: { kind: 'run', agentId },
    agentId,
    agentPath,
    user,
    discovery: 'MARKDOWN',
    startedAt,
    expiresAt: new Date(Date.now() + DAY_MS).toISOString(),
  };
  return {
    run: {
      ...buildRunRow(tenant, record),
      pulled: [],
      loaded: [],
      uploads: [],
      message: JSON.stringify(message),
      outcome: 'SUCCESS',
      ending: JSON.stringify({ finishedAt: startedAt, toolSequence }),
    },
    entries: events.map(createRunEvent).map((event) => ({
      key: buildRunEntryKey(buildStorageKey(tenant, id), 'event', event.id),
      record: JSON.stringify(event),
    })),
  };
}
