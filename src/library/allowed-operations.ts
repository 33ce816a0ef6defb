import { checkWriteAccess } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { OPERATIONS, type Operation } from '../access/permission.ts';
import { isAutomatedPrincipal } from '../access/principal.ts';
import { type Address, parseLocation } from '../model/address.ts';
import { buildNodeVersion } from '../model/draft.ts';

// Clients use these functions to decide which actions to show. Each write is still authorized.

/** Returns the operations that the caller may perform on at least one node. */
export function listAllowedOperations({ principal }: Caller): Operation[] {
  if (isAutomatedPrincipal(principal)) return ['read'];
  return OPERATIONS.filter((operation) => principal.policy.hasAnyPermission(operation));
}

/** Whether the caller could create a node without properties at `address`, if it were unused. */
export function canCreateNode({ principal }: Caller, address: Address, nodeType: string): boolean {
  const draft = {
    ...parseLocation(address),
    nodeType,
    properties: {},
    body: '',
    entry: '',
    files: [],
  };
  const { node, version } = buildNodeVersion(draft, undefined, principal.actor, {});
  return !checkWriteAccess(principal, { after: node, version });
}
