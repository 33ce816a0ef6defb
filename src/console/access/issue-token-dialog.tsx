import { useState } from 'react';
import { useGraphqlMutation } from '../api/queries.ts';
import { Dialog } from '../controls/dialog.tsx';
import { SelectField, TextField } from '../controls/field.tsx';
import { Notice } from '../controls/status.tsx';
import { useViewer } from '../session/viewer.ts';
import { CodeBlock } from '../text/code-block.tsx';
import { PrincipalField, parsePrincipalValue } from './principal-field.tsx';

const CREATE_TOKEN_MUTATION = /* GraphQL */ `mutation ($input: TokenInput!) { createToken(input: $input) { secret holder } }`;

export function IssueTokenDialog({ onClose }: { onClose(): void }) {
  const { isAdmin, userId } = useViewer();
  const [owner, setOwner] = useState(isAdmin ? '' : `user:${userId}`);
  const [label, setLabel] = useState('');
  const [expiresIn, setExpiresIn] = useState('90d');
  const mutation = useGraphqlMutation(CREATE_TOKEN_MUTATION, { inlineError: true });
  const issuedToken = mutation.data?.createToken;
  if (issuedToken) {
    return (
      <Dialog title={`Token for ${issuedToken.holder}`} onClose={onClose}>
        <Notice tone="warning">
          Copy it now. Only its hash is stored, so it cannot be shown again.
        </Notice>
        <CodeBlock title="Token" text={issuedToken.secret} />
      </Dialog>
    );
  }
  const onSubmit = () =>
    mutation.mutate({
      input: {
        ...parsePrincipalValue(owner),
        label: label || undefined,
        expiresIn: expiresIn || undefined,
      },
    });
  return (
    <Dialog
      title="Issue a token"
      submit={{ label: 'Issue token', onSubmit }}
      mutation={mutation}
      onClose={onClose}
    >
      {isAdmin && <PrincipalField label="For" value={owner} onValueChange={setOwner} />}
      <div className="field-pair">
        <TextField
          label="Label"
          placeholder="Where it will be used"
          value={label}
          onValueChange={setLabel}
        />
        <SelectField label="Expires" value={expiresIn} onValueChange={setExpiresIn}>
          <option value="1d">In a day</option>
          <option value="30d">In 30 days</option>
          <option value="90d">In 90 days</option>
          <option value="365d">In a year</option>
          <option value="">Never</option>
        </SelectField>
      </div>
    </Dialog>
  );
}
