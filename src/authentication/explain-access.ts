import { checkWriteAccess, createNotFoundError, requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { AuthContext } from '../access/condition.ts';
import type { Operation, Permission, PermissionDefinition } from '../access/permission.ts';
import { getUnmaskedNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { type Address, buildAlias, formatDisplayAddress } from '../model/address.ts';
import type { CredentialClaim } from '../model/credential-claim.ts';
import { AGENT, isImplicitFolder, type StoredNode } from '../model/node.ts';
import type { Authenticator } from './authenticator.ts';

interface ExplainAccessRequest {
  address: Address;
  operation: Operation;
  /** A `user_id`. */
  user?: string;
  /** Groups that an identity provider would add to the user's stored groups. */
  groups?: string[];
  agent?: Address;
}

interface PermissionCheck {
  holder: string;
  role: string;
  permission: PermissionDefinition;
  applies: boolean;
  reason: string;
}

interface AccessExplanation {
  allowed: boolean;
  summary: string;
  hiddenFields: string[];
  checks: PermissionCheck[];
}

/** Explains an access decision. The decision comes from a real `Caller` for the subject. */
export async function explainAccess(
  authenticator: Authenticator,
  admin: Caller,
  request: ExplainAccessRequest,
): Promise<AccessExplanation> {
  requireAdmin(admin.principal, 'explain access decisions');
  const { address, operation } = request;
  const { claim, disabledPath } = await resolveSubjectClaim(admin, request);
  const visibleNode = await admin.findNode(address);
  if (!visibleNode) throw createNotFoundError(address);
  if (disabledPath) {
    const summary = `${disabledPath} is disabled, so all of its credentials are rejected`;
    return { allowed: false, summary, hiddenFields: [], checks: [] };
  }

  const node = getUnmaskedNode(visibleNode);
  const subject = await authenticator.createCaller(admin.tenant, claim, admin.credentialId);
  const { policy } = subject.principal;
  const checks = policy.subjects.flatMap(({ auth, permissions }) =>
    permissions.map((permission) => checkPermission(permission, operation, node, auth)),
  );
  const denialReason = await findDenialReason(subject, operation, node, checks);
  const isFieldAllowed = denialReason ? undefined : policy.evaluateAccess(operation, node)?.fields;
  const fields = [...new Set([...Object.keys(node.properties), 'body', 'files', 'enabled'])];
  const subjectNames = policy.subjects.map(({ auth }) => auth.user_id).join(' acting for ');
  const action = `${operation} ${formatDisplayAddress(address)}`;
  return {
    allowed: !denialReason,
    summary: denialReason
      ? `${subjectNames} may not ${action}: ${denialReason}`
      : `${subjectNames} may ${action}: ${formatAllowReason(subject, node, checks)}`,
    hiddenFields: isFieldAllowed ? fields.filter((field) => !isFieldAllowed(field)) : [],
    checks,
  };
}

async function resolveSubjectClaim(
  admin: Caller,
  { user: userId, groups, agent: address }: ExplainAccessRequest,
): Promise<{ claim: CredentialClaim; disabledPath?: string }> {
  if (userId === undefined && address === undefined) {
    throw new ApplicationError('BAD_INPUT', 'neither "user" nor "agent" is set; pass one or both');
  }
  const agent = address === undefined ? undefined : await admin.findNode(address);
  if (address !== undefined && agent?.nodeType !== AGENT)
    throw createNotFoundError(address, 'agent');
  const users = userId === undefined ? [] : await admin.lookUpNodes(buildAlias('user', userId));
  if (userId !== undefined && users.length === 0 && !groups) {
    const cause = `there is no user ${JSON.stringify(userId)}`;
    throw new ApplicationError(
      'NOT_FOUND',
      `${cause}; for a user who signs in with a JWT, pass "groups"`,
    );
  }
  const user = userId === undefined ? undefined : { userId, groups };
  return {
    claim: { kind: agent ? 'agent' : 'user', agentId: agent?.id, user },
    disabledPath: [agent, ...users].find((node) => node?.enabled === false)?.path,
  };
}

async function findDenialReason(
  subject: Caller,
  operation: Operation,
  node: StoredNode,
  checks: PermissionCheck[],
): Promise<string | undefined> {
  const { principal } = subject;
  if (operation === 'read' && (await subject.findNode(node.address))) return undefined;
  if (operation === 'read' && isImplicitFolder(node))
    return 'no descendant of the folder is readable';

  for (const { auth } of principal.policy.subjects) {
    if (checks.some(({ holder, applies }) => applies && holder === auth.user_id)) continue;
    if (auth.roles.length === 0) return `${auth.user_id} has no role`;
    const roles = auth.roles.map((role) =>
      checks.some((check) => check.role === role)
        ? role
        : `${role} (unknown, or without permissions)`,
    );
    return `no permission of ${auth.user_id} applies, whose roles are ${roles.join(', ')}`;
  }
  if (operation === 'read') return "the roles allow it, but it is not in the agent's grant";

  const error = checkWriteAccess(principal, {
    before: operation === 'create' ? undefined : node,
    after: operation === 'delete' ? undefined : node,
    fields: [],
    approval: operation === 'approve',
  });
  return error?.code === 'NOT_FOUND'
    ? 'the operation also requires read permission'
    : error?.message;
}

function formatAllowReason(
  { principal }: Caller,
  node: StoredNode,
  checks: PermissionCheck[],
): string {
  if (node.id === principal.agent?.id) return 'an agent reads its own node';
  if (isImplicitFolder(node)) return 'a descendant of the folder is readable';
  const roles = new Set(checks.filter(({ applies }) => applies).map(({ role }) => role));
  return `allowed by ${[...roles].join(', ')}`;
}

function checkPermission(
  permission: Permission,
  operation: Operation,
  node: StoredNode,
  auth: AuthContext,
): PermissionCheck {
  const { role, definition, condition } = permission;
  const mismatch = permission.findMismatch(operation, node, auth);
  const reasons = {
    operations: `it does not include ${operation}`,
    workspace: `it is for the workspace ${definition.workspace}, not ${node.workspace}`,
    node_types: `it is not for a ${node.nodeType}`,
    path: `${definition.path} does not match ${node.path}`,
    condition: `its condition ${condition?.formatDenialReason(auth, node)}`,
  };
  const reason = mismatch ? reasons[mismatch] : 'it applies';
  return { holder: auth.user_id, role, permission: definition, applies: !mismatch, reason };
}
