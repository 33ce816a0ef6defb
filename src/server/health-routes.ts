import { coalesceCalls } from '../common/batcher.ts';
import { PING_DATABASE, withTimeout } from '../storage/database.ts';
import type { Application } from './application.ts';
import { type Route, sendJson } from './route.ts';

const PING_TIMEOUT_MS = 1_000;

/** The probes need no credential, so concurrent requests share one database ping. */
export function createHealthRoutes({ database }: Application): Route[] {
  const pingDatabase = coalesceCalls(
    async () => void (await withTimeout(PING_TIMEOUT_MS, database.runStatement(PING_DATABASE))),
  );
  const methods = ['GET', 'HEAD'];
  return [
    {
      name: 'healthz',
      path: '/healthz',
      methods,
      handle: (_, response) => sendJson(response, 200, { status: 'alive' }),
    },
    {
      name: 'readyz',
      path: '/readyz',
      methods,
      async handle(_, response) {
        await pingDatabase();
        sendJson(response, 200, { status: 'ready' });
      },
    },
  ];
}
