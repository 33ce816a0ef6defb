import type { Command } from 'commander';
import { printResult } from '../output.ts';
import {
  addJsonCommand,
  addNodeCommand,
  collectOptionValues,
  parseCount,
} from './command-helpers.ts';

// The implementations are imported on demand, so that they do not delay other commands.
const importBackupCommands = () => import('../packages/backup-commands.ts');
const importPackageCommands = () => import('../packages/installed-package-commands.ts');

export function registerPackageCommands(program: Command): void {
  addNodeCommand(program, 'import <source>', 'import a directory, file, .zip, .rap or git URL')
    .option('--to <path>', 'the destination folder (default: /library/<source>)')
    .option('--global', 'import into /local/skills, which is granted to every agent')
    .option('--grant <agent>', 'grant the skills to an agent (repeatable)', collectOptionValues)
    .option('--ref <ref>', 'the branch, tag or commit of a git repository')
    .option('--dry-run', 'print the plan and change nothing')
    .option('--strict', 'import nothing if any item has an error')
    .option('--force', 'replace versions that an edit or another source created')
    .action(async (source, options) =>
      (await import('../packages/import-command.ts')).runImportCommand(source, options),
    );

  addNodeCommand(program, 'export <path-or-package>', 'write nodes or a package back as files')
    .requiredOption('--out <dir>', 'the output directory')
    .option('--force', 'overwrite existing files that differ')
    .action(async (pathOrPackage, options) =>
      (await import('../packages/export-command.ts')).runExportCommand(pathOrPackage, options),
    );

  addJsonCommand(program, 'sync', 'import the sources in skillgraph.yaml, and prune deleted skills')
    .option('--config <file>', 'the configuration file', 'skillgraph.yaml')
    .option('--watch', 'keep running, and sync whenever a local file changes')
    .option('--every <time>', 'keep running, and sync at an interval such as 10m')
    .option('--dry-run', 'print the plan and change nothing')
    .option('--force', 'replace or remove versions that an edit or another source created')
    .action(async (options) =>
      (await import('../packages/sync-command.ts')).runSyncCommand(options),
    );

  addJsonCommand(program, 'validate <source>', 'check against the Agent Skills spec, offline')
    .option('--ref <ref>', 'the branch, tag or commit of a git repository')
    .action(async (source, options) =>
      (await import('../packages/offline-commands.ts')).runValidateCommand(source, options),
    );

  addJsonCommand(program, 'create <name>', 'create the directory of a new skill')
    .option('--description <text>', 'what the skill does, and when to use it')
    .option('--dir <dir>', 'the parent directory', '.')
    .action(async (name, options) => {
      const { createSkillDirectory } = await import('../packages/create-skill-directory.ts');
      const file = createSkillDirectory(options.dir, name, options.description);
      printResult(options, { file }, () => `Wrote ${file}`);
    });

  addJsonCommand(program, 'pack <directory>', 'check a package and write it as a .rap archive')
    .option('--out <file>', 'the archive (default: NAME-VERSION.rap)')
    .action(async (directory, options) =>
      (await import('../packages/offline-commands.ts')).runPackCommand(directory, options),
    );

  addJsonCommand(program, 'packages', 'list the installed packages').action(async (options) =>
    (await importPackageCommands()).printPackageList(options),
  );

  addJsonCommand(program, 'uninstall <package>', 'list affected grants, then archive a package')
    .option('-y, --yes', 'skip the confirmation prompt')
    .option('--dry-run', 'print the plan and change nothing')
    .action(async (name, options) =>
      (await importPackageCommands()).runUninstallCommand(name, options),
    );

  registerVersionCommands(program);

  addJsonCommand(program, 'backup <file>', 'write every tenant, with its history, to one file')
    .option('--only <tenant>', 'only this tenant (repeatable)', collectOptionValues)
    .option('--force', 'overwrite an existing file')
    .action(async (file, options) =>
      (await importBackupCommands()).runBackupCommand(file, options),
    );

  addJsonCommand(
    program,
    'restore <file>',
    'restore a backup into an empty server (see also revert)',
  )
    .option('--as <tenant>', 'restore the only tenant of the backup under this name')
    .option('--with-tokens', 'do not suspend tokens and feeds, even those revoked since the backup')
    .option('--no-tokens', 'omit the tokens and feeds')
    .action(async (file, options) =>
      (await importBackupCommands()).runRestoreCommand(file, options),
    );
}

function registerVersionCommands(program: Command): void {
  const importCommands = () => import('../packages/version-commands.ts');

  addNodeCommand(program, 'history <path>', "list a node's versions, newest first")
    .option('--limit <count>', 'the maximum number of versions', parseCount, 50)
    .action(async (path, options) => (await importCommands()).printVersionHistory(path, options));

  addNodeCommand(program, 'diff <path>', 'show what changed between two versions')
    .argument('[from]', 'default: the version before the latest', parseCount)
    .argument('[to]', 'default: the latest', parseCount)
    .action(async (path, from, to, options) =>
      (await importCommands()).printVersionDiff(path, from, to, options),
    );

  addNodeCommand(program, 'revert <path>', "restore an earlier version's content as a new version")
    .argument('<version>', 'the version number', parseCount)
    .action(async (path, version, options) =>
      (await importCommands()).runRevertCommand(path, version, options),
    );

  addNodeCommand(program, 'undelete [path]', 'undo a delete, or list the archived nodes').action(
    async (path, options) => (await importCommands()).runUndeleteCommand(path, options),
  );
}
