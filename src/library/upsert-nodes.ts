import type { AuditedChange, Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import { isEnabledByProperties } from '../formats/flags.ts';
import { normalizeKey } from '../formats/property-keys.ts';
import {
  type Address,
  formatAddress,
  formatDisplayAddress,
  parseAddress,
} from '../model/address.ts';
import { buildNodeVersion, type NodeDraft, type Provenance } from '../model/draft.ts';
import { FOLDER, isImplicitFolder, listAliases, SKILL, type StoredNode } from '../model/node.ts';
import { isSkillListReference, parseDeclaredReferences } from '../model/references.ts';
import { buildFulltextFields } from './fulltext-fields.ts';

export interface UpsertOptions extends Provenance {
  /** Overwrites a version that another source or an edit created. */
  force?: boolean;
  dryRun?: boolean;
  /** The version that the change is based on; 0 for a node that must not exist yet. */
  baseVersion?: number;
  /** The fields that a partial edit sets. Undefined if the whole content is replaced. */
  fields?: string[];
  /** Authorizes the change with the `approve` permission. */
  approval?: boolean;
}

export type UpsertResult =
  | { status: 'created' | 'updated' | 'unchanged'; address: Address; id: string; version: number }
  | { status: 'rejected'; address: Address; error: ApplicationError };

/**
 * Creates or updates a node for each of `drafts`, and returns the results in the same order. A
 * rejected draft does not affect the others; throw its `error` to roll back the transaction.
 */
export async function upsertNodes(
  writer: Writer,
  drafts: NodeDraft[],
  options: UpsertOptions = {},
): Promise<UpsertResult[]> {
  const existingNodes = await writer.unfilteredNodes.loadNodesByAddress(drafts.map(formatAddress));
  const sourceId = options.package ?? options.source;
  const protectedFolders = await findProtectedFolders(writer, drafts, existingNodes, sourceId);
  const changes = new Map<Address, AuditedChange>();
  const results = drafts.map((draft): UpsertResult => {
    const address = formatAddress(draft);
    try {
      if (changes.has(address)) throw createPathConflictError(address);
      const change = planUpsert(writer, draft, existingNodes.get(address), options);
      if (protectedFolders.has(address)) throw createFolderConflictError(address);
      const { id, version } = change.after;
      if (change.action === 'none') return { status: 'unchanged', address, id, version };
      changes.set(address, change);
      return { status: change.action === 'create' ? 'created' : 'updated', address, id, version };
    } catch (error) {
      if (error instanceof ApplicationError) return { status: 'rejected', address, error };
      throw error;
    }
  });
  if (!options.dryRun) await writer.applyChanges([...changes.values()]);
  return results;
}

/** As `upsertNodes` for one draft, but throws if it is rejected. */
export async function upsertNode(
  writer: Writer,
  draft: NodeDraft,
  options?: UpsertOptions,
): Promise<void> {
  const [result] = await upsertNodes(writer, [draft], options);
  if (result?.status === 'rejected') throw result.error;
}

export function createPathConflictError(address: Address): ApplicationError {
  const cause = `path "${formatDisplayAddress(address)}" is already in use`;
  return new ApplicationError('CONFLICT', `${cause}; choose another path`);
}

export function createFolderConflictError(address: Address): ApplicationError {
  const path = formatDisplayAddress(address);
  const hint = `pass "${path}/" to put the node into that folder, or choose another path`;
  return new ApplicationError(
    'CONFLICT',
    `path "${path}" is a folder, which a node cannot replace; ${hint}`,
  );
}

/**
 * Returns the implicit folders that `drafts` must not replace. The source `sourceId` may replace a
 * folder that contains only its own nodes, as when a nested skill gains a parent, unless a grant
 * references that folder.
 */
export async function findProtectedFolders(
  { unfilteredNodes }: Writer,
  drafts: Pick<NodeDraft, 'workspace' | 'path' | 'nodeType'>[],
  existingNodes: Map<Address, StoredNode>,
  sourceId: string | undefined,
): Promise<Set<Address>> {
  const isFromOtherSource = (node: StoredNode): boolean =>
    !isImplicitFolder(node) && (node.package ?? node.createdFrom) !== sourceId;
  const isReplaceable = async (folder: StoredNode): Promise<boolean> => {
    if (sourceId === undefined) return false;
    if (await unfilteredNodes.hasMatchingDescendant(folder.address, isFromOtherSource))
      return false;
    const folderAddresses = [folder.address, ...listAliases(folder)];
    const referrers = await unfilteredNodes.listReferrers([folder.address]);
    return !referrers.some(({ references }) =>
      references.some(({ target }) => folderAddresses.includes(target)),
    );
  };
  const protectedFolders = new Set<Address>();
  for (const draft of drafts) {
    const existingNode = existingNodes.get(formatAddress(draft));
    if (!existingNode || !isImplicitFolder(existingNode) || draft.nodeType === FOLDER) continue;
    if (!(await isReplaceable(existingNode))) protectedFolders.add(existingNode.address);
  }
  return protectedFolders;
}

/** Throws if a package installed `node`, since only that package may change its content. */
export function requireUnpackagedNode(node: StoredNode): void {
  if (node.package === undefined) return;
  const hint =
    node.nodeType === SKILL
      ? `make a local override at /local/skills/${node.name}, or disable it`
      : 'change the package and install it again';
  const cause = `${formatDisplayAddress(node.address)} belongs to the package "${node.package}"`;
  throw new ApplicationError('READ_ONLY', `${cause}; ${hint}`);
}

function planUpsert(
  writer: Writer,
  draft: NodeDraft,
  existingNode: StoredNode | undefined,
  options: UpsertOptions,
): AuditedChange & { after: StoredNode } {
  const address = parseAddress(draft.path, draft.workspace);
  if (address !== formatAddress(draft) || draft.path === '/') {
    const cause = `path "${draft.path}" is not a valid node path`;
    throw new ApplicationError('BAD_INPUT', `${cause}; use a path such as /a/b`);
  }
  if (options.package !== undefined && /^\/local(\/|$)/.test(draft.path)) {
    const cause = `${draft.path} is under /local, which belongs to the installation`;
    throw new ApplicationError('FORBIDDEN', `${cause}; move it elsewhere in the package`);
  }

  const { agent, policy, actor } = writer.principal;
  const isAddressInUse = existingNode !== undefined && !isImplicitFolder(existingNode);
  const visibleNode =
    isAddressInUse && !agent && options.baseVersion !== 0 ? policy.filterNode(existingNode) : null;
  const before = visibleNode ? existingNode : undefined;
  const { node, version } = buildNodeVersion(draft, before, actor, options);
  if (before && !visibleNode?.mask && isNodeUnchanged(before, node, options)) {
    return { action: 'none', after: before };
  }

  const change = {
    action: before ? 'update' : 'create',
    before: isAddressInUse ? before : existingNode,
    after:
      before && options.source === undefined
        ? applyExplicitFieldEdits(before, node, options)
        : node,
    version,
    text: options.dryRun ? undefined : buildFulltextFields(node, draft.body, draft.textBody),
    fields: options.fields,
    approval: options.approval,
  };
  const accessError = writer.checkWriteAccess(change);
  if (accessError) throw accessError;
  if (isAddressInUse && !before) {
    throw existingNode.nodeType === FOLDER && policy.filterNode(existingNode)
      ? createFolderConflictError(address)
      : createPathConflictError(address);
  }
  if (before) requireReplaceableNode(before, node, options);
  requireBaseVersion(address, before?.version ?? 0, options.baseVersion);
  return change;
}

function isEnabledEdited(fields: string[] | undefined): boolean {
  return fields?.some((field) => normalizeKey(field) === 'enabled') ?? false;
}

function isNodeUnchanged(
  before: StoredNode,
  after: StoredNode,
  { fields }: UpsertOptions,
): boolean {
  const resetsInstallationState = isEnabledEdited(fields) || fields?.includes('skills');
  return (
    before.digest === after.digest &&
    before.nodeType === after.nodeType &&
    before.package === after.package &&
    !resetsInstallationState
  );
}

/** An edit that sets `enabled` or `skills` explicitly discards that field's installation state. */
function applyExplicitFieldEdits(
  before: StoredNode,
  after: StoredNode,
  { fields }: UpsertOptions,
): StoredNode {
  const editedNode = { ...after };
  if (isEnabledEdited(fields) && before.switched) {
    editedNode.enabled = isEnabledByProperties(after.properties);
    editedNode.switched = undefined;
  }
  if (fields?.includes('skills')) {
    editedNode.references = [
      ...parseDeclaredReferences(after.nodeType, after.properties).filter(isSkillListReference),
      ...after.references.filter((reference) => !isSkillListReference(reference)),
    ];
  }
  return editedNode;
}

function requireReplaceableNode(
  before: StoredNode,
  after: StoredNode,
  options: UpsertOptions,
): void {
  const path = formatDisplayAddress(before.address);
  if (before.package !== options.package) requireUnpackagedNode(before);
  if (before.nodeType !== after.nodeType) {
    const cause = `${path} is a ${before.nodeType}, not a ${after.nodeType}`;
    throw new ApplicationError('CONFLICT', `${cause}; delete it first, or choose another path`);
  }
  const isSameSource =
    options.package === undefined ? before.source === options.source : before.package;
  if (options.force || isSameSource || (options.source ?? options.package) === undefined) return;
  const creator = before.source === undefined ? 'an edit' : `the source "${before.source}"`;
  throw new ApplicationError(
    'CONFLICT',
    `version ${before.version} of ${path} was made by ${creator}; use --force to replace it`,
  );
}

/** Throws CONFLICT if `baseVersion` is defined and differs from `currentVersion`. */
export function requireBaseVersion(
  address: Address,
  currentVersion: number,
  baseVersion: number | undefined,
): void {
  if (baseVersion === undefined || baseVersion === currentVersion) return;
  const cause = `${formatDisplayAddress(address)} is at version ${currentVersion}, and this change is based on version ${baseVersion}`;
  throw new ApplicationError('CONFLICT', `${cause}; reload it and reapply the change`);
}
