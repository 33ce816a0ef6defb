import type { ConnectionOptions } from './connection.ts';

/** Reads the connection settings from the environment, if the runtime has `process`. */
export function readConnectionSettings(): Partial<ConnectionOptions> {
  const environment = typeof process === 'undefined' ? {} : process.env;
  return {
    url: environment.SKILLGRAPH_URL,
    token: environment.SKILLGRAPH_TOKEN,
    tenant: environment.SKILLGRAPH_TENANT,
  };
}
