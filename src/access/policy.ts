import type { StoredNode, StoredVersion } from '../model/node.ts';
import { computeSha256 } from '../platform/hash.ts';
import type { AuthContext } from './condition.ts';
import type { Operation, Permission } from './permission.ts';
import {
  createVisibleNode,
  type FieldPredicate,
  getUnmaskedNode,
  isFieldVisible,
  type VisibleNode,
} from './visible-node.ts';

/** The union of the permissions in the roles of one user or agent. */
export interface SubjectPermissions {
  auth: AuthContext;
  permissions: Permission[];
}

/** Null denies the operation. `fields` is absent if it is allowed on all fields. */
type AccessDecision = { fields?: FieldPredicate } | null;

const ALLOW_ALL_FIELDS: AccessDecision = {};

/** The authorization check. An operation is allowed only if all `subjects` are allowed it. */
export class Policy {
  readonly subjects: SubjectPermissions[];
  /** An agent can read its own node regardless of its roles. */
  readonly #agentNodeId: string | undefined;
  /** Equal for equivalent policies, so that their callers can share cached values. */
  readonly fingerprint: string;

  constructor(subjects: SubjectPermissions[], agentNodeId?: string) {
    this.subjects = subjects;
    this.#agentNodeId = agentNodeId;
    const subjectKeys = subjects.map(({ auth, permissions }) => {
      const definitions = permissions.map((permission) => permission.definition);
      const usesAuth = permissions.some(({ condition }) => condition?.usesAuth);
      return [definitions, usesAuth ? auth : null];
    });
    this.fingerprint = computeSha256(JSON.stringify([subjectKeys, agentNodeId])).slice(0, 32);
  }

  evaluateAccess(operation: Operation, node: StoredNode): AccessDecision {
    if (operation === 'read' && node.id === this.#agentNodeId) return ALLOW_ALL_FIELDS;
    const restrictionsBySubject: Permission[][] = [];
    for (const { auth, permissions } of this.subjects) {
      const isApplicable = (permission: Permission): boolean =>
        !permission.findMismatch(operation, node, auth);
      const allowsAllFields = permissions.some(
        (permission) => !permission.hasFieldRestriction && isApplicable(permission),
      );
      if (allowsAllFields) continue;
      const restrictedPermissions = permissions.filter(
        (permission) => permission.hasFieldRestriction && isApplicable(permission),
      );
      if (restrictedPermissions.length === 0) return null;
      restrictionsBySubject.push(restrictedPermissions);
    }
    if (restrictionsBySubject.length === 0) return ALLOW_ALL_FIELDS;
    return {
      fields: (field) =>
        restrictionsBySubject.every((permissions) =>
          permissions.some((permission) => permission.includesField(field)),
        ),
    };
  }

  /** Returns `node` with its hidden fields masked, or null if it is hidden or undefined. */
  filterNode(node: StoredNode | undefined): VisibleNode | null {
    const decision = node && this.evaluateAccess('read', node);
    return decision ? createVisibleNode(node, decision.fields) : null;
  }

  /**
   * Returns `node` with the content of its earlier `version`, or null if this policy may not read
   * that state. A field is visible only if it is visible in both states. The name, the path and
   * `enabled` are the current ones. Every read of an earlier version passes through this method.
   */
  filterVersion(node: VisibleNode, version: StoredVersion): VisibleNode | null {
    const { number, properties, files, entry } = version;
    const fileCount = files.filter((file) => file.path !== entry).length;
    const earlierNode = { ...getUnmaskedNode(node), properties, fileCount, version: number };
    const decision = this.evaluateAccess('read', earlierNode);
    if (!decision) return null;
    if (!decision.fields && !node.mask) return createVisibleNode(earlierNode);
    return createVisibleNode(
      earlierNode,
      (field) => isFieldVisible(node, field) && (decision.fields?.(field) ?? true),
    );
  }

  filterNodes(nodes: Iterable<StoredNode>): VisibleNode[] {
    const visibleNodes: VisibleNode[] = [];
    for (const node of nodes) {
      const visibleNode = this.filterNode(node);
      if (visibleNode) visibleNodes.push(visibleNode);
    }
    return visibleNodes;
  }

  /** Whether every subject has a permission for `operation`, ignoring paths and conditions. */
  hasAnyPermission(operation: Operation): boolean {
    return this.subjects.every(({ permissions }) =>
      permissions.some(({ definition }) => definition.operations.includes(operation)),
    );
  }

  /** Returns the policy that allows what both this policy and `subject` allow. */
  withSubject(subject: SubjectPermissions): Policy {
    return new Policy([...this.subjects, subject], this.#agentNodeId);
  }
}
