import { isDeepStrictEqual } from 'node:util';
import {
  coerceList,
  coerceString,
  isProperties,
  type Json,
  type Properties,
} from '../formats/properties.ts';
import {
  type Address,
  buildAlias,
  formatDisplayAddress,
  isAlias,
  parseAddress,
  parseLocation,
} from './address.ts';
import { AGENT, BUNDLE, FLOW, type Reference, type StoredNode } from './node.ts';
import { parseDeclaredSteps } from './steps.ts';

type ReferenceProperty = Reference['property'];

/** Parses `/path`, `workspace:/path`, `@bundle`, a bare name, or an object with `raisin:ref`. */
export function parseReference(value: Json, property: ReferenceProperty): Reference {
  if (!isProperties(value))
    return { property, target: parseReferenceTarget(coerceString(value) ?? '', property) };
  const ref = coerceString(value['raisin:path'] ?? value['raisin:ref']) ?? '';
  const target = ref.startsWith('/')
    ? parseAddressOrDanglingAlias(ref, coerceString(value['raisin:workspace']))
    : buildAlias(ref.startsWith('@') ? 'bundle' : 'id', ref.replace(/^@/, ''));
  return value.version === undefined || value.version === null
    ? { property, target }
    : { property, target, version: Number(coerceString(value.version)) || 0 };
}

function parseReferenceTarget(rawTarget: string, property: ReferenceProperty): Address {
  const text = rawTarget.trim();
  if (text.startsWith('/')) return parseAddressOrDanglingAlias(text);
  if (text.includes(':/')) {
    const { path, workspace } = parseLocation(text);
    return parseAddressOrDanglingAlias(path, workspace);
  }
  if (property === 'tools') return buildAlias('tool', text);
  if (property === 'agent_ref') return buildAlias('id', text);
  return text.startsWith('@') ? buildAlias('bundle', text.slice(1)) : buildAlias('skill', text);
}

/** A malformed path becomes an alias that matches no node, so it is reported as dangling. */
function parseAddressOrDanglingAlias(path: string, workspace?: string): Address {
  try {
    return parseAddress(path, workspace);
  } catch {
    return buildAlias('id', path);
  }
}

function parseReferenceList(value: Json | undefined, property: ReferenceProperty): Reference[] {
  const items =
    typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : coerceList(value);
  return items.map((item) => parseReference(item, property));
}

/** Parses the references that `properties` declare. */
export function parseDeclaredReferences(nodeType: string, properties: Properties): Reference[] {
  if (nodeType === AGENT) {
    return [
      ...parseReferenceList(properties.skills, 'skills'),
      ...parseReferenceList(properties.tools, 'tools'),
    ];
  }
  if (nodeType === BUNDLE)
    return parseReferenceList(properties.skills ?? properties.members, 'skills');
  if (nodeType !== FLOW) return [];
  return parseDeclaredSteps(properties).flatMap(({ definition, agent, skills }) =>
    [
      ...(agent ? [parseReference(agent, 'agent_ref')] : []),
      ...parseReferenceList(skills, 'skills'),
    ].map((reference) => ({ ...reference, step: definition.id })),
  );
}

/**
 * Returns the effective references after the declaration of `before` changes to `declared`. Grants,
 * ungrants and moves are the difference between the previous declaration and the previous effective
 * references, and they persist across the change.
 */
export function mergeReferenceOverrides(before: StoredNode, declared: Reference[]): Reference[] {
  const groupByList = (references: Reference[]) => Map.groupBy(references, buildListKey);
  const previousLists = groupByList(parseDeclaredReferences(before.nodeType, before.properties));
  const effectiveLists = groupByList(before.references);
  const declaredLists = groupByList(declared);
  return [...new Set([...declaredLists.keys(), ...effectiveLists.keys()])].flatMap((listKey) => {
    const previous = previousLists.get(listKey) ?? [];
    const effective = effectiveLists.get(listKey) ?? [];
    const next = declaredLists.get(listKey) ?? [];
    if (isDeepStrictEqual(previous, next)) return effective;
    // Only a move changes the other lists, so a new declaration replaces them.
    if (listKey !== buildListKey({ property: 'skills' })) return next;
    const added = effective.filter(
      (reference) => !previous.some((other) => isDeepStrictEqual(reference, other)),
    );
    const removed = previous.filter(
      (reference) => !effective.some(({ target }) => target === reference.target),
    );
    const overriddenTargets = new Set([...added, ...removed].map(({ target }) => target));
    return [...next.filter(({ target }) => !overriddenTargets.has(target)), ...added];
  });
}

function buildListKey({ step, property }: Pick<Reference, 'step' | 'property'>): string {
  return JSON.stringify([step, property]);
}

/** Whether the reference belongs to a node's `skills`, and not to its `tools` or to a step. */
export function isSkillListReference({ property, step }: Reference): boolean {
  return property === 'skills' && step === undefined;
}

/** The inverse of `parseReference`. */
export function serializeReference({ target, version }: Reference): Json {
  const pin: Properties = version === undefined ? {} : { version };
  if (isAlias(target, 'id')) return { 'raisin:ref': parseLocation(target).path.slice(1), ...pin };
  if (isAlias(target)) return formatDisplayAddress(target);
  const { workspace, path } = parseLocation(target);
  return { 'raisin:ref': path, 'raisin:workspace': workspace, ...pin };
}
