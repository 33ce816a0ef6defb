import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../../access/caller.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import type { Address } from '../../model/address.ts';
import type { Reference } from '../../model/node.ts';
import { parseDeclaredReferences } from '../../model/references.ts';
import {
  buildReferenceKey,
  computeExportedDigest,
  type EffectiveReference,
  type NodeState,
} from '../../sources/state-file.ts';

/** Returns the path of `address` within an export, or undefined if the export does not contain it. */
export type ExportedPathLookup = (address: Address) => string | undefined;

/**
 * Returns the installation state of `node`, or undefined if its files describe it completely.
 * `node` must have no hidden fields. References to nodes that `caller` cannot read are omitted.
 */
export async function collectNodeState(
  caller: Caller,
  node: VisibleNode,
  path: string,
  findExportedPath: ExportedPathLookup,
): Promise<NodeState | undefined> {
  const enabled = node.switched ? node.enabled : undefined;
  const declaredReferences = parseDeclaredReferences(node.nodeType, node.properties);
  const declaredByKey = Map.groupBy(declaredReferences, buildReferenceKey);

  async function toEffectiveReferences(reference: Reference): Promise<EffectiveReference[]> {
    const { version, ...unpinnedReference } = reference;
    const declarations = declaredByKey.get(buildReferenceKey(reference));
    if (declarations?.some((declaration) => declaration.version === version)) {
      return [{ ...unpinnedReference, declared: true }];
    }
    const target = await caller.findNode(reference.target);
    // Only an admin may distinguish a dangling reference from a reference to a hidden node.
    if (!target && !declarations && !caller.principal.isAdmin) return [];
    const exportedPath = declarations ? undefined : findExportedPath(reference.target);
    if (version === undefined) return [{ ...unpinnedReference, exportedPath }];
    const pinnedVersion = target && !target.mask ? await caller.loadVersion(target, version) : null;
    const digest = pinnedVersion ? computeExportedDigest(pinnedVersion) : undefined;
    return [{ ...unpinnedReference, exportedPath, pin: { version, digest } }];
  }

  const references = (await Promise.all(node.references.map(toEffectiveReferences))).flat();
  const keys = references.map(buildReferenceKey);
  const isAsDeclared =
    references.every((reference) => reference.declared) &&
    isDeepStrictEqual(keys, declaredReferences.map(buildReferenceKey));
  if (isAsDeclared) return enabled === undefined ? undefined : { path, enabled };
  const effectiveKeys = new Set(keys);
  const removedReferences = declaredReferences
    .filter((reference) => !effectiveKeys.has(buildReferenceKey(reference)))
    .map(({ property, step, target }) => ({ property, step, target }));
  return { path, enabled, references, removedReferences };
}
