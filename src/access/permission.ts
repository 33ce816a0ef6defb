import { z } from 'zod';
import { getErrorMessage } from '../common/errors.ts';
import { normalizeKey } from '../formats/property-keys.ts';
import { MAX_PATH_LENGTH } from '../model/address.ts';
import type { StoredNode } from '../model/node.ts';
import { type AuthContext, type Condition, compileCondition } from './condition.ts';
import { compileGlob } from './glob.ts';

export const OPERATIONS = ['read', 'create', 'update', 'delete', 'approve'] as const;
export type Operation = (typeof OPERATIONS)[number];

const MAX_CONDITION_LENGTH = 4_000;

// A nested name such as `metadata.cost` would appear to hide a value, but would have no effect.
const fieldsSchema = z.array(
  z.string().regex(/^[^.*]+$/, 'name a whole top-level field, without "." or "*"'),
);

export const permissionSchema = z
  .strictObject({
    path: z
      .string()
      .max(MAX_PATH_LENGTH)
      .regex(/^(\/|\*\*)/, 'a path starts with / or **'),
    operations: z.array(z.enum(OPERATIONS)),
    workspace: z.string().optional(),
    node_types: z.array(z.string()).optional(),
    fields: fieldsSchema.optional(),
    except_fields: fieldsSchema.optional(),
    condition: z
      .string()
      .max(MAX_CONDITION_LENGTH, { abort: true })
      .superRefine((condition, context) => {
        try {
          compileCondition(condition);
        } catch (error) {
          context.addIssue(
            `it does not compile: ${getErrorMessage(error).replace('<input>:', 'at ')}`,
          );
        }
      })
      .optional(),
  })
  .refine(
    (definition) => !(definition.fields && definition.except_fields),
    'use fields or except_fields, not both',
  );

export type PermissionDefinition = z.infer<typeof permissionSchema>;

type PermissionMismatch = 'operations' | 'workspace' | 'node_types' | 'path' | 'condition';

/** A compiled permission of a role. */
export class Permission {
  readonly role: string;
  readonly definition: PermissionDefinition;
  readonly condition: Condition | undefined;
  readonly #isPathMatch: (path: string) => boolean;
  readonly #listedFields: Set<string>;

  constructor(role: string, definition: PermissionDefinition) {
    this.role = role;
    this.definition = definition;
    const { path, condition, fields, except_fields } = definition;
    this.#isPathMatch = compileGlob(path);
    this.#listedFields = new Set((fields ?? except_fields)?.map(normalizeKey));
    this.condition = condition === undefined ? undefined : compileCondition(condition);
  }

  get hasFieldRestriction(): boolean {
    return this.definition.fields !== undefined || this.#listedFields.size > 0;
  }

  /** A listed field matches every spelling of its key. */
  includesField(field: string): boolean {
    return this.#listedFields.has(normalizeKey(field)) === (this.definition.fields !== undefined);
  }

  /** Returns the first key of the definition that does not match, or undefined if all match. */
  findMismatch(
    operation: Operation,
    node: StoredNode,
    auth: AuthContext,
  ): PermissionMismatch | undefined {
    const { operations, workspace, node_types } = this.definition;
    if (!operations.includes(operation)) return 'operations';
    if (workspace !== undefined && workspace !== node.workspace) return 'workspace';
    if (node_types && !node_types.includes(node.nodeType)) return 'node_types';
    if (!this.#isPathMatch(node.path)) return 'path';
    if (this.condition && !this.condition.isSatisfied(auth, node)) return 'condition';
    return undefined;
  }
}
