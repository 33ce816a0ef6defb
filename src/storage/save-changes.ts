import { ApplicationError } from '../common/errors.ts';
import {
  type Address,
  buildAlias,
  buildStorageKey,
  getParentAddress,
  isAlias,
} from '../model/address.ts';
import {
  AGENT,
  BUNDLE,
  DOCUMENT,
  FLOW,
  FOLDER,
  FUNCTION,
  GROUP,
  getNameAlias,
  getVersionId,
  isImplicitFolder,
  listAliases,
  ROLE,
  SKILL,
  type StoredNode,
  type StoredVersion,
  USER,
} from '../model/node.ts';
import { compressBlob } from './blobs.ts';
import type { OrderedWrite } from './graph.ts';
import { planFolderChanges } from './plan-folder-changes.ts';
import { loadStatement, loadUnfilteredStatement, type Statement } from './statement.ts';

const UNLINK_REFERENCES = loadStatement('nodes/unlink-references');
const CONVERT_TO_PLACEHOLDER = loadStatement('nodes/convert-to-placeholder');
const SAVE_NODES = loadStatement('nodes/save-nodes');
const CREATE_CONTAINS = loadStatement('nodes/create-contains');
const ADD_ROOTS = loadStatement('nodes/add-roots');
const ADD_STEPS = loadStatement('nodes/add-steps');
const LINK_REFERENCES = loadStatement('nodes/link-references');
const LINK_ALIASES = loadUnfilteredStatement('nodes/link-aliases');
const ADD_VERSIONS = loadUnfilteredStatement<{ fileCount: number }>('versions/add-versions');

const LABELS_BY_NODE_TYPE = new Map([
  [SKILL, 'Skill'],
  [AGENT, 'Agent'],
  [FLOW, 'Flow'],
  [BUNDLE, 'Bundle'],
  [FUNCTION, 'Function'],
  [DOCUMENT, 'Document'],
  [FOLDER, 'Folder'],
  [ROLE, 'Role'],
  [GROUP, 'Group'],
  [USER, 'User'],
]);

/** A node created (no `before`), removed (no `after`), moved (two addresses) or changed in place. */
export interface NodeChange {
  before?: StoredNode;
  after?: StoredNode;
  /** The version that this change adds. */
  version?: StoredVersion;
  /** A skill's full-text fields. Set when its content or its address changes. */
  text?: Record<string, string>;
}

/** Returns the label of the skills of `tenant`, which gives each tenant its own full-text index. */
export function buildSearchLabel(tenant: string): string {
  return `Search_${Buffer.from(tenant).toString('hex')}`;
}

/** Stores already authorized changes, with their folders, steps, relationships and placeholders. */
export async function saveChanges(write: OrderedWrite, nodeChanges: NodeChange[]): Promise<void> {
  const addressChanges = nodeChanges.filter(
    ({ before, after }) => before?.address !== after?.address,
  );
  const { foldersToCreate, foldersToDelete } = await planFolderChanges(
    write,
    new Set(addressChanges.flatMap(({ after }) => after?.address ?? [])),
    new Set(addressChanges.flatMap(({ before }) => before?.address ?? [])),
  );
  const folderChanges = [
    ...foldersToCreate.map((after) => ({ after })),
    ...foldersToDelete.map((before) => ({ before })),
  ];
  const changes: NodeChange[] = [...nodeChanges, ...folderChanges];
  const treeChanges: NodeChange[] = [...addressChanges, ...folderChanges];

  const { tenant } = write;
  const buildKey = (address: Address): string => buildStorageKey(tenant, address);
  // A transaction runs statements in the order of submission, so they are pipelined.
  const pendingStatements: Promise<unknown>[] = [];
  const sendStatement = (statement: Statement, rows: unknown[]): void => {
    if (rows.length > 0) pendingStatements.push(write.runStatement(statement, { tenant, rows }));
  };
  const previousNodes = changes.flatMap(({ before }) => before ?? []);
  const savedNodes = changes.flatMap(({ after }) => after ?? []);
  const addedNodes = treeChanges.flatMap(({ after }) => after ?? []);

  sendStatement(
    UNLINK_REFERENCES,
    previousNodes
      .filter((node) => node.references.length > 0 || node.steps)
      .map((node) => buildKey(node.address)),
  );
  sendStatement(
    CONVERT_TO_PLACEHOLDER,
    treeChanges.flatMap(({ before }) => (before ? buildKey(before.address) : [])),
  );
  sendStatement(
    SAVE_NODES,
    changes.flatMap(({ after, text }) => (after ? buildNodeRow(tenant, after, text) : [])),
  );
  sendStatement(
    CREATE_CONTAINS,
    addedNodes.flatMap(({ address }) => {
      const parent = getParentAddress(address);
      return parent ? { parent: buildKey(parent), child: buildKey(address) } : [];
    }),
  );
  sendStatement(
    ADD_ROOTS,
    addedNodes.filter((node) => node.path === '/').map((node) => buildKey(node.address)),
  );
  pendingStatements.push(addVersions(write, changes));
  sendStatement(
    ADD_STEPS,
    savedNodes.flatMap((node) => buildStepRows(tenant, node)),
  );
  sendStatement(
    LINK_REFERENCES,
    savedNodes.flatMap((node) => buildReferenceRows(tenant, node)),
  );

  const aliases = new Set([...previousNodes, ...savedNodes].flatMap(listAliases));
  const targets = savedNodes.flatMap((node) => node.references.map(({ target }) => target));
  sendStatement(
    LINK_ALIASES,
    [...new Set([...aliases, ...targets.filter((target) => isAlias(target))])].map(buildKey),
  );
  for (const alias of aliases) write.invalidateKey(alias);
  for (const { address } of [...previousNodes, ...savedNodes]) write.invalidateKey(address);
  await Promise.all(pendingStatements);
}

function buildNodeRow(tenant: string, node: StoredNode, text?: Record<string, string>): object {
  const alias = getNameAlias(node);
  const label =
    node.path === '/' ? 'Workspace' : (LABELS_BY_NODE_TYPE.get(node.nodeType) ?? 'Plain');
  return {
    key: buildStorageKey(tenant, node.address),
    labels: node.nodeType === SKILL ? [label, buildSearchLabel(tenant)] : [label],
    properties: {
      ...text,
      id: node.id,
      idAlias: buildStorageKey(tenant, buildAlias('id', node.id)),
      nameAlias: alias ? buildStorageKey(tenant, alias) : null,
      record: JSON.stringify(node),
    },
  };
}

function buildReferrerKey(tenant: string, node: StoredNode, step: string | undefined): string {
  return step === undefined
    ? buildStorageKey(tenant, node.address)
    : buildStorageKey(tenant, node.address, step);
}

function buildStepRows(tenant: string, node: StoredNode): object[] {
  return (node.steps ?? []).map((step, position) => ({
    key: buildReferrerKey(tenant, node, step.id),
    parent: buildReferrerKey(tenant, node, step.parent),
    position,
  }));
}

function buildReferenceRows(tenant: string, node: StoredNode): object[] {
  return node.references.map(({ property, target, step }, position) => ({
    referrer: buildReferrerKey(tenant, node, step),
    target: buildStorageKey(tenant, target),
    property,
    position,
  }));
}

async function addVersions(write: OrderedWrite, changes: NodeChange[]): Promise<void> {
  const buildKey = (id: string): string => buildStorageKey(write.tenant, id);
  const rows = changes.flatMap(({ before, after, version }) => {
    if (!after || isImplicitFolder(after)) return [];
    // Without a new version, only a moved or restored node needs its CURRENT relationship again.
    if (!version && before?.id === after.id && before.address === after.address) return [];
    const row = { node: buildKey(after.address), key: buildKey(getVersionId(after)) };
    if (!version) return { ...row, properties: {}, files: [] };
    const { body, ...record } = version;
    const files = version.files.map((file) => ({ path: file.path, blob: buildKey(file.sha256) }));
    return {
      ...row,
      properties: { record: JSON.stringify(record), body: compressBlob(body) },
      files,
    };
  });
  if (rows.length === 0) return;
  const [result] = await write.runStatement(ADD_VERSIONS, { rows });
  if (result?.fileCount !== rows.reduce((sum, row) => sum + row.files.length, 0)) {
    throw new ApplicationError(
      'CONFLICT',
      'the blob of a file in this change is not on the server; upload the file again',
    );
  }
}
