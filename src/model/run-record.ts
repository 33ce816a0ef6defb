import { createSortableId } from '../platform/ids.ts';
import type { CredentialClaim } from './credential-claim.ts';
import type { StoredNode } from './node.ts';

export type DiscoveryMode = 'MARKDOWN' | 'XML' | 'TOOLS';
export type RunOutcome = 'SUCCESS' | 'FAILURE' | 'CANCELLED';

/** The immutable part of a run, which is stored when the run starts. */
export interface RunRecord {
  id: string;
  tokenHash: string;
  claim: CredentialClaim;
  agentId: string;
  agentPath: string;
  user?: string;
  surface?: string;
  discovery: DiscoveryMode;
  /** Its step returns a decision, so it has no skills and no tools. */
  decidesOnly?: boolean;
  equipment?: Partial<HostCapabilities>;
  startedAt: string;
  expiresAt: string;
}

export interface RunCompletion {
  finishedAt: string;
  toolSequence: string[];
}

/** A skill at the version that a run saw. */
export interface SkillRef {
  id: string;
  name: string;
  workspace: string;
  path: string;
  version: number;
}

/** A warning. It is hidden from callers who may not read `skill`. */
export interface RunNotice {
  message: string;
  skill?: SkillRef;
}

export interface ExclusionRecord {
  name: string;
  reason: string;
  detail: string;
  skill?: SkillRef;
  by?: SkillRef;
}

/** The skills and tools that the agent received for one message, and the reasons. */
export interface Turn {
  id: string;
  at: string;
  message?: string;
  surface?: string;
  selection: string;
  agentVersion: number;
  model?: string;
  tools: string[];
  candidates: (SkillRef & { score: number; chosen: boolean })[];
  skills: (SkillRef & { invoked: boolean; truncated: boolean })[];
  listed: SkillRef[];
  excluded: ExclusionRecord[];
  notices: RunNotice[];
}

/** Many runs have equal `listed` and `excluded` lists, so a stored turn refers to them by key. */
export type StoredTurn = Omit<Turn, 'listed' | 'excluded'> & { listed: string; excluded: string };

export interface RunEvent {
  id: string;
  at: string;
  kind: 'LOAD' | 'FILE_READ' | 'REFUSAL' | 'POLICY_VIOLATION' | 'ATTACHMENT';
  skillName?: string;
  skill?: SkillRef;
  file?: string;
  toolName?: string;
  stage?: 'before' | 'after';
  reason?: string;
}

const MAX_EVENT_FIELD_LENGTH = 1_000;

export function createSkillRef({ id, name, workspace, path, version }: StoredNode): SkillRef {
  return { id, name, workspace, path, version };
}

/** Creates an event at the current time, and truncates the text from the model or the host. */
export function createRunEvent(fields: Omit<RunEvent, 'id' | 'at'>): RunEvent {
  const truncate = (text?: string): string | undefined => text?.slice(0, MAX_EVENT_FIELD_LENGTH);
  return {
    ...fields,
    id: createSortableId(),
    at: new Date().toISOString(),
    skillName: truncate(fields.skillName ?? fields.skill?.name),
    file: truncate(fields.file),
    toolName: truncate(fields.toolName),
    reason: truncate(fields.reason),
  };
}

/** The names of the tools and servers that the agent's host provides. */
export interface HostCapabilities {
  tools: readonly string[];
  servers: readonly string[];
}
