import { applyCodexPolicy, buildCodexPolicyMarker } from '../formats/codex-metadata.ts';
import { isEnabledByProperties } from '../formats/flags.ts';
import { coerceString, type Properties } from '../formats/properties.ts';
import { computeSha256 } from '../platform/hash.ts';
import { createRandomId } from '../platform/ids.ts';
import { type Address, formatAddress, getLastSegment, type NodeLocation } from './address.ts';
import {
  BUNDLE,
  type FileRef,
  FLOW,
  getDescription,
  type Origin,
  SKILL,
  type StoredNode,
  type StoredVersion,
} from './node.ts';
import { mergeReferenceOverrides, parseDeclaredReferences } from './references.ts';
import { parseDeclaredSteps } from './steps.ts';

/** The content of a node's next version. The blobs of `files` must already be stored. */
export interface NodeDraft extends NodeLocation {
  nodeType: string;
  properties: Properties;
  body: string;
  /** The path of the definition file, which is one of `files`. */
  entry: string;
  files: FileRef[];
  /** The body's full-text field. It is expensive, so it is computed before the lock is acquired. */
  textBody?: string;
}

export interface Provenance {
  /** For a new node; the default is `PACKAGE` for a package and `AUTHORED` otherwise. */
  origin?: Origin;
  /** The import source. An edit has none. */
  source?: string;
  commit?: string;
  package?: string;
}

/** Returns a digest that is equal exactly when two manifests contain the same files. */
export function computeManifestDigest(files: Omit<FileRef, 'size'>[]): string {
  const lines = files.map((file) => JSON.stringify([file.path, file.sha256, file.executable]));
  return computeSha256(lines.sort().join('\n')).slice(0, 32);
}

export function createFileRef(path: string, bytes: Uint8Array, executable = false): FileRef {
  const marker = buildCodexPolicyMarker(path, bytes);
  return { path, sha256: computeSha256(bytes), size: bytes.length, executable, ...marker };
}

/** Builds the node and the version for `draft`. `before` is the node's previous state, if any. */
export function buildNodeVersion(
  draft: NodeDraft,
  before: StoredNode | undefined,
  author: string,
  provenance: Provenance,
): { node: StoredNode; version: StoredVersion } {
  const { workspace, path, nodeType, body, entry, files } = draft;
  const properties =
    nodeType === SKILL ? applyCodexPolicy(draft.properties, files) : draft.properties;
  const { source, commit } = provenance;
  const address = formatAddress(draft);
  const now = new Date().toISOString();
  const declaredReferences = parseDeclaredReferences(nodeType, properties);
  const number = (before?.version ?? 0) + 1;
  const origin =
    provenance.package === undefined
      ? (before?.origin ?? provenance.origin ?? 'AUTHORED')
      : (provenance.origin ?? 'PACKAGE');
  const node: StoredNode = {
    id: before?.id ?? createRandomId(),
    address,
    workspace,
    path,
    nodeType,
    name: getNodeName(nodeType, properties, address),
    properties,
    references: before ? mergeReferenceOverrides(before, declaredReferences) : declaredReferences,
    steps:
      nodeType === FLOW ? parseDeclaredSteps(properties).map((step) => step.definition) : undefined,
    enabled: before?.switched ? before.enabled : isEnabledByProperties(properties),
    switched: before?.switched,
    hasDescription: getDescription(draft).trim() !== '',
    version: number,
    digest: computeManifestDigest(files),
    fileCount: files.filter((file) => file.path !== entry).length,
    origin,
    source,
    createdFrom: before ? before.createdFrom : source,
    package: provenance.package,
    createdBy: before?.createdBy ?? author,
    createdAt: before?.createdAt ?? now,
    updatedAt: now,
  };
  const version = {
    number,
    author,
    createdAt: now,
    source,
    commit,
    properties,
    body,
    entry,
    files,
  };
  return { node, version };
}

function getNodeName(nodeType: string, properties: Properties, address: Address): string {
  const hasNameProperty = nodeType === SKILL || nodeType === BUNDLE;
  return (hasNameProperty ? coerceString(properties.name) : undefined) ?? getLastSegment(address);
}
