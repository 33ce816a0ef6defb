/** The timestamps, in ISO 8601, that limit a stored token or feed. */
export interface CredentialValidity {
  expiresAt?: string;
  revokedAt?: string;
  /** Unlike a revocation, a suspension can be reversed. */
  suspendedAt?: string;
}

export type StoredCredentialStatus = 'ACTIVE' | 'SUSPENDED' | 'EXPIRED' | 'REVOKED';

/** The status that follows from the record alone, without its owner. */
export function getStoredStatus(credential: CredentialValidity): StoredCredentialStatus {
  const { revokedAt, expiresAt, suspendedAt } = credential;
  if (revokedAt) return 'REVOKED';
  if (expiresAt && Date.parse(expiresAt) <= Date.now()) return 'EXPIRED';
  return suspendedAt ? 'SUSPENDED' : 'ACTIVE';
}

/** Whether the credential is revoked or expired, and so can never authenticate again. */
export function isPermanentlyInvalid(credential: CredentialValidity): boolean {
  return ['REVOKED', 'EXPIRED'].includes(getStoredStatus(credential));
}
