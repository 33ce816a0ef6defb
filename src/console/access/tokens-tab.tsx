import { Bot, KeyRound, Plus, User } from 'lucide-react';
import { useState } from 'react';
import type { OperationData } from '../../client/connection.ts';
import { useGraphqlMutation, usePaginatedQuery } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { type Column, PaginatedTable } from '../controls/paginated-table.tsx';
import { Badge, EmptyState } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { useViewer } from '../session/viewer.ts';
import { formatEnumValue } from '../text/format.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import { IssueTokenDialog } from './issue-token-dialog.tsx';

const TOKENS_QUERY = /* GraphQL */ `
  query ($after: String) {
    tokens(after: $after) {
      nodes { id kind holder label status createdAt expiresAt }
      pageInfo { hasNextPage endCursor }
    }
  }
`;
const REVOKE_TOKEN_MUTATION = /* GraphQL */ `mutation ($id: ID!) { revokeToken(id: $id) { holder } }`;

type Token = OperationData<typeof TOKENS_QUERY>['tokens']['nodes'][number];

/** A suspended token, or one whose owner is disabled or deleted, can become active again. */
function isRevocable(status: Token['status']): boolean {
  return status !== 'REVOKED' && status !== 'EXPIRED';
}

const COLUMNS: Column<Token>[] = [
  {
    title: 'For',
    renderCell: ({ kind, holder }) => (
      <span className="row">
        {kind === 'AGENT' ? <Bot className="muted" /> : <User className="muted" />}
        <span className="truncate strong">{holder}</span>
      </span>
    ),
  },
  { title: 'Label', wideOnly: true, renderCell: ({ label }) => label },
  {
    title: 'Issued',
    width: 100,
    wideOnly: true,
    renderCell: ({ createdAt }) => <RelativeTime timestamp={createdAt} />,
  },
  {
    title: 'Expires',
    width: 100,
    wideOnly: true,
    renderCell: ({ expiresAt }) => (expiresAt ? <RelativeTime timestamp={expiresAt} /> : 'Never'),
  },
  {
    title: 'Status',
    width: 130,
    renderCell: ({ status }) => (
      <Badge tone={status === 'ACTIVE' ? 'success' : isRevocable(status) ? 'warning' : 'neutral'}>
        {formatEnumValue(status)}
      </Badge>
    ),
  },
];

export function TokensTab() {
  const { isAdmin, kind } = useViewer();
  const [isIssuing, setIsIssuing] = useState(false);
  const [tokenToRevoke, setTokenToRevoke] = useState<Token>();
  const query = usePaginatedQuery(TOKENS_QUERY, {}, (data) => data.tokens);
  const actionColumn: Column<Token> = {
    title: 'Action',
    width: 96,
    renderCell: (token) =>
      isRevocable(token.status) && <Button onClick={() => setTokenToRevoke(token)}>Revoke</Button>,
  };
  return (
    <>
      <div className="row section-header">
        <p className="grow muted">
          An agent’s token loads its grant. A user’s does what their roles allow.
        </p>
        {(isAdmin || kind === 'USER') && (
          <Button variant="primary" icon={Plus} onClick={() => setIsIssuing(true)}>
            New token
          </Button>
        )}
      </div>
      <PaginatedTable
        label="Tokens"
        columns={[...COLUMNS, actionColumn]}
        query={query}
        getRowKey={({ id }) => id}
      >
        <EmptyState icon={KeyRound} title="No tokens yet">
          Issue one to connect an agent, or to let a person sign in here.
        </EmptyState>
      </PaginatedTable>
      {isIssuing && <IssueTokenDialog onClose={() => setIsIssuing(false)} />}
      {tokenToRevoke && (
        <RevokeTokenDialog token={tokenToRevoke} onClose={() => setTokenToRevoke(undefined)} />
      )}
    </>
  );
}

function RevokeTokenDialog({
  token: { id, holder, label },
  onClose,
}: {
  token: Token;
  onClose(): void;
}) {
  const mutation = useGraphqlMutation(REVOKE_TOKEN_MUTATION, {
    inlineError: true,
    onSuccess() {
      onClose();
      showToast(`Revoked the token for ${holder}`);
    },
  });
  const submit = { label: 'Revoke', danger: true, onSubmit: () => mutation.mutate({ id }) };
  return (
    <Dialog
      title={`Revoke this token for ${holder}?`}
      submit={submit}
      mutation={mutation}
      onClose={onClose}
    >
      <p className="muted">
        {label ? `“${label}”` : 'It'} stops working immediately, on every server. This cannot be
        undone.
      </p>
    </Dialog>
  );
}
