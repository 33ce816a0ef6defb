import type { OperationData } from '../../client/connection.ts';
import type { Tone } from '../controls/status.tsx';

export const PROPOSAL_QUERY = /* GraphQL */ `
  query ($id: ID!) {
    proposal(id: $id) {
      id status action origin name path workspace author runId note createdAt
      baseVersion stale mayDecide content sources
      skill { path workspace }
      diff { path status patch }
      findings { file line message }
      duplicates { score skill { name path workspace } }
      reach { name path workspace }
      evidence { runId message tools }
      decision { by at reason version edited }
    }
  }
`;

export type Proposal = NonNullable<OperationData<typeof PROPOSAL_QUERY>['proposal']>;

export const STATUS_BADGES: Record<Proposal['status'], { label: string; tone: Tone }> = {
  PENDING: { label: 'Pending', tone: 'accent' },
  APPROVED: { label: 'Accepted', tone: 'success' },
  REJECTED: { label: 'Rejected', tone: 'danger' },
  SUPERSEDED: { label: 'Superseded', tone: 'neutral' },
};

const ACTION_LABELS: Record<Proposal['action'], string> = {
  CREATE: 'Add',
  EDIT: 'Rewrite',
  PATCH: 'Change',
  DELETE: 'Delete',
  WRITE_FILE: 'Write a file of',
  REMOVE_FILE: 'Remove a file of',
};

export function formatProposalTitle({ action, name }: Pick<Proposal, 'action' | 'name'>): string {
  return `${ACTION_LABELS[action]} ${name}`;
}
