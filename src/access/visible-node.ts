import { memoizeByObject } from '../common/memoize-by-object.ts';
import type { Properties } from '../formats/properties.ts';
import { normalizeKey } from '../formats/property-keys.ts';
import type { StoredNode, StoredVersion } from '../model/node.ts';

declare const visibleNodeBrand: unique symbol;
const UNMASKED_NODE = Symbol('unmaskedNode');

/** Tests a field of a node: a property name, `body`, `files` or `enabled`. */
export type FieldPredicate = (field: string) => boolean;

/**
 * A node that a caller may read, without its hidden fields. Only the access layer creates one, and
 * loading a body, a version or a file requires one.
 */
export interface VisibleNode extends StoredNode {
  readonly [visibleNodeBrand]: true;
  /** Present when some field may be hidden. */
  readonly mask?: { isVisible: FieldPredicate; [UNMASKED_NODE]: StoredNode };
}

export function isFieldVisible(node: VisibleNode, field: string): boolean {
  return node.mask?.isVisible(field) ?? true;
}

/** Properties that restrict. Hiding one must not lift the restriction. */
const ENFORCED_PROPERTY_PATTERN =
  /^(global-skills|(fallback-for|requires)-(tools|servers)|(allowed|blocked)-tools|disable-model-invocation|user-invocable)$/;

/** Returns the restrictive properties, including hidden ones. Never return them to a user. */
export function getEnforcedProperties(node: StoredNode | VisibleNode): Properties {
  return pickEnforcedProperties(getUnmaskedNode(node).properties);
}

const pickEnforcedProperties = memoizeByObject((properties: Properties) =>
  pickProperties(properties, (key) => ENFORCED_PROPERTY_PATTERN.test(normalizeKey(key))),
);

/** Returns `node` with its hidden fields. A test lists the files that may call this. */
export function getUnmaskedNode(node: StoredNode | VisibleNode): StoredNode {
  return ('mask' in node ? node.mask?.[UNMASKED_NODE] : undefined) ?? node;
}

/** Brands an authorized `node`, and removes the fields for which `isVisible` is false. */
export function createVisibleNode(node: StoredNode, isVisible?: FieldPredicate): VisibleNode {
  if (!isVisible) return node as VisibleNode;
  const areStepsVisible = isVisible('workflow_data');
  // A bundle may list its skills under `members`.
  const listKey =
    'members' in node.properties && !('skills' in node.properties) ? 'members' : 'skills';
  return {
    ...node,
    properties: pickProperties(node.properties, isVisible),
    references: node.references.filter(({ property, step }) =>
      step === undefined ? isVisible(property === 'skills' ? listKey : property) : areStepsVisible,
    ),
    steps: areStepsVisible ? node.steps : undefined,
    fileCount: isVisible('files') ? node.fileCount : 0,
    digest: '',
    mask: { isVisible, [UNMASKED_NODE]: node },
  } as VisibleNode;
}

/** Applies the mask of `node`. The definition file contains every field, so it is removed too. */
export function maskVersion(node: VisibleNode, version: StoredVersion): StoredVersion {
  if (!node.mask) return version;
  const { isVisible } = node.mask;
  return {
    ...version,
    properties: pickProperties(version.properties, isVisible),
    body: isVisible('body') ? version.body : '',
    files: isVisible('files') ? version.files.filter((file) => file.path !== version.entry) : [],
  };
}

function pickProperties(properties: Properties, predicate: FieldPredicate): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([key]) => predicate(key)));
}
