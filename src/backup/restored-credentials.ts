import { type BackupRecordLine, CREDENTIAL_LABELS } from '../formats/backup-format.ts';
import { type CredentialValidity, getStoredStatus } from '../model/credential-validity.ts';

/**
 * What a restore does with tokens, feeds and run tokens. A backup cannot know which of them were
 * revoked after it was made.
 */
export type CredentialMode = 'suspend' | 'preserve' | 'omit';

/** Returns the record to store for `line` under `mode`, or undefined if it is omitted. */
export function applyCredentialMode(
  line: BackupRecordLine,
  mode: CredentialMode,
): BackupRecordLine | undefined {
  const isRun = line.label === 'Run';
  if (mode === 'preserve' || !(isRun || CREDENTIAL_LABELS.includes(line.label))) return line;
  const record: CredentialValidity = JSON.parse(String(line.values.record));
  const mergeValues = (values: BackupRecordLine['values']): BackupRecordLine => ({
    ...line,
    values: { ...line.values, ...values },
  });
  if (mode === 'omit') {
    // The run stays in the history, and no secret has an empty hash.
    return isRun
      ? mergeValues({ record: JSON.stringify({ ...record, tokenHash: '' }) })
      : undefined;
  }
  if (getStoredStatus(record) !== 'ACTIVE' || line.values.outcome) return line;
  const suspendedAt = new Date().toISOString();
  return mergeValues(
    isRun ? { suspendedAt } : { record: JSON.stringify({ ...record, suspendedAt }) },
  );
}

/** Whether the record is a credential that `resumeCredentials` would resume. */
export function isSuspendedCredential({ label, values }: BackupRecordLine): boolean {
  if (label !== 'Run' && !CREDENTIAL_LABELS.includes(label)) return false;
  const record = JSON.parse(String(values.record));
  if (values.outcome || record.tokenHash === '') return false;
  return getStoredStatus({ suspendedAt: values.suspendedAt, ...record }) === 'SUSPENDED';
}
