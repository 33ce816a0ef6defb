import { fileURLToPath } from 'node:url';
import type { Caller } from '../access/caller.ts';
import { ApplicationError } from '../common/errors.ts';
import { formatDiagnostic, isErrorDiagnostic } from '../formats/diagnostic.ts';
import type { ImportReport } from '../formats/import/protocol.ts';
import { installDirectory } from '../packages/import/local-import.ts';

const getSeedDirectory = (name: string): string =>
  fileURLToPath(new URL(`../../seeds/${name}`, import.meta.url));

/** Installs or upgrades the package that every tenant has. */
export async function installBuiltInPackage(admin: Caller): Promise<void> {
  requireSuccessfulInstall(
    'ai-tools',
    await installDirectory(admin, getSeedDirectory('ai-tools'), { origin: 'PLATFORM' }),
  );
}

/** Installs the demo package. Its local override is installed only once, so edits persist. */
export async function installDemoPackage(admin: Caller): Promise<void> {
  const report = await installDirectory(admin, getSeedDirectory('demo'));
  requireSuccessfulInstall('demo', report);
  if (report.unchanged === 0) {
    await installDirectory(admin, getSeedDirectory('demo-local'), { global: true });
  }
}

function requireSuccessfulInstall(name: string, { ok, diagnostics }: ImportReport): void {
  if (ok) return;
  const errorLines = diagnostics.filter(isErrorDiagnostic).map(formatDiagnostic);
  throw new ApplicationError(
    'CONFLICT',
    `the package ${name} cannot be installed:\n${errorLines.join('\n')}`,
  );
}
