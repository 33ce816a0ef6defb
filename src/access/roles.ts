import { z } from 'zod';
import { coerceList, coerceString, type Json } from '../formats/properties.ts';
import { DEFAULT_WORKSPACE } from '../model/address.ts';
import {
  BUNDLE,
  FUNCTION,
  GROUP,
  getIdentityId,
  ROLE,
  SKILL,
  type StoredNode,
} from '../model/node.ts';
import type { NodeRepository } from '../storage/node-repository.ts';
import type { DependencyTracker } from '../storage/revision-cache.ts';
import type { AuthContext } from './condition.ts';
import {
  OPERATIONS,
  type Operation,
  Permission,
  type PermissionDefinition,
  permissionSchema,
} from './permission.ts';
import type { SubjectPermissions } from './policy.ts';

export const ADMIN_ROLE = 'admin';
const DEFAULT_AGENT_ROLE = 'skill_reader';

export const roleSchema = z.strictObject({
  role_id: z.string().min(1).optional(),
  name: z.string().optional(),
  title: z.string().optional(),
  description: z.string().optional(),
  enabled: z.boolean().optional(),
  inherits: z.array(z.string()).default([]),
  permissions: z.array(permissionSchema).default([]),
});

interface RoleDefinition {
  description?: string;
  inherits: string[];
  permissions: PermissionDefinition[];
}

function buildFunctionsPermission(operations: Operation[], path = '/**'): PermissionDefinition {
  return { workspace: DEFAULT_WORKSPACE, path, operations };
}

/** Allows `operations` in `functions`, and in the workspace that records installed packages. */
function buildLibraryPermissions(operations: Operation[]): PermissionDefinition[] {
  return [buildFunctionsPermission(operations), { workspace: 'packages', path: '/**', operations }];
}

export const BUILT_IN_ROLES = new Map<string, RoleDefinition>([
  [
    ADMIN_ROLE,
    {
      description: 'Does everything in its tenant',
      inherits: [],
      permissions: [{ path: '/**', operations: [...OPERATIONS] }],
    },
  ],
  [
    'editor',
    {
      description: 'Changes the library and installs packages',
      inherits: ['viewer'],
      permissions: buildLibraryPermissions(['create', 'update', 'delete']),
    },
  ],
  [
    'reviewer',
    {
      description: 'Approves and rejects proposals in functions',
      inherits: ['viewer'],
      permissions: [buildFunctionsPermission(['approve'])],
    },
  ],
  [
    'viewer',
    {
      description: 'Reads the library',
      inherits: [DEFAULT_AGENT_ROLE],
      permissions: buildLibraryPermissions(['read']),
    },
  ],
  [
    DEFAULT_AGENT_ROLE,
    {
      description: 'Reads the skills, bundles, buckets and functions in functions',
      inherits: [],
      permissions: [
        { ...buildFunctionsPermission(['read']), node_types: [SKILL, BUNDLE, FUNCTION] },
        buildFunctionsPermission(['read'], '/buckets/**'),
      ],
    },
  ],
]);

export function parseIdentifiers(value: Json | undefined): string[] {
  return coerceList(value).flatMap((item) => coerceString(item) ?? []);
}

/** Returns the `roles` of an agent, or `DEFAULT_AGENT_ROLE` if it has no such property. */
export function getAgentRoles({ properties }: StoredNode): string[] {
  return 'roles' in properties ? parseIdentifiers(properties.roles) : [DEFAULT_AGENT_ROLE];
}

/** A tenant's roles and groups. A stored role replaces the built-in one of its name. */
export class RoleRegistry {
  readonly #roles = new Map<string, { inherits: string[]; permissions: Permission[] }>();
  readonly #rolesByGroup = new Map<string, string[]>();

  constructor(nodes: StoredNode[]) {
    for (const node of nodes) {
      const id = getIdentityId(node);
      if (node.nodeType === GROUP && node.enabled) {
        const roles = parseIdentifiers(node.properties.roles);
        this.#rolesByGroup.getOrInsert(id, []).push(...roles);
      } else if (node.nodeType === ROLE && id !== ADMIN_ROLE) {
        const role = node.enabled ? roleSchema.safeParse(node.properties).data : undefined;
        this.#addRole(id, role ?? { inherits: [], permissions: [] });
      }
    }
    for (const [id, role] of BUILT_IN_ROLES) {
      if (!this.#roles.has(id)) this.#addRole(id, role);
    }
  }

  /** Expands groups and inheritance. Unknown roles add no permission, and cycles are allowed. */
  resolvePermissions(identity: AuthContext): SubjectPermissions {
    const roleIds = new Set([
      ...identity.roles,
      ...identity.groups.flatMap((id) => this.#rolesByGroup.get(id) ?? []),
    ]);
    for (const id of roleIds) {
      for (const inheritedId of this.#roles.get(id)?.inherits ?? []) roleIds.add(inheritedId);
    }
    const roles = [...roleIds].sort();
    const { user_id, email, groups } = identity;
    return {
      auth: { user_id, ...(email === undefined ? {} : { email }), roles, groups },
      permissions: roles.flatMap((id) => this.#roles.get(id)?.permissions ?? []),
    };
  }

  resolveAgentPermissions(agent: StoredNode): SubjectPermissions {
    const subject = this.resolvePermissions({
      user_id: `agent:${agent.path}`,
      roles: getAgentRoles(agent),
      groups: [],
    });
    return agent.enabled ? subject : { ...subject, permissions: [] };
  }

  #addRole(id: string, { inherits, permissions }: RoleDefinition): void {
    const role = this.#roles.getOrInsert(id, { inherits: [], permissions: [] });
    role.inherits.push(...inherits);
    role.permissions.push(...permissions.map((definition) => new Permission(id, definition)));
  }
}

/** Loads the tenant's roles and groups, which stay cached until one of them changes. */
export function loadRoleRegistry(
  nodeRepository: NodeRepository,
  tracker: DependencyTracker,
): Promise<RoleRegistry> {
  return tracker.getOrCompute('roles', async (registryTracker) => {
    const nodes = await nodeRepository.listRolesAndGroups(registryTracker);
    registryTracker.addSizeEstimate(nodes.length * 4_000);
    return new RoleRegistry(nodes);
  });
}
