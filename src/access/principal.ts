import { ApplicationError } from '../common/errors.ts';
import { coerceString } from '../formats/properties.ts';
import { buildAlias } from '../model/address.ts';
import type { CredentialClaim, UserClaim } from '../model/credential-claim.ts';
import { getIdentityId, type StoredNode } from '../model/node.ts';
import { computeSha256 } from '../platform/hash.ts';
import type { TokenRecord } from '../storage/repositories/token-repository.ts';
import { findTokenByHash } from '../storage/repositories/token-repository.ts';
import type { DependencyTracker } from '../storage/revision-cache.ts';
import { Policy, type SubjectPermissions } from './policy.ts';
import { ADMIN_ROLE, loadRoleRegistry, parseIdentifiers, type RoleRegistry } from './roles.ts';
import type { TenantContext } from './tenant.ts';
import { createVisibleNode, type VisibleNode } from './visible-node.ts';

const ADMIN_ACTOR = 'admin-token';

export interface Principal {
  claim: CredentialClaim;
  /** The author that writes record: a `user_id`, `agent:/path` or `admin-token`. */
  actor: string;
  isAdmin: boolean;
  policy: Policy;
  /** Equal for principals with the same `GraphView`, so that they can share cached values. */
  cacheScope: string;
  /** The principal's roles, including inherited ones. */
  roles: string[];
  agent?: VisibleNode;
  userId?: string;
  /** The id of the user's node, when the credential is that user's own. */
  userNodeId?: string;
  /** In epoch milliseconds. Expiry invalidates no cache entry, so each request checks it. */
  expiresAt: number;
}

export function createUnauthenticatedError(
  message = 'the token is suspended, unknown, expired or revoked; send a valid one as "Authorization: Bearer TOKEN"',
): ApplicationError {
  return new ApplicationError('UNAUTHENTICATED', message, { reason: 'TOKEN_REJECTED' });
}

/** The cache stores no failure, so issuing a token need not increment the revision. */
export async function resolveTokenPrincipal(
  tenant: TenantContext,
  tracker: DependencyTracker,
  hash: string,
): Promise<Principal> {
  const token = await requireActiveToken(tenant, tracker, hash);
  const claim: CredentialClaim =
    token.kind === 'agent'
      ? { kind: 'agent', agentId: token.holderId, token: hash }
      : { kind: 'user', user: { nodeId: token.holderId }, token: hash };
  return buildPrincipal(tenant, tracker, claim, token.expiresAt);
}

export async function resolveClaimPrincipal(
  tenant: TenantContext,
  tracker: DependencyTracker,
  claim: CredentialClaim,
): Promise<Principal> {
  const token = claim.token ? await requireActiveToken(tenant, tracker, claim.token) : undefined;
  return buildPrincipal(tenant, tracker, claim, token?.expiresAt);
}

/** Throws if the token with `hash` is unknown, revoked or suspended. It does not check expiry. */
async function requireActiveToken(
  tenant: TenantContext,
  tracker: DependencyTracker,
  hash: string,
): Promise<TokenRecord> {
  tracker.addDependency(buildAlias('token', hash));
  const token = await findTokenByHash(tenant.graph.database, tenant.name, hash);
  if (!token || token.revokedAt || token.suspendedAt) throw createUnauthenticatedError();
  return token;
}

async function buildPrincipal(
  tenant: TenantContext,
  tracker: DependencyTracker,
  claim: CredentialClaim,
  tokenExpiry: string | undefined,
): Promise<Principal> {
  const expiresAt = tokenExpiry ? Date.parse(tokenExpiry) : Number.POSITIVE_INFINITY;
  const requireEnabledNode = async (id: string): Promise<StoredNode> => {
    const [node] = await tenant.nodeRepository.lookUpNodes(buildAlias('id', id), tracker);
    if (!node?.enabled) throw createUnauthenticatedError();
    return node;
  };
  const lookUpUserNodes = async ({ nodeId, userId }: UserClaim): Promise<StoredNode[]> =>
    nodeId
      ? [await requireEnabledNode(nodeId)]
      : tenant.nodeRepository.lookUpNodes(buildAlias('user', userId ?? ''), tracker);

  const [roleRegistry, agent, users] = await Promise.all([
    loadRoleRegistry(tenant.nodeRepository, tracker),
    claim.agentId === undefined ? undefined : requireEnabledNode(claim.agentId),
    claim.user ? lookUpUserNodes(claim.user) : [],
  ]);
  tracker.addSizeEstimate(1_000 + JSON.stringify(claim).length * 4);
  const user = claim.user && resolveUserPermissions(roleRegistry, claim.user, users);
  const userId = user?.auth.user_id;

  if (agent) {
    const subject = roleRegistry.resolveAgentPermissions(agent);
    const { user_id: actor, roles } = subject.auth;
    const policy = new Policy(user ? [subject, user] : [subject], agent.id);
    const cacheScope = computeCacheScope(policy, agent.address, claim.step?.flow);
    return {
      claim,
      actor,
      isAdmin: false,
      policy,
      cacheScope,
      roles,
      agent: createVisibleNode(agent),
      userId,
      expiresAt,
    };
  }
  const admin = { user_id: ADMIN_ACTOR, roles: [ADMIN_ROLE], groups: [] };
  const subject = claim.kind === 'admin' ? roleRegistry.resolvePermissions(admin) : user;
  if (!subject) throw createUnauthenticatedError();
  const { user_id: actor, roles } = subject.auth;
  const isAdmin = claim.kind !== 'run' && roles.includes(ADMIN_ROLE);
  const policy = new Policy([subject]);
  const cacheScope = computeCacheScope(policy, isAdmin);
  const userNodeId = claim.kind === 'user' ? users[0]?.id : undefined;
  return { claim, actor, isAdmin, policy, cacheScope, roles, userId, userNodeId, expiresAt };
}

function computeCacheScope(policy: Policy, ...otherInputs: unknown[]): string {
  return computeSha256(JSON.stringify([policy.fingerprint, otherInputs])).slice(0, 32);
}

/** Whether `id` is reserved for another kind of actor, whom a user with it could impersonate. */
export function isReservedUserId(id: string): boolean {
  return id === ADMIN_ACTOR || id === 'system' || id.startsWith('agent:');
}

function resolveUserPermissions(
  roleRegistry: RoleRegistry,
  claim: UserClaim,
  nodes: StoredNode[],
): SubjectPermissions {
  if (nodes.some((node) => !node.enabled)) throw createUnauthenticatedError();
  const [firstNode] = nodes;
  const userId = firstNode ? getIdentityId(firstNode) : claim.userId;
  if (!userId || isReservedUserId(userId)) throw createUnauthenticatedError();
  const collectIdentifiers = (key: string): string[] =>
    nodes.flatMap((node) => parseIdentifiers(node.properties[key]));
  return roleRegistry.resolvePermissions({
    user_id: userId,
    email: coerceString(firstNode?.properties.email) ?? claim.email,
    roles: collectIdentifiers('roles'),
    groups: [...new Set([...collectIdentifiers('groups'), ...(claim.groups ?? [])])],
  });
}

/** Whether the credential belongs to an agent or a run, which can propose but not write. */
export function isAutomatedPrincipal({ claim }: Principal): boolean {
  return claim.kind === 'agent' || claim.kind === 'run';
}

/** Whether `node` is readable without a field mask, which reading its raw files requires. */
export function canReadAllFields({ policy }: Principal, node: StoredNode): boolean {
  const decision = policy.evaluateAccess('read', node);
  return decision !== null && decision.fields === undefined;
}
