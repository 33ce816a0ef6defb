#!/usr/bin/env node

import { createRequire } from 'node:module';
import { Command } from 'commander';
import { SkillgraphError } from '../client/connection.ts';
import { ApplicationError } from '../common/errors.ts';
import { registerAuditCommands } from './commands/access/audit.ts';
import { registerCredentialCommands } from './commands/access/credentials.ts';
import { registerIdentityCommands } from './commands/access/identities.ts';
import { registerTenantCommands } from './commands/access/tenants.ts';
import { registerTokenCommands } from './commands/access/tokens.ts';
import { registerDeliveryCommands } from './commands/delivery.ts';
import { registerGrantCommands } from './commands/grants.ts';
import { registerLibraryCommands } from './commands/library.ts';
import { registerPackageCommands } from './commands/packages.ts';
import { registerProposalCommands } from './commands/proposals.ts';
import { registerRunCommands } from './commands/runs.ts';
import { registerSearchCommands } from './commands/search.ts';
import { registerServeCommand } from './commands/serve.ts';
import { selectTenant } from './connect.ts';
import { sanitizeTerminalText } from './output.ts';

const program = new Command('skillgraph')
  .description('The repository from which AI agents get their skills')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .enablePositionalOptions()
  .option('--tenant <name>', 'the tenant that the admin token acts in (or SKILLGRAPH_TENANT)')
  .on('option:tenant', selectTenant)
  .showHelpAfterError('(add --help for usage)');

// `commandsGroup` sets the help heading of all commands that are added after it.
registerServeCommand(program.commandsGroup('Server:'));
registerLibraryCommands(program.commandsGroup('Library:'));
registerGrantCommands(program.commandsGroup('Agents:'));
registerSearchCommands(program.commandsGroup('Search:'));
registerPackageCommands(program.commandsGroup('Files and versions:'));
registerTokenCommands(program.commandsGroup('Access:'));
registerCredentialCommands(program);
registerIdentityCommands(program);
registerTenantCommands(program);
registerAuditCommands(program);
registerRunCommands(program.commandsGroup('Runs:'));
registerProposalCommands(program.commandsGroup('Proposals:'));
registerDeliveryCommands(program.commandsGroup('Clients:'));

// EPIPE is expected when the reader, such as `head`, closes standard output early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  const isSystemError = error instanceof Error && 'syscall' in error;
  const isUserError = error instanceof ApplicationError || error instanceof SkillgraphError;
  if (!isUserError && !isSystemError) throw error;
  console.error(`error: ${sanitizeTerminalText(error.message)}`);
  process.exitCode = 1;
}
