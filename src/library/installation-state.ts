import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../access/caller.ts';
import { getUnmaskedNode, type VisibleNode } from '../access/visible-node.ts';
import type { AuditedChange, Writer } from '../access/writer.ts';
import type { Address } from '../model/address.ts';
import type { Reference } from '../model/node.ts';
import { isSkillListReference } from '../model/references.ts';
import { EXPECTED_AGENT_TYPE, EXPECTED_SKILL_TYPE } from './edit-node.ts';

// These changes are installation state: they are allowed on a package's nodes, create no version,
// and persist across reinstalls and re-imports.

export function setSkillEnabled(caller: Caller, address: Address, enabled: boolean): Promise<void> {
  return caller.runWrite(
    async (writer) =>
      setEnabledOverride(writer, await writer.requireNode(address, EXPECTED_SKILL_TYPE), enabled),
    { isRevocation: !enabled, orderKey: address },
  );
}

export function setAgentEnabled(caller: Caller, address: Address, enabled: boolean): Promise<void> {
  return caller.runWrite(
    async (writer) =>
      setEnabledOverride(writer, await writer.requireNode(address, EXPECTED_AGENT_TYPE), enabled),
    { isRevocation: !enabled, orderKey: address },
  );
}

/** Sets `enabled` on a node, overriding the value in its properties. */
export function setEnabledOverride(
  writer: Writer,
  node: VisibleNode,
  enabled: boolean,
): Promise<void> {
  const before = getUnmaskedNode(node);
  return applyChangeIfModified(writer, {
    action: enabled ? 'enable' : 'disable',
    before,
    after: { ...before, enabled, switched: true },
    fields: ['enabled'],
  });
}

/** Replaces the skill references of `agent` with the result of `edit`. */
export function editSkillList(
  writer: Writer,
  agent: VisibleNode,
  edit: (references: Reference[]) => Reference[],
  auditFields: Pick<AuditedChange, 'action' | 'detail' | 'approval'>,
): Promise<void> {
  const before = getUnmaskedNode(agent);
  const references = [
    ...edit(before.references.filter(isSkillListReference)),
    ...before.references.filter((reference) => !isSkillListReference(reference)),
  ];
  const after = { ...before, references };
  return applyChangeIfModified(writer, { ...auditFields, before, after, fields: ['skills'] });
}

async function applyChangeIfModified(writer: Writer, change: AuditedChange): Promise<void> {
  const accessError = writer.checkWriteAccess(change);
  if (accessError) throw accessError;
  if (!isDeepStrictEqual(change.before, change.after)) await writer.applyChanges([change]);
}
