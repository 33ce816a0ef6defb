import { createForbiddenError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { isAttachedSkill } from '../formats/attached-skill.ts';
import { isSkillName } from '../formats/skill-name.ts';
import { MAX_DEFINITION_FILE_BYTES } from '../formats/text-decoding.ts';
import { decodeTextContent } from '../library/files.ts';
import { requireVersion } from '../library/versions.ts';
import { type Address, buildAlias, formatDisplayAddress, parseAddress } from '../model/address.ts';
import { SKILL, type StoredVersion } from '../model/node.ts';
import type { ChangeRequest } from './file-changes.ts';
import { PROPOSED_SKILLS_PATH } from './proposal.ts';
import { DEFAULT_DEFINITION_FILE } from './proposal-draft.ts';
import {
  type ProposalSubmission,
  readPendingProposals,
  readProposalContent,
} from './proposal-store.ts';
import { buildAuthorKey, isProposalAuthor } from './visibility.ts';

/**
 * The skill that a request changes. `base` and `version` are set for a published skill, and
 * `pendingSubmission` for a new skill that the same author has proposed. A creation has neither.
 */
export interface ProposalBase {
  name: string;
  address: Address;
  base?: VisibleNode;
  version?: StoredVersion;
  pendingSubmission?: ProposalSubmission;
}

export function buildProposedSkillAddress(name: string): Address {
  return parseAddress(`${PROPOSED_SKILLS_PATH}/${name}`);
}

export async function resolveProposalBase(
  caller: Caller,
  request: ChangeRequest,
): Promise<ProposalBase> {
  const name = request.name.trim();
  const isCreation = request.action === 'CREATE';
  if (!isSkillName(name) && (isCreation || !name.startsWith('/'))) {
    const cause = `${JSON.stringify(name.slice(0, 80))} is not a valid skill name`;
    throw new ApplicationError(
      'BAD_INPUT',
      `${cause}; use up to 64 lower-case letters, digits and single hyphens`,
    );
  }
  const address = name.startsWith('/') ? parseAddress(name) : buildAlias('skill', name);
  const skills = (await caller.lookUpNodes(address)).filter(
    (node) => node.nodeType === SKILL && !isAttachedSkill(node),
  );
  if (!isCreation) {
    return skills.length > 0
      ? resolvePublishedBase(caller, skills)
      : resolvePendingBase(caller, name, request);
  }
  if (caller.principal.agent && skills.length > 0) {
    const hint = 'change it with edit or patch, or choose another name';
    throw new ApplicationError('CONFLICT', `you already have a skill named ${name}; ${hint}`);
  }
  return { name, address: buildProposedSkillAddress(name) };
}

/** Returns the text of the base's file at `path`, or null if it is absent, binary or too large. */
export async function readBaseFileText(
  caller: Caller,
  { version, pendingSubmission }: ProposalBase,
  path: string,
): Promise<string | null> {
  if (pendingSubmission) {
    const { entry, files } = pendingSubmission.content;
    if (path === DEFAULT_DEFINITION_FILE) return entry ?? null;
    return files.find((file) => file.path === path)?.text ?? null;
  }
  return (await readVersionFileText(caller, version, path)) ?? null;
}

/** Returns undefined if `version` has no file at `path`, and null if it is binary or too large. */
export async function readVersionFileText(
  caller: Caller,
  version: Pick<StoredVersion, 'files'> | null | undefined,
  path: string,
): Promise<string | null | undefined> {
  const file = version?.files.find((fileRef) => fileRef.path === path);
  if (!file) return undefined;
  const [bytes] = file.size <= MAX_DEFINITION_FILE_BYTES ? await caller.loadBlobs([file]) : [];
  return bytes ? decodeTextContent(bytes) : null;
}

async function resolvePublishedBase(caller: Caller, skills: VisibleNode[]): Promise<ProposalBase> {
  const [base] = skills;
  if (!base || skills.length > 1) {
    const paths = skills.map(({ address }) => formatDisplayAddress(address)).sort();
    throw new ApplicationError(
      'BAD_INPUT',
      `"name" is ambiguous between ${paths.join(' and ')}; pass one of these paths`,
    );
  }
  const { name, address } = base;
  // Even a failed patch would disclose whether a hidden field contains some text.
  if (base.mask) {
    throw createForbiddenError(`change ${name}, because your roles cannot read all of its fields`);
  }
  if (base.package !== undefined) {
    const cause = `${name} belongs to the package "${base.package}"`;
    const hint = 'create a skill under another name, or ask a user to create a local override';
    throw new ApplicationError('READ_ONLY', `${cause}; ${hint}`);
  }
  return { name, address, base, version: await requireVersion(caller, base, base.version) };
}

async function resolvePendingBase(
  caller: Caller,
  name: string,
  { action }: ChangeRequest,
): Promise<ProposalBase> {
  const { principal } = caller;
  const pendingProposals = await readPendingProposals(caller, buildAuthorKey(principal));
  const proposal = pendingProposals.find(
    (candidate) =>
      !candidate.base && candidate.subject.name === name && isProposalAuthor(principal, candidate),
  );
  if (!proposal) {
    const cause = `you have no skill named ${name} in the library`;
    throw new ApplicationError('NOT_FOUND', `${cause}; check the name, or use the action create`);
  }
  if (action === 'DELETE') {
    const cause = `${name} is only proposed, so there is nothing to delete`;
    throw new ApplicationError(
      'NOT_FOUND',
      `${cause}; a reviewer can reject proposal ${proposal.id}`,
    );
  }
  const pendingSubmission = { proposal, content: await readProposalContent(caller, proposal) };
  return { name, address: proposal.subject.address, pendingSubmission };
}
