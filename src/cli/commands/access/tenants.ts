import type { Command } from 'commander';
import { queryServer } from '../../connect.ts';
import { formatTable, type JsonOption, printResult } from '../../output.ts';
import { addJsonCommand, parseCount } from '../command-helpers.ts';

export function registerTenantCommands(program: Command): void {
  const tenantCommand = program.command('tenant').description('manage tenants');
  addJsonCommand(tenantCommand, 'create <name>', 'create a tenant').action(runCreateTenantCommand);
  addJsonCommand(tenantCommand, 'list', 'list tenants').action(printTenantList);
  addJsonCommand(tenantCommand, 'limit', "set the tenant's max_active_skills")
    .argument('<skills>', 'a number, or "none"', (text) =>
      text === 'none' ? text : parseCount(text),
    )
    .action(setSkillLimit);
}

async function runCreateTenantCommand(name: string, options: JsonOption): Promise<void> {
  const { createTenant } = await queryServer(
    /* GraphQL */ `mutation ($name: String!) { createTenant(name: $name) { name createdAt } }`,
    { name },
  );
  const message = `Created ${name}. Use it with "skillgraph --tenant ${name}".`;
  printResult(options, createTenant, () => message);
}

async function printTenantList(options: JsonOption): Promise<void> {
  const { tenants } = await queryServer(
    /* GraphQL */ `{ tenants { name createdAt maxActiveSkills } }`,
  );
  const rows = tenants.map((row) => [row.name, row.createdAt, `${row.maxActiveSkills ?? 'none'}`]);
  printResult(options, tenants, () => formatTable([['NAME', 'CREATED', 'SKILL LIMIT'], ...rows]));
}

async function setSkillLimit(limit: number | 'none', options: JsonOption): Promise<void> {
  const { setMaxActiveSkills: tenant } = await queryServer(
    /* GraphQL */ `mutation ($limit: Int) { setMaxActiveSkills(limit: $limit) { name maxActiveSkills } }`,
    { limit: limit === 'none' ? null : limit },
  );
  printResult(options, tenant, ({ name }) => `max_active_skills of ${name} is ${limit}`);
}
