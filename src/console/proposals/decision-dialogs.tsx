import { useState } from 'react';
import { useGraphqlMutation } from '../api/queries.ts';
import { Dialog } from '../controls/dialog.tsx';
import { TextArea, TextField } from '../controls/field.tsx';
import { showToast } from '../controls/toast.tsx';
import { UsedByList } from '../skill/used-by-list.tsx';
import type { Proposal } from './proposal.ts';

const APPROVE_MUTATION = /* GraphQL */ `
  mutation ($id: ID!, $content: String, $path: String, $grantTo: [String!]) {
    approveProposal(id: $id, content: $content, path: $path, grantTo: $grantTo) { id }
  }
`;
const REJECT_MUTATION = /* GraphQL */ `mutation ($id: ID!, $reason: String!) { rejectProposal(id: $id, reason: $reason) { id } }`;

interface DecisionDialogProps {
  proposal: Proposal;
  /** The reviewer's edited SKILL.md, if it differs from the proposed one. */
  content?: string;
  onDecided(): void;
  onClose(): void;
}

export function AcceptDialog({ proposal, content, onDecided, onClose }: DecisionDialogProps) {
  const { id, name, reach: affectedAgents } = proposal;
  const isNew = proposal.baseVersion === 0;
  const [path, setPath] = useState(proposal.path);
  const [excludedPaths, setExcludedPaths] = useState<string[]>([]);
  const mutation = useGraphqlMutation(APPROVE_MUTATION, {
    inlineError: true,
    onSuccess() {
      onDecided();
      showToast(`Accepted ${name}`);
    },
  });
  const onSubmit = () =>
    mutation.mutate({
      id,
      content,
      path: path === proposal.path ? undefined : path,
      grantTo:
        excludedPaths.length === 0
          ? undefined
          : affectedAgents
              .map((agent) => agent.path)
              .filter((agentPath) => !excludedPaths.includes(agentPath)),
    });
  const toggleAgent = (agentPath: string) =>
    setExcludedPaths(
      excludedPaths.includes(agentPath)
        ? excludedPaths.filter((excludedPath) => excludedPath !== agentPath)
        : [...excludedPaths, agentPath],
    );
  return (
    <Dialog
      title={`Accept ${name}?`}
      submit={{ label: 'Accept', onSubmit }}
      mutation={mutation}
      onClose={onClose}
    >
      <p className="muted">
        {content === undefined ? 'It takes' : 'Your edited text takes'} effect immediately
        {isNew ? '.' : ', and affects:'}
      </p>
      {isNew ? (
        <TextField label="Path" required value={path} onValueChange={setPath} />
      ) : (
        <UsedByList agents={affectedAgents} />
      )}
      {isNew &&
        affectedAgents.map((agent) => (
          <label key={agent.path} className="row">
            <input
              type="checkbox"
              checked={!excludedPaths.includes(agent.path)}
              onChange={() => toggleAgent(agent.path)}
            />
            Grant it to {agent.path}
          </label>
        ))}
    </Dialog>
  );
}

export function RejectDialog({ proposal: { id, name }, onDecided, onClose }: DecisionDialogProps) {
  const [reason, setReason] = useState('');
  const mutation = useGraphqlMutation(REJECT_MUTATION, {
    inlineError: true,
    onSuccess() {
      onDecided();
      showToast(`Rejected ${name}`);
    },
  });
  const submit = { label: 'Reject', danger: true, onSubmit: () => mutation.mutate({ id, reason }) };
  return (
    <Dialog title={`Reject ${name}?`} submit={submit} mutation={mutation} onClose={onClose}>
      <TextArea
        label="Reason"
        hint="Its author can read this."
        required
        value={reason}
        onValueChange={setReason}
      />
    </Dialog>
  );
}
