import { coerceString, type Properties } from '../formats/properties.ts';
import {
  ACCESS_WORKSPACE,
  type Address,
  buildAlias,
  getLastSegment,
  type NodeLocation,
} from './address.ts';

export const SKILL = 'raisin:Skill';
export const AGENT = 'raisin:AIAgent';
export const FLOW = 'raisin:Flow';
export const BUNDLE = 'raisin:Bundle';
export const FUNCTION = 'raisin:Function';
export const DOCUMENT = 'raisin:Document';
export const FOLDER = 'raisin:Folder';
export const ROLE = 'raisin:Role';
export const GROUP = 'raisin:Group';
export const USER = 'raisin:User';

export const ORIGINS = [
  'PLATFORM',
  'PACKAGE',
  'AUTHORED',
  'PROMOTED',
  'LEARNED',
  'AGENT_WRITTEN',
] as const;
export type Origin = (typeof ORIGINS)[number];

export interface Reference {
  property: 'skills' | 'tools' | 'agent_ref';
  target: Address;
  /** In a flow, the id of the step that declares the reference. */
  step?: string;
  /** The version that the reference pins. */
  version?: number;
}

export interface StepDefinition {
  id: string;
  parent?: string;
  /** `ai_agent`, `chat`, `ai_sequence`, `or`, `competition`, `human_task` and so on. */
  kind: string;
  /** Whether the step's agent gets the index and `load-skill`. */
  loadsSkills: boolean;
  /** `agent_ref: $auto`: the step takes the run's agent. */
  takesRunAgent: boolean;
  prompt?: string;
  toolMode?: string;
}

/**
 * A node's current state, without its body. It is stored as one JSON property, which the driver
 * reads several times faster than a map; `references` are mirrored as `REFERENCES` edges.
 */
export interface StoredNode extends NodeLocation {
  id: string;
  address: Address;
  nodeType: string;
  name: string;
  properties: Properties;
  /** The effective references: those in `properties`, with the tenant's additions and removals. */
  references: Reference[];
  steps?: StepDefinition[];
  enabled: boolean;
  /** Set once `enabled` has been overridden, after which `properties` no longer determine it. */
  switched?: true;
  hasDescription: boolean;
  /** 0 for an implicit folder. */
  version: number;
  /** The digest of the current version's file manifest. */
  digest: string;
  /** The number of files, excluding the definition file. */
  fileCount: number;
  origin: Origin;
  /** The import source of the current version; absent after an edit. */
  source?: string;
  /** The import source that created the node. */
  createdFrom?: string;
  package?: string;
  createdBy: string;
  createdAt: string;
  updatedAt: string;
}

export interface FileRef {
  path: string;
  sha256: string;
  size: number;
  executable: boolean;
}

export interface StoredVersion {
  number: number;
  author: string;
  createdAt: string;
  source?: string;
  commit?: string;
  properties: Properties;
  body: string;
  /** The path of the definition file, which is one of `files`. */
  entry: string;
  files: FileRef[];
}

export function parseNode(record: string): StoredNode {
  return JSON.parse(record);
}

/** A version never changes, so whatever is derived from it can be cached under this id. */
export function getVersionId(node: { id: string; version: number }, number = node.version): string {
  return `${node.id}.${number}`;
}

export function getDescription(node: { properties: Properties }): string {
  return coerceString(node.properties.description) ?? '';
}

const IDENTITY_KINDS_BY_NODE_TYPE = new Map<string, 'role' | 'group' | 'user'>([
  [ROLE, 'role'],
  [GROUP, 'group'],
  [USER, 'user'],
]);

/** Returns the `role_id`, `group_id` or `user_id` of `node`, by default its last path segment. */
export function getIdentityId(node: StoredNode): string {
  const key = `${IDENTITY_KINDS_BY_NODE_TYPE.get(node.nodeType)}_id`;
  return coerceString(node.properties[key]) ?? getLastSegment(node.address);
}

/** The alias under which a node is found by name, if its type has one. */
export function getNameAlias(node: StoredNode): Address | undefined {
  if (node.nodeType === SKILL) return buildAlias('skill', node.name);
  if (node.nodeType === BUNDLE) return buildAlias('bundle', node.name);
  const kind = IDENTITY_KINDS_BY_NODE_TYPE.get(node.nodeType);
  if (!kind || node.workspace !== ACCESS_WORKSPACE) return undefined;
  return buildAlias(kind, getIdentityId(node));
}

export function listAliases(node: StoredNode): Address[] {
  const nameAlias = getNameAlias(node);
  return [buildAlias('id', node.id), ...(nameAlias ? [nameAlias] : [])];
}

/**
 * An implicit folder exists only while it has descendants, and is visible exactly when one of them
 * is. Were it authorized separately, an apparently empty one would disclose a hidden node.
 */
export function isImplicitFolder(node: StoredNode): boolean {
  return node.version === 0;
}
