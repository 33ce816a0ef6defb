import { randomBytes } from 'node:crypto';
import type { Finding } from '../analysis/findings.ts';
import type { Origin, StoredNode } from '../model/node.ts';

export const PROPOSAL_ACTIONS = [
  'CREATE',
  'EDIT',
  'PATCH',
  'DELETE',
  'WRITE_FILE',
  'REMOVE_FILE',
] as const;
export type ProposalAction = (typeof PROPOSAL_ACTIONS)[number];

export type ProposalStatus = 'PENDING' | 'APPROVED' | 'REJECTED' | 'SUPERSEDED';

/** The default folder of a new skill. No agent is granted this folder implicitly. */
export const PROPOSED_SKILLS_PATH = '/library/proposed';

export const MAX_PENDING_PER_AUTHOR = 200;

export interface ProposalDecision {
  by: string;
  at: string;
  reason?: string;
  version?: number;
  edited: boolean;
}

/** The metadata that lists and authorizes a proposal. Its keys are part of the storage format. */
export interface Proposal {
  id: string;
  status: ProposalStatus;
  action: ProposalAction;
  origin: Origin;
  author: string;
  /** Identifies an agent by id, so that a later agent at the same path is a different author. */
  authorKey: string;
  /** The user for whom an agent was acting. */
  onBehalfOf?: string;
  runId?: string;
  note?: string;
  createdAt: string;
  /** The skill as it would be published. Permissions are evaluated on it as on any node. */
  subject: StoredNode;
  /** The target skill when the proposal was created. Undefined for a new skill. */
  base?: StoredNode;
  /** The id of the target skill, or of the skill that the approval created. */
  skillId?: string;
  /** The ids of the agents to which a new skill is granted. */
  grantees: string[];
  /** The ids of the runs from which a promoted skill was generated, newest first. */
  evidence: string[];
  sources: string[];
  decision?: ProposalDecision;
}

/** A null `text` removes the file. */
export interface ProposedFileChange {
  path: string;
  text: string | null;
}

/** The changed files of a proposal. Its keys are part of the storage format. */
export interface ProposalContent {
  /** The new text of the definition file. Undefined if that file is unchanged. */
  entry?: string;
  files: ProposedFileChange[];
  /** The path of the definition file. `body` is its text after the frontmatter. */
  entryPath: string;
  body: string;
  findings: Finding[];
}

let lastTimestampMicroseconds = 0;

/** The queue is ordered by id, so a new id must sort after every stored one. */
export function createProposalId(): string {
  lastTimestampMicroseconds = Math.max(lastTimestampMicroseconds + 1, Date.now() * 1_000);
  return lastTimestampMicroseconds.toString(36).padStart(11, '0') + randomBytes(5).toString('hex');
}

export function isProposalId(text: string): boolean {
  return /^[0-9a-z]{21}$/.test(text);
}
