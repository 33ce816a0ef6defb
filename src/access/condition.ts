import { type CelInput, celEnv, parse, plan } from '@bufbuild/cel';
import { LRUCache } from 'lru-cache';
import { getErrorMessage } from '../common/errors.ts';
import { isProperties, type Json } from '../formats/properties.ts';
import type { StoredNode } from '../model/node.ts';

/** The value of `auth` in a condition. */
export type AuthContext = { user_id: string; email?: string; roles: string[]; groups: string[] };

type CelExpression = ReturnType<typeof parse>['expr'];

const CEL_ENVIRONMENT = celEnv();
const AUTH_FIELDS = ['user_id', 'email', 'roles', 'groups'];
const CEL_TYPE_NAMES = 'bool bytes double int list map null_type string type uint'.split(' ');

/** Each edit of a role rebuilds the `RoleRegistry`, and parsing is most of that cost. */
const COMPILED_CONDITIONS = new LRUCache<string, Condition>({
  max: 5_000,
  memoMethod: (text) => new Condition(text),
});

/** Throws if `text` does not compile, or uses an unknown identifier. */
export function compileCondition(text: string): Condition {
  return COMPILED_CONDITIONS.memo(text);
}

/** A CEL expression over `auth` and `node`. */
export class Condition {
  readonly #program: (bindings: Record<string, CelInput>) => unknown;
  #usesAuth = false;

  constructor(text: string) {
    const parsed = parse(text);
    this.#validateIdentifiers(parsed.expr, []);
    this.#program = plan(CEL_ENVIRONMENT, parsed);
  }

  /** Whether the result can differ between callers. */
  get usesAuth(): boolean {
    return this.#usesAuth;
  }

  /** The evaluator returns errors as truthy values, so only `true` itself allows. */
  isSatisfied(auth: AuthContext, node: StoredNode): boolean {
    return this.#evaluateExpression(auth, node) === true;
  }

  /** Describes the result of a condition that is not satisfied. */
  formatDenialReason(auth: AuthContext, node: StoredNode): string {
    const result = this.#evaluateExpression(auth, node);
    if (result === false) return 'is false';
    return result instanceof Error ? `fails (${getErrorMessage(result)})` : 'is not a boolean';
  }

  #evaluateExpression(auth: AuthContext, node: StoredNode): unknown {
    const variables = convertToCelMap(node.properties)
      .set('enabled', node.enabled)
      .set('id', node.id)
      .set('name', node.name)
      .set('path', node.path)
      .set('node_type', node.nodeType)
      .set('workspace', node.workspace)
      .set('created_by', node.createdBy);
    return this.#program({ auth, node: variables });
  }

  /**
   * The evaluator detects an unknown name only at run time, where it would silently deny access.
   */
  #validateIdentifiers(expression: CelExpression | undefined, boundNames: string[]): void {
    const kind = expression?.exprKind;
    const validateChildren = (...children: (CelExpression | undefined)[]): void => {
      for (const child of children) this.#validateIdentifiers(child, boundNames);
    };
    if (kind?.case === 'identExpr' && !boundNames.includes(kind.value.name)) {
      const { name } = kind.value;
      if (name === 'auth') this.#usesAuth = true;
      else if (name !== 'node' && !CEL_TYPE_NAMES.includes(name)) {
        throw new Error(`"${name}" is unknown, and the variables are auth and node`);
      }
    } else if (kind?.case === 'selectExpr') {
      const { operand, field } = kind.value;
      const name = operand?.exprKind.case === 'identExpr' ? operand.exprKind.value.name : '';
      if (name === 'auth' && !boundNames.includes(name) && !AUTH_FIELDS.includes(field)) {
        throw new Error(`auth has no "${field}", only ${AUTH_FIELDS.join(', ')}`);
      }
      validateChildren(operand);
    } else if (kind?.case === 'callExpr') {
      const { function: name, target, args } = kind.value;
      if (/^[a-z]/i.test(name) && !CEL_ENVIRONMENT.funcs.find(name)) {
        throw new Error(`there is no function "${name}"`);
      }
      validateChildren(target, ...args);
    } else if (kind?.case === 'listExpr') {
      validateChildren(...kind.value.elements);
    } else if (kind?.case === 'structExpr') {
      for (const { keyKind, value } of kind.value.entries) {
        validateChildren(keyKind.case === 'mapKey' ? keyKind.value : undefined, value);
      }
    } else if (kind?.case === 'comprehensionExpr') {
      const { iterVar, iterVar2, accuVar, iterRange, loopStep } = kind.value;
      validateChildren(iterRange);
      this.#validateIdentifiers(loopStep, [...boundNames, iterVar, iterVar2, accuVar]);
    }
  }
}

/** Uses a `Map`, because the evaluator interprets an object's `constructor` and `$typeName`. */
function convertToCelMap(properties: Record<string, Json>): Map<string, CelInput> {
  const map = new Map<string, CelInput>();
  for (const [key, value] of Object.entries(properties)) map.set(key, convertToCelInput(value));
  return map;
}

function convertToCelInput(value: Json): CelInput {
  if (Array.isArray(value)) return value.map(convertToCelInput);
  return isProperties(value) ? convertToCelMap(value) : value;
}
