import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { ApplicationError } from '../common/errors.ts';
import { ACCESS_WORKSPACE, type Address, formatDisplayAddress } from '../model/address.ts';
import {
  AGENT,
  GROUP,
  getIdentityId,
  isImplicitFolder,
  ROLE,
  type StoredNode,
  type StoredVersion,
  USER,
} from '../model/node.ts';
import type { Operation } from './permission.ts';
import { isAutomatedPrincipal, isReservedUserId, type Principal } from './principal.ts';
import { ADMIN_ROLE, getAgentRoles, roleSchema } from './roles.ts';

/** A change to authorize. */
export interface WriteRequest {
  before?: StoredNode;
  after?: StoredNode;
  /** The fields that an update sets. Without it, the update replaces the whole node. */
  fields?: string[];
  /** The content of `after`. Without it, a new node is assumed to have a body. */
  version?: Pick<StoredVersion, 'body'>;
  /** An approval requires the `approve` permission instead of `create`, `update` or `delete`. */
  approval?: boolean;
}

/** The error is identical for an absent node and a hidden one. */
export function createNotFoundError(address: Address, nodeKind = 'node'): ApplicationError {
  return new ApplicationError(
    'NOT_FOUND',
    `there is no ${nodeKind} at ${formatDisplayAddress(address)}; check the path with "skillgraph list"`,
  );
}

export function createForbiddenError(
  action: string,
  hint = 'ask an admin for a role that allows it',
): ApplicationError {
  return new ApplicationError('FORBIDDEN', `you may not ${action}; ${hint}`);
}

export function requireAdmin(principal: Principal, action: string): void {
  if (!principal.isAdmin) throw createForbiddenError(action, 'only an admin may');
}

/** Returns the error that rejects `request`, or undefined if `principal` may make the change. */
export function checkWriteAccess(
  principal: Principal,
  request: WriteRequest,
): ApplicationError | undefined {
  // Replacing an implicit folder counts as creating a node.
  const { after } = request;
  const replacesImplicitFolder = after && request.before && isImplicitFolder(request.before);
  const before = replacesImplicitFolder ? undefined : request.before;
  if (isAutomatedPrincipal(principal)) {
    return createForbiddenError(
      'change the library with an agent or run token',
      'propose the change instead',
    );
  }
  if (before && !principal.policy.evaluateAccess('read', before))
    return createNotFoundError(before.address);
  if (!principal.isAdmin && [before, after].some((node) => node && isAccessControlNode(node))) {
    return createForbiddenError('write roles, users or groups', 'only an admin may');
  }
  const isUpdate = before?.address === after?.address;
  const change = { ...request, before };
  return (
    (before &&
      checkOperationPermission(principal, isUpdate ? 'update' : 'delete', before, change)) ??
    (after && checkOperationPermission(principal, isUpdate ? 'update' : 'create', after, change)) ??
    (after?.nodeType === AGENT ? checkRoleAssignment(principal, before, after) : undefined) ??
    (after?.nodeType === ROLE ? validateRole(after) : undefined) ??
    (after?.nodeType === USER ? validateUser(after) : undefined)
  );
}

function isAccessControlNode(node: StoredNode): boolean {
  return node.workspace === ACCESS_WORKSPACE || [ROLE, GROUP, USER].includes(node.nodeType);
}

function checkOperationPermission(
  { policy }: Principal,
  operation: Operation,
  node: StoredNode,
  { before, after, fields, version, approval }: WriteRequest,
): ApplicationError | undefined {
  const requiredOperation = approval ? 'approve' : operation;
  const displayAddress = formatDisplayAddress(node.address);
  const decision = policy.evaluateAccess(requiredOperation, node);
  if (!decision) return createForbiddenError(`${requiredOperation} ${displayAddress}`);
  if (!after) return undefined;
  // A move or a replacement could otherwise disclose a hidden field, or confirm a guess at it.
  const fieldPredicates = [decision.fields, policy.evaluateAccess('read', before ?? after)?.fields];
  const writtenFields = before ? fields : listPopulatedFields(after, version);
  for (const isFieldAllowed of fieldPredicates) {
    if (!isFieldAllowed) continue;
    if (!writtenFields) {
      return createForbiddenError(
        `replace or move ${displayAddress}: the operation requires read and write permission on all fields, and your roles restrict "fields" or "except_fields"`,
      );
    }
    const deniedField = writtenFields.find((field) => !isFieldAllowed(field));
    if (deniedField) return createForbiddenError(`set "${deniedField}" of ${displayAddress}`);
  }
  return undefined;
}

/** The fields that creating `node` sets: its properties, and `body` and `files` unless empty. */
function listPopulatedFields(node: StoredNode, version: WriteRequest['version']): string[] {
  return [
    ...Object.keys(node.properties),
    ...(version?.body.trim() === '' ? [] : ['body']),
    ...(node.fileCount > 0 ? ['files'] : []),
  ];
}

function checkRoleAssignment(
  principal: Principal,
  before: StoredNode | undefined,
  after: StoredNode,
): ApplicationError | undefined {
  const previousRoles = before ? getAgentRoles(before) : [];
  const roles = getAgentRoles(after);
  if (principal.isAdmin || isDeepStrictEqual(previousRoles, roles)) return undefined;
  const escalatedRole = roles.find(
    (role) => !previousRoles.includes(role) && !principal.roles.includes(role),
  );
  if (escalatedRole === undefined) return undefined;
  return createForbiddenError(
    `give ${after.path} the role "${escalatedRole}", which you do not have`,
    'list only your own roles in "roles"',
  );
}

function validateUser(user: StoredNode): ApplicationError | undefined {
  const id = getIdentityId(user);
  if (!isReservedUserId(id)) return undefined;
  return new ApplicationError('BAD_INPUT', `the user_id "${id}" is reserved; choose another`);
}

function validateRole(role: StoredNode): ApplicationError | undefined {
  const issues = roleSchema.safeParse(role.properties).error?.issues ?? [];
  const errorMessages = issues.map(
    ({ path, message }) => `${z.core.toDotPath(['properties', ...path])}: ${message}`,
  );
  if (getIdentityId(role) === ADMIN_ROLE)
    errorMessages.push('the role "admin" cannot be redefined');
  if (errorMessages.length === 0) return undefined;
  return new ApplicationError(
    'BAD_INPUT',
    `the role ${role.path} is not valid (${errorMessages.join(', ')}); correct it and save again`,
  );
}
