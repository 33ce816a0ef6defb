import { listAuditEvents } from '../../../access/audit-log.ts';
import { parseIdentifiers } from '../../../access/roles.ts';
import { isFieldVisible } from '../../../access/visible-node.ts';
import { resolveCredentialStatus } from '../../../authentication/credential-status.ts';
import { explainAccess } from '../../../authentication/explain-access.ts';
import { createToken, listTokens, revokeToken } from '../../../authentication/tokens.ts';
import {
  listSuspendedCredentials,
  resumeCredentials,
  suspendCredentials,
} from '../../../backup/credential-suspension.ts';
import { ApplicationError } from '../../../common/errors.ts';
import { validatePageSize } from '../../../common/page.ts';
import { coerceString, type Json, type Properties } from '../../../formats/properties.ts';
import type { Resolvers } from '../../../generated/resolvers.ts';
import { canCreateNode, listAllowedOperations } from '../../../library/allowed-operations.ts';
import {
  buildRoleDescription,
  deleteIdentity,
  listIdentities,
  listRoles,
  saveIdentity,
} from '../../../library/identities.ts';
import { setAgentEnabled } from '../../../library/installation-state.ts';
import {
  listVisibleTenants,
  requireCallerTenant,
  requireInstallationAdmin,
  setMaxActiveSkills,
} from '../../../library/tenants.ts';
import { parseAddress, parseLocation } from '../../../model/address.ts';
import { getIdentityId } from '../../../model/node.ts';
import { parseOptionalAddress } from './arguments.ts';

const convertToUpperCase = <Word extends string>(word: Word) =>
  word.toUpperCase() as Uppercase<Word>;
const convertToLowerCase = <Word extends string>(word: Word) =>
  word.toLowerCase() as Lowercase<Word>;

/** Retains null values, because null removes a property. */
function omitUndefinedFields(input: Record<string, Json | undefined>): Properties {
  return Object.fromEntries(
    Object.entries(input).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
  );
}

export const accessResolvers: Resolvers = {
  Query: {
    viewer: (_, __, { caller }) => caller,
    tokens: (_, { agent, workspace, user, first, after }, { caller }) =>
      listTokens(caller, {
        agent: parseOptionalAddress(agent, workspace),
        user: user ?? undefined,
        first: validatePageSize(first),
        after: after ?? undefined,
      }),
    suspendedCredentials: (_, __, { caller }) => listSuspendedCredentials(caller),
    tenants: (_, __, { caller }) => listVisibleTenants(caller),
    users: (_, pageRequest, { caller }) => listIdentities(caller, 'user', pageRequest),
    groups: (_, pageRequest, { caller }) => listIdentities(caller, 'group', pageRequest),
    roles: (_, __, { caller }) => listRoles(caller),
    explainAccess: (_, { path, workspace, user, groups, agent, operation }, { app, caller }) =>
      explainAccess(app.authenticator, caller, {
        address: parseAddress(path, workspace),
        operation: convertToLowerCase(operation),
        user: user ?? undefined,
        groups: groups ?? undefined,
        agent: parseOptionalAddress(agent),
      }),
    auditEvents: (_, { path, workspace, actor, action, first, after }, { caller }) =>
      listAuditEvents(caller, {
        address: parseOptionalAddress(path, workspace),
        actor: actor ?? undefined,
        action: action ?? undefined,
        first: validatePageSize(first),
        after: after ?? undefined,
      }),
  },
  Mutation: {
    createToken: (_, { input }, { caller }) =>
      createToken(caller, {
        agent: parseOptionalAddress(input.agent, input.workspace),
        user: input.user ?? undefined,
        label: input.label ?? undefined,
        expiresAt: input.expiresAt ?? undefined,
        expiresIn: input.expiresIn ?? undefined,
      }),
    revokeToken: (_, { id }, { caller }) => revokeToken(caller, id),
    suspendCredentials: (_, __, { caller }) => suspendCredentials(caller),
    resumeCredentials: (_, { ids, all }, { caller }) =>
      resumeCredentials(caller, { ids: ids ?? undefined, all }),
    async setAgentEnabled(_, { path, workspace, enabled }, { caller }) {
      const address = parseAddress(path, workspace);
      await setAgentEnabled(caller, address, enabled);
      return caller.findNode(address);
    },
    async createTenant(_, { name }, { app, caller }) {
      requireInstallationAdmin(caller, 'create tenants');
      if (!(await app.createTenant(name))) {
        throw new ApplicationError(
          'CONFLICT',
          `the tenant "${name}" exists already; choose another name`,
        );
      }
      const admin = await app.authenticator.createAdminCaller(name);
      await admin.runWrite((writer) =>
        writer.appendAuditEvents([{ action: 'tenant.create', detail: name }]),
      );
      return requireCallerTenant(admin);
    },
    setMaxActiveSkills: (_, { limit }, { caller }) => setMaxActiveSkills(caller, limit ?? null),
    saveUser: (_, { input: { userId, ...changes } }, { caller }) =>
      saveIdentity(caller, 'user', userId, omitUndefinedFields(changes)),
    saveGroup: (_, { input: { groupId, ...changes } }, { caller }) =>
      saveIdentity(caller, 'group', groupId, omitUndefinedFields(changes)),
    saveRole: async (_, { input: { roleId, ...changes } }, { caller }) =>
      buildRoleDescription(
        await saveIdentity(caller, 'role', roleId, omitUndefinedFields(changes)),
      ),
    deleteUser: (_, { userId }, { caller }) => deleteIdentity(caller, 'user', userId),
    deleteGroup: (_, { groupId }, { caller }) => deleteIdentity(caller, 'group', groupId),
    deleteRole: (_, { roleId }, { caller }) => deleteIdentity(caller, 'role', roleId),
  },
  Viewer: {
    kind: ({ principal }) => convertToUpperCase(principal.claim.kind),
    actor: ({ principal }) => principal.actor,
    userId: ({ principal }) => principal.userId,
    agentPath: ({ principal }) => principal.agent?.path,
    roles: ({ principal }) => principal.roles,
    isAdmin: ({ principal }) => principal.isAdmin,
    operations: (caller) => listAllowedOperations(caller).map(convertToUpperCase),
    mayCreate: (caller, { path, workspace, nodeType }) =>
      canCreateNode(caller, parseAddress(path, workspace), nodeType),
    expiresAt: ({ expiresAt }) =>
      Number.isFinite(expiresAt) ? new Date(expiresAt).toISOString() : null,
  },
  Token: {
    kind: ({ kind }) => convertToUpperCase(kind),
    status: (token, _, { caller }) => resolveCredentialStatus(caller, token, token.holderId),
  },
  NewToken: { kind: ({ kind }) => convertToUpperCase(kind) },
  User: {
    userId: getIdentityId,
    email: ({ properties }) => coerceString(properties.email),
    roles: ({ properties }) => parseIdentifiers(properties.roles),
    groups: ({ properties }) => parseIdentifiers(properties.groups),
    enabled: (user) => (isFieldVisible(user, 'enabled') ? user.enabled : null),
  },
  Group: {
    groupId: getIdentityId,
    roles: ({ properties }) => parseIdentifiers(properties.roles),
    enabled: (group) => (isFieldVisible(group, 'enabled') ? group.enabled : null),
  },
  AuditEvent: {
    workspace: ({ address }) => address && parseLocation(address).workspace,
    path: ({ address }) => address && parseLocation(address).path,
  },
};
