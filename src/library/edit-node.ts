import { createForbiddenError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';

import { parseNodeFile } from '../formats/node-file.ts';
import { parseSkill } from '../formats/parse-skill.ts';
import { coerceString } from '../formats/properties.ts';
import { normalizeKey } from '../formats/property-keys.ts';
import {
  ACCESS_WORKSPACE,
  type Address,
  formatDisplayAddress,
  parseLocation,
} from '../model/address.ts';
import { buildDraft, type DraftWithDefinition, type NodeEdit } from '../model/build-draft.ts';
import { INSTALLATION_SKILLS_ADDRESS } from '../model/global-skills.ts';
import { AGENT, FOLDER, SKILL } from '../model/node.ts';
import { yieldToEventLoop } from '../platform/cooperative-scheduler.ts';
import { type Destination, resolveDestination } from './destination.ts';
import { requireBaseVersion, type UpsertOptions, upsertNode } from './upsert-nodes.ts';
import { requireVersion } from './versions.ts';

export const EXPECTED_SKILL_TYPE = { nodeType: SKILL, noun: 'skill' };
export const EXPECTED_AGENT_TYPE = { nodeType: AGENT, noun: 'agent' };

/** The properties whose modification can revoke access. */
const ACCESS_PROPERTIES = new Set(['enabled', 'skills', 'members', 'roles', 'global-skills']);

/** Creates a node at `destination`, or inside it under the node's name, and returns its address. */
export async function createNode(
  caller: Caller,
  destination: Destination,
  nodeType: string,
  edit: NodeEdit,
): Promise<Address> {
  // A request can contain many creations, and each parse blocks the event loop.
  await yieldToEventLoop();
  // The path of a new folder may end in a slash too, and then names that folder.
  const address =
    nodeType === FOLDER
      ? destination.address
      : resolveDestination(destination, () => findDeclaredName(nodeType, edit));
  const draft = buildDraft(address, nodeType, edit);
  await caller.runWrite((writer) => upsertNodeWithDefinition(writer, draft, { baseVersion: 0 }), {
    orderKey: address,
  });
  return address;
}

function findDeclaredName(nodeType: string, { content, properties }: NodeEdit): string | undefined {
  if (content === undefined) return coerceString(properties?.name);
  const bytes = Buffer.from(content);
  const skill = nodeType === SKILL ? parseSkill(bytes, 'SKILL.md').skill : undefined;
  return coerceString((skill ?? parseNodeFile(bytes, '.node.yaml').node)?.properties.name);
}

/** Creates a version. Fields that `edit` does not set are retained, including hidden fields. */
export function updateNode(
  caller: Caller,
  address: Address,
  baseVersion: number,
  edit: NodeEdit,
): Promise<void> {
  const editedFields = [
    ...Object.keys(edit.properties ?? {}),
    ...(edit.body === undefined ? [] : ['body']),
  ];
  const isRevocation =
    parseLocation(address).workspace === ACCESS_WORKSPACE ||
    editedFields.some((field) => ACCESS_PROPERTIES.has(normalizeKey(field)));
  return caller.runWrite(
    async (writer) => {
      const node = await writer.requireNode(address);
      // The edit is parsed under the tenant's lock, so a caller who may not update is rejected first.
      const accessError = caller.checkAccess('update', node);
      if (accessError) throw accessError;
      requireBaseVersion(address, node.version, baseVersion);
      const fields = edit.content === undefined ? editedFields : undefined;
      const [base] = await writer.loadUnfilteredVersions([node]);
      const draft = buildDraft(address, node.nodeType, edit, base);
      await upsertNodeWithDefinition(writer, draft, { baseVersion, fields });
    },
    { isRevocation, orderKey: address },
  );
}

/** Creates a version with the content of version `number`. */
export function restoreVersion(caller: Caller, address: Address, number: number): Promise<void> {
  return caller.runWrite(async (writer) => {
    const node = await writer.requireNode(address);
    const { node: earlierNode, ...version } = await requireVersion(caller, node, number);
    // A masked version lacks its hidden fields, so storing it would drop them.
    if (earlierNode.mask) {
      throw createForbiddenError(
        `restore version ${number} of ${formatDisplayAddress(address)}, as your roles cannot read all of its fields`,
      );
    }
    await upsertNode(writer, { ...node, ...version }, { baseVersion: node.version });
  });
}

/**
 * Copies a skill into `/local/skills`, where it is editable and shadows a package's global skill.
 */
export function overrideSkill(caller: Caller, address: Address): Promise<Address> {
  return caller.runWrite(async (writer) => {
    const node = await writer.requireNode(address, EXPECTED_SKILL_TYPE);
    const version = await requireVersion(caller, node, node.version);
    if (node.mask) {
      const cause = `cannot override ${formatDisplayAddress(address)}: your roles cannot read all of its fields`;
      throw new ApplicationError('FORBIDDEN', `${cause}; ask an admin to create the override`);
    }
    const overrideAddress = `${INSTALLATION_SKILLS_ADDRESS}/${node.name}`;
    const draft = { ...version, ...parseLocation(overrideAddress), nodeType: SKILL };
    await upsertNode(writer, draft, { baseVersion: 0 });
    return overrideAddress;
  });
}

/** Stores the definition file of `draft` and upserts its node, in the transaction of `writer`. */
export async function upsertNodeWithDefinition(
  writer: Writer,
  { draft, definitionBytes }: DraftWithDefinition,
  options: UpsertOptions,
): Promise<void> {
  await writer.storeBlobs([definitionBytes]);
  await upsertNode(writer, draft, options);
}
