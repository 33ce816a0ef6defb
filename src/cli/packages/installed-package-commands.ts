import { createInterface } from 'node:readline/promises';
import type { OperationData } from '../../client/connection.ts';
import { ApplicationError } from '../../common/errors.ts';
import { connectToServer, queryServer } from '../connect.ts';
import { formatCount, formatTable, type JsonOption, printResult } from '../output.ts';

const UNINSTALL_PACKAGE_MUTATION = /* GraphQL */ `
  mutation ($name: String!, $dryRun: Boolean!) {
    uninstallPackage(name: $name, dryRun: $dryRun) {
      name version removed losses { holder step skills tools }
    }
  }`;

export async function printPackageList(options: JsonOption): Promise<void> {
  const { packages } = await queryServer(/* GraphQL */ `query {
    packages { name version title description origin nodeCount dependencies { name version } }
  }`);
  printResult(options, packages, () =>
    formatTable(
      packages.map(({ name, version, nodeCount, origin, description }) => [
        name,
        version,
        formatCount(nodeCount, 'node'),
        `${origin === 'PLATFORM' ? '(built in) ' : ''}${description}`,
      ]),
    ),
  );
}

export async function runUninstallCommand(
  name: string,
  options: JsonOption & { yes?: boolean; dryRun?: boolean },
): Promise<void> {
  const connection = await connectToServer();
  const uninstallPackage = async (dryRun: boolean): Promise<UninstallReport> =>
    (await connection.executeQuery(UNINSTALL_PACKAGE_MUTATION, { name, dryRun })).uninstallPackage;
  if (options.dryRun || !options.yes) {
    const plan = await uninstallPackage(true);
    printResult(options, plan, () => formatUninstallReport(plan, 'Would remove', 'would lose'));
    if (options.dryRun) return;
    if (!(await promptForConfirmation(`Uninstall ${name} and archive its nodes? [y/N] `))) {
      throw new ApplicationError('BAD_INPUT', `${name} was not removed; confirm with --yes`);
    }
  }
  const report = await uninstallPackage(false);
  printResult(options, report, () => formatUninstallReport(report, 'Removed', 'lost'));
}

type UninstallReport = OperationData<typeof UNINSTALL_PACKAGE_MUTATION>['uninstallPackage'];

function formatUninstallReport(
  { name, version, removed, losses }: UninstallReport,
  removalVerb: string,
  lossVerb: string,
): string {
  const lines = losses.map(({ holder, step, skills, tools }) => {
    const lostItems = [...skills, ...tools.map((tool) => `the tool ${tool}`)];
    return `${holder}${step ? ` (step ${step})` : ''} ${lossVerb} ${lostItems.join(', ')}`;
  });
  return [
    `${removalVerb} ${name} ${version} with ${formatCount(removed.length, 'node')}`,
    ...lines,
  ].join('\n');
}

async function promptForConfirmation(prompt: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  const input = await terminal.question(prompt).catch(() => '');
  return /^y(es)?$/i.test(input.trim());
}
