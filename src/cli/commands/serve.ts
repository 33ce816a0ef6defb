import { type Command, InvalidArgumentError } from 'commander';
import type { ServeOptions } from '../serve/run-server.ts';
import { parseCount } from './command-helpers.ts';

export function registerServeCommand(program: Command): void {
  program
    .command('serve')
    .description('start the server, and a managed Neo4j unless NEO4J_URI is set')
    .option('--port <number>', 'the port to listen on', parsePort, 4000)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option(
      '--data <dir>',
      'the directory for the admin token and the managed database',
      '.skillgraph',
    )
    .option('--demo', 'install example skills, agents and roles')
    .action(async (options: ServeOptions) => {
      // By default the heap may grow to four times what is in use before it is collected.
      (await import('node:v8')).setFlagsFromString('--heap-growing-percent=50');
      await (await import('../serve/run-server.ts')).runServer(options);
    });
}

function parsePort(text: string): number {
  const port = parseCount(text);
  if (port > 65_535) throw new InvalidArgumentError('Expected a port number of at most 65535.');
  return port;
}
