import { createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { Writer } from '../access/writer.ts';
import { ApplicationError } from '../common/errors.ts';
import type { Json } from '../formats/properties.ts';
import { EXPECTED_AGENT_TYPE } from '../library/edit-node.ts';
import { editSkillList } from '../library/installation-state.ts';
import {
  type Address,
  formatDisplayAddress,
  getDescendantPrefix,
  isAlias,
} from '../model/address.ts';
import { BUNDLE, FOLDER, listAliases, type Reference, SKILL } from '../model/node.ts';
import { isSkillListReference, parseReference } from '../model/references.ts';
import type { GrantCandidate } from './candidate-collector.ts';
import { resolveGrant } from './resolve-grant.ts';

/** Adds a skill, folder or bundle to an agent. `rawReference` is a path, a name or `@bundle`. */
export function grantSkill(
  caller: Caller,
  address: Address,
  rawReference: string,
  version?: number,
): Promise<void> {
  return caller.runWrite(
    async (writer) => {
      const agent = await writer.requireNode(address, EXPECTED_AGENT_TYPE);
      const { target } = parseReference(rawReference, 'skills');
      const node = await findUniqueNode(writer, target);
      if (!node) throw createNotFoundError(target, 'skill, folder or bundle');
      if (![SKILL, FOLDER, BUNDLE].includes(node.nodeType)) {
        const cause = `${formatDisplayAddress(node.address)} is a ${node.nodeType}`;
        throw new ApplicationError('BAD_INPUT', `${cause}; grant a skill, a folder or a bundle`);
      }
      if (
        version !== undefined &&
        (node.nodeType !== SKILL || !(await caller.findNodeAtVersion(node, version)))
      ) {
        throw createNotFoundError(node.address, `version ${version} of a skill`);
      }
      await addSkillReference(writer, agent, node.address, { version });
    },
    { orderKey: address },
  );
}

/** Appends a reference to `target` to the skills of `agent`, or replaces the existing one. */
export function addSkillReference(
  writer: Writer,
  agent: VisibleNode,
  target: Address,
  { version, approval }: { version?: number; approval?: boolean } = {},
): Promise<void> {
  const newReference: Reference = { property: 'skills', target, ...(version ? { version } : {}) };
  const edit = (references: Reference[]): Reference[] =>
    references.some((reference) => reference.target === target)
      ? references.map((reference) => (reference.target === target ? newReference : reference))
      : [...references, newReference];
  const detail = formatDisplayAddress(target);
  return editSkillList(writer, agent, edit, { action: 'grant', detail, approval });
}

/**
 * Removes a reference from an agent. Throws CONFLICT if the skill would remain granted as a global
 * skill or through a folder or bundle.
 */
export function ungrantSkill(
  caller: Caller,
  address: Address,
  rawReference: string,
): Promise<void> {
  return caller.runWrite(
    async (writer) => {
      const agent = await writer.requireNode(address, EXPECTED_AGENT_TYPE);
      const { target } = parseReference(rawReference, 'skills');
      const candidates = (await resolveGrant(caller, agent))?.inputs.candidates ?? [];
      const namedCandidates = isAlias(target, 'skill')
        ? candidates.filter(({ skill }) => skill && listAliases(skill).includes(target))
        : [];
      const node = namedCandidates[0]?.skill ?? (await findUniqueNode(writer, target));

      const indirectCandidate = candidates.find(
        ({ skill, exclusionCause, via, isDirectlyReferenced }) =>
          node && skill?.id === node.id && !exclusionCause && (via || !isDirectlyReferenced),
      );
      if (indirectCandidate) throw createStillGrantedError(agent, indirectCandidate);

      const targets = [target, ...(node ? [node.address, ...listAliases(node)] : [])];
      const detail = formatDisplayAddress(node?.address ?? target);
      const isRemoved = (reference: Reference): boolean => targets.includes(reference.target);
      if (!agent.references.filter(isSkillListReference).some(isRemoved)) {
        const cause = `${agent.path} does not list ${detail}`;
        const hint = `see its list with "skillgraph show ${agent.path}"`;
        throw new ApplicationError('NOT_FOUND', `${cause}; ${hint}`);
      }
      const edit = (references: Reference[]): Reference[] =>
        references.filter((reference) => !isRemoved(reference));
      await editSkillList(writer, agent, edit, { action: 'ungrant', detail });
    },
    { isRevocation: true, orderKey: address },
  );
}

/** Replaces all skill references of an agent, which also sets their order. */
export function setAgentSkills(caller: Caller, address: Address, skills: Json[]): Promise<void> {
  const references = skills.map((rawReference) => parseReference(rawReference, 'skills'));
  return caller.runWrite(
    async (writer) => {
      const agent = await writer.requireNode(address, EXPECTED_AGENT_TYPE);
      await editSkillList(writer, agent, () => references, { action: 'set-skills' });
    },
    { isRevocation: true, orderKey: address },
  );
}

async function findUniqueNode(writer: Writer, target: Address): Promise<VisibleNode | undefined> {
  const matches = await writer.lookUpNodes(target);
  if (matches.length < 2) return matches[0];
  const paths = matches.map((node) => formatDisplayAddress(node.address)).sort();
  const cause = `"${formatDisplayAddress(target)}" could be ${paths.join(' or ')}`;
  throw new ApplicationError('BAD_INPUT', `${cause}; give the path of one`);
}

function createStillGrantedError(
  agent: VisibleNode,
  { name, via, skill }: GrantCandidate,
): ApplicationError {
  const cause = `${agent.path} would still have ${name}`;
  if (!via) {
    const hint = 'disable it, move it out of its folder, or set global_skills: false on the agent';
    return new ApplicationError('CONFLICT', `${cause}, because ${skill?.path} is global; ${hint}`);
  }
  const kind = skill?.address.startsWith(getDescendantPrefix(via)) ? 'folder' : 'bundle';
  const hint = `ungrant that ${kind}, remove the skill from it, or disable the skill`;
  return new ApplicationError(
    'CONFLICT',
    `${cause} through the ${kind} ${formatDisplayAddress(via)}; ${hint}`,
  );
}
