import { join } from 'node:path';
import { findDatabasePid, stopDatabase } from '../../dist/managed-neo4j/database-process.js';
import * as bench from '../harness/index.mjs';
import { AcknowledgedWriteLog } from './acknowledged-write-log.mjs';

/** The period of the promotion job, which by default runs nightly. */
export const JOB_PERIOD_SECONDS = 3;

const SERVER_ENV = {
  // Faults are injected only into a database that this module started.
  NEO4J_URI: '',
  NEO4J_DATABASE: '',
  SKILLGRAPH_LOG_LEVEL: 'info',
  SKILLGRAPH_PROMOTION_SCHEDULE: `*/${JOB_PERIOD_SECONDS} * * * * *`,
};

/** A server on a managed database, with a log of its acknowledged writes. */
export class TestDeployment {
  static async start({ importSize, dataDirectory = bench.createTemporaryDirectory() }) {
    const deployment = new TestDeployment();
    deployment.dataDirectory = dataDirectory;
    deployment.databaseDirectory = join(dataDirectory, 'neo4j');
    // A failed scenario may have killed the server that would stop the database.
    bench.registerCleanup(() => stopDatabase(deployment.databaseDirectory));
    deployment.server = await bench.startServer({ dataDirectory, env: SERVER_ENV });
    deployment.writeLog = await AcknowledgedWriteLog.create(deployment.server, importSize);
    return deployment;
  }

  /** The process id of the database, or `undefined` if it is not running. */
  get databasePid() {
    return findDatabasePid(this.databaseDirectory);
  }

  /** Starts the stopped server again, on the same port and data directory. */
  async restartServer() {
    const { dataDirectory, port } = this.server;
    this.server = await bench.startServer({ dataDirectory, port, env: SERVER_ENV });
    this.writeLog.servers = [this.server];
  }

  /** Starts another server on the same database. */
  addServer() {
    const env = { ...SERVER_ENV, ...bench.readDatabaseEnv(this.dataDirectory) };
    return bench.startServer({ env });
  }

  waitForReadyStatus(expectedStatus) {
    return bench.waitUntil(
      `status ${expectedStatus} from /readyz`,
      async () => (await bench.fetchStatus(`${this.server.url}/readyz`)) === expectedStatus,
      { intervalMs: 100 },
    );
  }
}
