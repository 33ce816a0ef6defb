import type { Caller } from '../access/caller.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  BACKUP_FORMAT_VERSION,
  backupHeaderSchema,
  backupLineSchema,
  type RestoreReport,
} from '../formats/backup-format.ts';
import { ByteReader } from '../formats/byte-reader.ts';
import { applyCredentialMode, type CredentialMode } from './restored-credentials.ts';
import { requireEmptyTenant, TenantRestorer } from './tenant-restorer.ts';

/** A line contains at most one file, in base64. */
const MAX_LINE_MIB = 96;

export interface RestoreOptions {
  /** A new name for the backup's only tenant. Tokens embed the old name, so they are omitted. */
  as?: string;
  withoutTokens?: boolean;
  /** Restores credentials with their status in the backup. By default they are suspended. */
  withTokens?: boolean;
}

/**
 * Restores each tenant of a backup into an empty tenant. `openTenant` creates the tenant if it
 * does not exist, and returns its admin.
 */
export async function restoreBackup(
  body: AsyncIterable<Uint8Array>,
  options: RestoreOptions,
  openTenant: (tenant: string) => Promise<Caller>,
): Promise<RestoreReport> {
  const { as: newName } = options;
  const reader = new ByteReader(body);
  const readLine = (): Promise<unknown> => reader.readJsonLine(MAX_LINE_MIB);
  const header = backupHeaderSchema.safeParse(await readLine()).data ?? throwInvalidBackup();
  if (header.format !== BACKUP_FORMAT_VERSION) {
    const cause = `the backup has format ${header.format}, and this Skillgraph reads format ${BACKUP_FORMAT_VERSION}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; upgrade Skillgraph`);
  }
  if (newName !== undefined && header.tenants.length !== 1) {
    const cause = `--as renames one tenant, and the backup contains ${header.tenants.length}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; back up a single tenant with --only`);
  }
  const credentialMode = selectCredentialMode(options, header.tenants);
  for (const name of header.tenants) await requireEmptyTenant(await openTenant(newName ?? name));

  const restorers: TenantRestorer[] = [];
  while (true) {
    const line = backupLineSchema.safeParse(await readLine()).data ?? throwInvalidBackup();
    if (line.kind === 'end') break;
    if (line.kind === 'tenant') {
      const restorer = new TenantRestorer(await openTenant(newName ?? line.name), line.values);
      await restorers.at(-1)?.flushBatch();
      await restorer.beginRestore();
      restorers.push(restorer);
    } else {
      const restoredLine = line.kind === 'node' ? line : applyCredentialMode(line, credentialMode);
      if (restoredLine) await (restorers.at(-1) ?? throwInvalidBackup()).addLine(restoredLine);
    }
  }
  // No tenant is finished until all are written, so an interrupted restore can be repeated in full.
  await restorers.at(-1)?.flushBatch();
  for (const restorer of restorers) await restorer.finishRestore();
  return { tenants: restorers.map(({ admin, counts }) => ({ name: admin.tenant, ...counts })) };
}

function selectCredentialMode(
  { as: newName, withTokens, withoutTokens }: RestoreOptions,
  tenants: string[],
): CredentialMode {
  const isRenamed = newName !== undefined && newName !== tenants[0];
  if (!withTokens) return withoutTokens || isRenamed ? 'omit' : 'suspend';
  if (!withoutTokens && !isRenamed) return 'preserve';
  const conflictingOption = withoutTokens
    ? '--no-tokens'
    : `--as ${newName?.slice(0, 80)}, since a token names its tenant`;
  const cause = `--with-tokens cannot be combined with ${conflictingOption}`;
  throw new ApplicationError('BAD_INPUT', `${cause}; omit one`);
}

function throwInvalidBackup(): never {
  const message = 'this is not a Skillgraph backup; pass a file that "skillgraph backup" wrote';
  throw new ApplicationError('BAD_INPUT', message);
}
