import { isDeepStrictEqual } from 'node:util';
import {
  AGENT,
  BUNDLE,
  GROUP,
  type Reference,
  ROLE,
  SKILL,
  type StoredNode,
  USER,
} from '../../model/node.ts';
import { isSkillListReference, parseDeclaredReferences } from '../../model/references.ts';
import { buildReferenceKey, STATE_FILE_NAME } from '../../sources/state-file.ts';
import type { LocatedReference, LocatedState } from './locate-state.ts';

const TYPES_WITH_ENABLED = [SKILL, AGENT, USER, GROUP, ROLE];

/** Returns an error message if `state` sets a field that `node` does not have. */
export function validateState(node: StoredNode, state: LocatedState): string | undefined {
  const hint = 'correct the file or export again';
  if (state.enabled !== undefined && !TYPES_WITH_ENABLED.includes(node.nodeType)) {
    return `${STATE_FILE_NAME} sets "enabled", which a ${node.nodeType} does not have; ${hint}`;
  }
  const hasList = ({ property, step }: LocatedReference): boolean => {
    if (step !== undefined) return node.steps?.some(({ id }) => id === step) ?? false;
    if (node.nodeType === AGENT) return property !== 'agent_ref';
    return node.nodeType === BUNDLE && property === 'skills';
  };
  const invalidReference = state.references?.find(
    (reference) => !reference.declared && !hasList(reference),
  );
  if (!invalidReference) return undefined;
  const { property, step } = invalidReference;
  const listName = `"${property}"${step ? ` of the step "${step}"` : ''}`;
  return `${STATE_FILE_NAME} sets ${listName}, which this ${node.nodeType} does not have; ${hint}`;
}

/** Applies the entire state to `node`. `getPinnedVersion` maps a pin to a local version number. */
export function mergeState(
  node: StoredNode,
  { enabled, references, removedReferences = [] }: LocatedState,
  getPinnedVersion: (reference: LocatedReference) => number,
): StoredNode {
  const override = enabled === undefined ? {} : { enabled, switched: true as const };
  if (!references && removedReferences.length === 0) return { ...node, ...override };
  const declaredReferences = parseDeclaredReferences(node.nodeType, node.properties);
  const declaredByKey = Map.groupBy(declaredReferences, buildReferenceKey);
  const listedReferences = (references ?? []).flatMap((reference): Reference[] => {
    if (reference.declared)
      return declaredByKey.get(buildReferenceKey(reference))?.splice(0, 1) ?? [];
    const { property, target, step, pin } = reference;
    const version = pin ? { version: getPinnedVersion(reference) } : {};
    return [{ property, target, ...version, ...(step === undefined ? {} : { step }) }];
  });
  // The node's file may have been edited after the export.
  const stateKeys = new Set([...listedReferences, ...removedReferences].map(buildReferenceKey));
  const addedReferences = declaredReferences.filter(
    (reference) => !stateKeys.has(buildReferenceKey(reference)),
  );
  return { ...node, ...override, references: [...listedReferences, ...addedReferences] };
}

/**
 * Applies only the parts of `state` that remove access. An export can be older than a
 * revocation, so it never enables, grants, pins or reorders on a node that already exists.
 */
export function mergeRestrictions(node: StoredNode, state: LocatedState): StoredNode {
  const override = state.enabled === false ? { enabled: false, switched: true as const } : {};
  const removedKeys = new Set(
    state.removedReferences?.filter(isSkillListReference).map(buildReferenceKey),
  );
  const references = node.references.filter(
    (reference) => node.nodeType !== AGENT || !removedKeys.has(buildReferenceKey(reference)),
  );
  return { ...node, ...override, references };
}

/** Lists the fields that differ between `before` and `after`, named as in permissions. */
export function listChangedFields(before: StoredNode, after: StoredNode): string[] {
  const getField = ({ property, step }: Reference): string =>
    step === undefined ? property : 'workflow_data';
  const [oldLists, newLists] = [before, after].map((node) =>
    Map.groupBy(node.references, getField),
  );
  const fields = new Set([...before.references, ...after.references].map(getField));
  const hasNewOverride = before.enabled !== after.enabled || before.switched !== after.switched;
  return [
    ...(hasNewOverride ? ['enabled'] : []),
    ...[...fields].filter(
      (field) => !isDeepStrictEqual(oldLists?.get(field), newLists?.get(field)),
    ),
  ];
}
