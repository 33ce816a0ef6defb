import { isDeepStrictEqual } from 'node:util';
import { requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { BUILT_IN_ROLES, parseIdentifiers } from '../access/roles.ts';
import { isFieldVisible, type VisibleNode } from '../access/visible-node.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import type { CountedPage, PageRequest } from '../common/page.ts';
import { coerceList, coerceString, type Json, type Properties } from '../formats/properties.ts';
import { ACCESS_WORKSPACE, buildAlias, parseAddress } from '../model/address.ts';
import { buildDraft } from '../model/build-draft.ts';
import { GROUP, getIdentityId, ROLE, USER } from '../model/node.ts';
import { archiveNodes } from './delete-node.ts';
import { upsertNodeWithDefinition } from './edit-node.ts';
import { setEnabledOverride } from './installation-state.ts';
import { findNodes, listNodes } from './list-nodes.ts';
import { requireUnpackagedNode } from './upsert-nodes.ts';

const NODE_TYPES_BY_IDENTITY_KIND = { user: USER, group: GROUP, role: ROLE };
const ACCESS_ROOT_ADDRESS = `${ACCESS_WORKSPACE}:/`;
const MAX_IDENTITY_ID_LENGTH = 255;

export type IdentityKind = keyof typeof NODE_TYPES_BY_IDENTITY_KIND;

export interface RoleDescription {
  roleId: string;
  /** Absent for a built-in role. */
  path?: string;
  description?: string;
  inherits: string[];
  permissions: Json;
  /** Null if the caller may not read the field. */
  enabled: boolean | null;
}

/**
 * Creates the user, group or role `id`, or updates its properties. `enabled` is installation state:
 * it creates no version, and is allowed on a package's node.
 */
export async function saveIdentity(
  caller: Caller,
  kind: IdentityKind,
  id: string,
  { enabled, ...changes }: Properties,
): Promise<VisibleNode> {
  if (!id.trim() || id.length > MAX_IDENTITY_ID_LENGTH || /[\p{Cc}\p{Cs}]/u.test(id)) {
    const message = `the ${kind} id ${JSON.stringify(id.slice(0, 80))} is not valid; use 1 to ${MAX_IDENTITY_ID_LENGTH} printable characters`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  return caller.runWrite(
    async (writer) => {
      requireAdmin(writer.principal, `write ${kind}s`);
      await requireExistingRoles(
        writer,
        [changes.roles, changes.inherits].flatMap(parseIdentifiers),
      );
      const alias = buildAlias(kind, id);
      const [node] = await writer.lookUpNodes(alias);
      const segment = id.replace(/[%/]/g, encodeURIComponent);
      const address = node?.address ?? parseAddress(`/${kind}s/${segment}`, ACCESS_WORKSPACE);
      if (!node || hasPropertyChanges(node, changes)) {
        const base = (node && (await caller.loadVersion(node))) ?? undefined;
        const builtInRole = kind === 'role' && !node ? BUILT_IN_ROLES.get(id) : undefined;
        const properties = { [`${kind}_id`]: id, ...builtInRole, ...changes };
        const draft = buildDraft(address, NODE_TYPES_BY_IDENTITY_KIND[kind], { properties }, base);
        await upsertNodeWithDefinition(writer, draft, { baseVersion: node?.version ?? 0 });
      }
      if (enabled !== undefined) {
        const isEnabled = enabled !== false;
        // Several nodes can define one id, and each has tokens of its own.
        for (const identity of await writer.lookUpNodes(alias)) {
          if (!isEnabled || !identity.enabled)
            await setEnabledOverride(writer, identity, isEnabled);
        }
      }
      return writer.requireNode(address);
    },
    { isRevocation: true },
  );
}

/** A form submits every field, and unchanged values must not count as editing a package's node. */
function hasPropertyChanges({ properties }: VisibleNode, changes: Properties): boolean {
  return Object.entries(changes).some(([key, value]) => {
    const currentValue = properties[key] ?? null;
    return !isDeepStrictEqual(
      value,
      Array.isArray(value) ? coerceList(currentValue) : currentValue,
    );
  });
}

/** Deletes every node that defines the user, group or role with this id, and returns the id. */
export function deleteIdentity(caller: Caller, kind: IdentityKind, id: string): Promise<string> {
  return caller.runWrite(
    async (writer) => {
      requireAdmin(writer.principal, `delete ${kind}s`);
      const nodes = await writer.lookUpNodes(buildAlias(kind, id));
      if (nodes.length === 0) {
        const cause = `there is no stored ${kind} ${JSON.stringify(id)}`;
        throw new ApplicationError('NOT_FOUND', `${cause}; see "skillgraph ${kind} list"`);
      }
      for (const node of nodes) requireUnpackagedNode(node);
      await archiveNodes(writer, nodes);
      return id;
    },
    { isRevocation: true },
  );
}

export function listIdentities(
  caller: Caller,
  kind: IdentityKind,
  pageRequest: PageRequest,
): Promise<CountedPage<VisibleNode>> {
  const nodeType = NODE_TYPES_BY_IDENTITY_KIND[kind];
  return listNodes(caller, { under: ACCESS_ROOT_ADDRESS, nodeType }, pageRequest);
}

/** Returns the built-in roles that no readable node overrides, followed by the stored roles. */
export async function listRoles(caller: Caller): Promise<RoleDescription[]> {
  const roleNodes = await findNodes(caller, { under: ACCESS_ROOT_ADDRESS, nodeType: ROLE });
  const storedRoles = roleNodes.map(buildRoleDescription);
  const builtInRoles = [...BUILT_IN_ROLES]
    .filter(([id]) => !storedRoles.some(({ roleId }) => roleId === id))
    .map(([roleId, role]) => ({ roleId, enabled: true, ...role }));
  return [...builtInRoles, ...storedRoles];
}

export function buildRoleDescription(node: VisibleNode): RoleDescription {
  const { description, inherits, permissions = [] } = node.properties;
  return {
    roleId: getIdentityId(node),
    path: node.path,
    description: coerceString(description),
    inherits: parseIdentifiers(inherits),
    permissions,
    enabled: isFieldVisible(node, 'enabled') ? node.enabled : null,
  };
}

/**
 * Rejects an unknown role id, which would silently grant nothing. Imports skip this check, because
 * a package may reference a role that is installed later.
 */
async function requireExistingRoles(writer: Writer, roleIds: string[]): Promise<void> {
  for (const roleId of new Set(roleIds)) {
    if (BUILT_IN_ROLES.has(roleId)) continue;
    if ((await writer.lookUpNodes(buildAlias('role', roleId))).length > 0) continue;
    const hint = 'create it first, or see "skillgraph role list"';
    throw new ApplicationError('NOT_FOUND', `there is no role ${JSON.stringify(roleId)}; ${hint}`);
  }
}
