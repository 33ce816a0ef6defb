import type { Caller } from '../access/caller.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  BACKUP_LABELS,
  type BackupLabel,
  type BackupLine,
  type BackupRecordLine,
  CREDENTIAL_LABELS,
} from '../formats/backup-format.ts';
import { addFulltextFields } from '../library/subtree.ts';
import type { Address } from '../model/address.ts';
import { isImplicitFolder, parseNode, type StoredNode } from '../model/node.ts';
import { buildPackageAddress } from '../packages/installed-nodes.ts';
import { createRandomId } from '../platform/ids.ts';
import { migrateTenantFlags } from '../storage/flag-migration.ts';
import {
  deleteTenantRecords,
  insertUnfilteredRecords,
  iterateUnfilteredRecordPages,
  readTenantProperties,
  renewTenantEpoch,
  setTenantProperties,
} from '../storage/repositories/backup-repository.ts';
import { linkInstalledNodes } from '../storage/repositories/package-repository.ts';
import { isSuspendedCredential } from './restored-credentials.ts';

const MAX_BATCH_LINES = 500;
const MAX_BATCH_CHARACTERS = 4_000_000;
const NON_CREDENTIAL_LABELS = BACKUP_LABELS.filter((label) => !CREDENTIAL_LABELS.includes(label));

/** Rejects a tenant that contains user data, unless that data is from an unfinished restore. */
export async function requireEmptyTenant(admin: Caller): Promise<void> {
  if ((await readTenantProperties(admin)).restoring !== undefined) return;
  const hasRecords = async (label: BackupLabel): Promise<boolean> =>
    !(await iterateUnfilteredRecordPages(admin, label).next()).done;
  const hasNodes = (await admin.listVisibleNodes()).some(
    (node) => !isImplicitFolder(node) && node.origin !== 'PLATFORM',
  );
  if (!hasNodes && !(await hasRecords('Archived')) && !(await hasRecords('Proposal'))) return;
  throw new ApplicationError(
    'CONFLICT',
    `the tenant "${admin.tenant}" is not empty; restore into a server with a new --data directory and no --demo, or use --as`,
  );
}

/**
 * Restores one tenant. Until `finishRestore`, the tenant's `restoring` property identifies this
 * restore, which allows an interrupted restore to be repeated.
 */
export class TenantRestorer {
  readonly admin: Caller;
  readonly counts = { nodes: 0, versions: 0, tokens: 0, suspended: 0 };
  readonly #tenantProperties: Record<string, unknown>;
  readonly #restoreId = createRandomId();
  readonly #addressesByPackage = new Map<string, Address[]>();
  #bufferedRecords: BackupRecordLine[] = [];
  #bufferedNodes: StoredNode[] = [];
  #bufferedCharacterCount = 0;

  constructor(admin: Caller, tenantProperties: Record<string, unknown>) {
    this.admin = admin;
    this.#tenantProperties = tenantProperties;
  }

  async beginRestore(): Promise<void> {
    const { admin } = this;
    await admin.runWrite(async (writer) => {
      await requireEmptyTenant(admin);
      await setTenantProperties(writer, { restoring: this.#restoreId });
    });
    for (const label of ['Node', ...BACKUP_LABELS] as const)
      await deleteTenantRecords(admin, label);
    await this.#updateTenantAndRenewEpoch({ events: this.#tenantProperties.events ?? 0 });
  }

  async addLine(line: Extract<BackupLine, { kind: 'record' | 'node' }>): Promise<void> {
    if (line.kind === 'node') {
      this.#bufferedNodes.push(parseNode(line.record));
      this.#bufferedCharacterCount += line.record.length;
    } else {
      this.#bufferedRecords.push(line);
      for (const value of Object.values({ ...line.values, ...line.bytes })) {
        if (typeof value === 'string') this.#bufferedCharacterCount += value.length;
      }
      if (line.label === 'Version') this.counts.versions++;
      if (line.label === 'Token') this.counts.tokens++;
      if (isSuspendedCredential(line)) this.counts.suspended++;
    }
    const lineCount = this.#bufferedRecords.length + this.#bufferedNodes.length;
    if (lineCount >= MAX_BATCH_LINES || this.#bufferedCharacterCount >= MAX_BATCH_CHARACTERS) {
      await this.flushBatch();
    }
  }

  async finishRestore(): Promise<void> {
    await this.#runRestoreTransaction(async (writer) => {
      for (const [packageName, addresses] of this.#addressesByPackage) {
        await linkInstalledNodes(writer, buildPackageAddress(packageName), addresses);
      }
      const { tokens, suspended } = this.counts;
      const detail = `tokens restored: ${tokens}; credentials suspended: ${suspended}`;
      await writer.appendAuditEvents([{ action: 'tenant.restore', detail }]);
    });
    // The backup may come from release 0.1.0. Renewing the epoch afterwards invalidates the caches.
    await migrateTenantFlags(this.admin, this.admin.tenant);
    const { name, events, ...settings } = this.#tenantProperties;
    await this.#updateTenantAndRenewEpoch({ ...settings, restoring: null });
  }

  async flushBatch(): Promise<void> {
    const linesByLabel = Map.groupBy(this.#bufferedRecords.splice(0), ({ label }) => label);
    const nodes = this.#bufferedNodes.splice(0);
    this.#bufferedCharacterCount = 0;
    const insertLines = async (writer: Writer, labels: BackupLabel[]): Promise<void> => {
      for (const label of labels) {
        const lines = linesByLabel.get(label);
        if (lines) await insertUnfilteredRecords(writer, label, lines);
      }
    };
    // `addFulltextFields` reads committed versions, so these need a transaction of their own.
    if (linesByLabel.size > 0) {
      await this.#runRestoreTransaction((writer) => insertLines(writer, NON_CREDENTIAL_LABELS));
    }
    if (nodes.length === 0 && !CREDENTIAL_LABELS.some((label) => linesByLabel.has(label))) return;
    await this.#runRestoreTransaction(async (writer) => {
      const changes = nodes.map((after) => ({ action: 'restore', after }));
      await writer.applyChanges(await addFulltextFields(writer, changes));
      await insertLines(writer, CREDENTIAL_LABELS);
    });
    for (const node of nodes) {
      if (!isImplicitFolder(node)) this.counts.nodes++;
      if (node.package === undefined || node.address === buildPackageAddress(node.package))
        continue;
      this.#addressesByPackage.getOrInsert(node.package, []).push(node.address);
    }
  }

  #updateTenantAndRenewEpoch(properties: Record<string, unknown>): Promise<void> {
    return this.#runRestoreTransaction(async (writer) => {
      await setTenantProperties(writer, properties);
      await renewTenantEpoch(writer);
    });
  }

  #runRestoreTransaction(callback: (writer: Writer) => Promise<void>): Promise<void> {
    return this.admin.runWrite(async (writer) => {
      const { restoring } = await readTenantProperties(writer);
      if (restoring === this.#restoreId) return callback(writer);
      const cause = `another restore of the tenant "${writer.tenant}" has started`;
      throw new ApplicationError('CONFLICT', `${cause}; wait until it finishes`);
    });
  }
}
