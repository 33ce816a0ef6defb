import type { Caller } from '../access/caller.ts';
import { buildAlias } from '../model/address.ts';
import {
  type CredentialValidity,
  getStoredStatus,
  isPermanentlyInvalid,
  type StoredCredentialStatus,
} from '../model/credential-validity.ts';

type CredentialStatus = StoredCredentialStatus | 'OWNER_DISABLED' | 'OWNER_DELETED';

/**
 * `ACTIVE` exactly when the credential authenticates. `caller` is an admin or the owner, since
 * nobody else may list it, and `ownerId` is the id of the owner's node.
 */
export async function resolveCredentialStatus(
  caller: Caller,
  credential: CredentialValidity,
  ownerId: string,
): Promise<CredentialStatus> {
  // An authenticated user is enabled, even if their roles cannot read their own node.
  if (isPermanentlyInvalid(credential) || ownerId === caller.principal.userNodeId) {
    return getStoredStatus(credential);
  }
  const owner = await caller.findNode(buildAlias('id', ownerId));
  if (!owner) return 'OWNER_DELETED';
  return owner.enabled ? getStoredStatus(credential) : 'OWNER_DISABLED';
}
