import { Plus, Users as UsersIcon } from 'lucide-react';
import { useState } from 'react';
import type { OperationData } from '../../client/connection.ts';
import { useGraphqlMutation, useGraphqlQuery, usePaginatedQuery } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { TextField } from '../controls/field.tsx';
import { type Column, PaginatedTable } from '../controls/paginated-table.tsx';
import { Badge, EmptyState } from '../controls/status.tsx';

const USERS_QUERY = /* GraphQL */ `
  query ($after: String) {
    users(after: $after) { nodes { userId email roles groups enabled } pageInfo { hasNextPage endCursor } }
  }
`;
const ROLES_QUERY = /* GraphQL */ `query { roles { roleId description } }`;
const SAVE_USER_MUTATION = /* GraphQL */ `mutation ($input: UserInput!) { saveUser(input: $input) { userId } }`;

type User = OperationData<typeof USERS_QUERY>['users']['nodes'][number];

const NEW_USER: User = { userId: '', email: null, roles: ['viewer'], groups: [], enabled: true };

const COLUMNS: Column<User>[] = [
  {
    title: 'User',
    renderCell: ({ userId, enabled }) => (
      <span className="strong">
        {userId} {enabled === false && <Badge tone="warning">Disabled</Badge>}
      </span>
    ),
  },
  { title: 'Email', wideOnly: true, renderCell: ({ email }) => email },
  { title: 'Roles', renderCell: ({ roles }) => roles.join(', ') },
  { title: 'Groups', wideOnly: true, renderCell: ({ groups }) => groups.join(', ') },
];

export function UsersTab() {
  const [editedUser, setEditedUser] = useState<User>();
  const query = usePaginatedQuery(USERS_QUERY, {}, (data) => data.users);
  const actionColumn: Column<User> = {
    title: 'Action',
    width: 76,
    renderCell: (user) => <Button onClick={() => setEditedUser(user)}>Edit</Button>,
  };
  return (
    <>
      <div className="row section-header">
        <p className="grow muted">
          A user signs in with a token, or through your identity provider.
        </p>
        <Button variant="primary" icon={Plus} onClick={() => setEditedUser(NEW_USER)}>
          New user
        </Button>
      </div>
      <PaginatedTable
        label="Users"
        columns={[...COLUMNS, actionColumn]}
        query={query}
        getRowKey={({ userId }) => userId}
      >
        <EmptyState icon={UsersIcon} title="No users yet">
          Add one for each person who writes or reviews skills, then issue them a token.
        </EmptyState>
      </PaginatedTable>
      {editedUser && (
        <UserDialog
          user={editedUser}
          loadedUsers={query.data ?? []}
          onClose={() => setEditedUser(undefined)}
        />
      )}
    </>
  );
}

function UserDialog({
  user,
  loadedUsers,
  onClose,
}: {
  user: User;
  loadedUsers: User[];
  onClose(): void;
}) {
  const [{ userId, email, roles, enabled }, setFields] = useState(user);
  const updateFields = (changes: Partial<User>) =>
    setFields((fields) => ({ ...fields, ...changes }));
  const availableRoles = useGraphqlQuery(ROLES_QUERY, {}).data?.roles ?? [];
  const mutation = useGraphqlMutation(SAVE_USER_MUTATION, {
    inlineError: true,
    onSuccess: onClose,
  });
  const isNew = user === NEW_USER;
  const isDuplicateId =
    isNew && mutation.isIdle && loadedUsers.some((loadedUser) => loadedUser.userId === userId);
  const toggleRole = (role: string) =>
    updateFields({
      roles: roles.includes(role) ? roles.filter((roleId) => roleId !== role) : [...roles, role],
    });
  const submit = {
    label: 'Save',
    disabled: isDuplicateId,
    onSubmit: () => mutation.mutate({ input: { userId, email, roles, enabled } }),
  };
  return (
    <Dialog
      title={isNew ? 'New user' : `Edit ${userId}`}
      submit={submit}
      mutation={mutation}
      onClose={onClose}
    >
      <div className="field-pair">
        <TextField
          label="User id"
          hint={isDuplicateId && 'This user exists already.'}
          required
          disabled={!isNew}
          value={userId}
          onValueChange={(value) => updateFields({ userId: value })}
        />
        <TextField
          label="Email"
          type="email"
          value={email ?? ''}
          onValueChange={(value) => updateFields({ email: value || null })}
        />
      </div>
      <h3>Roles</h3>
      {availableRoles.map(({ roleId, description }) => (
        <label key={roleId} className="row">
          <input
            type="checkbox"
            checked={roles.includes(roleId)}
            onChange={() => toggleRole(roleId)}
          />
          {roleId} <span className="grow truncate muted">{description}</span>
        </label>
      ))}
      {!isNew && (
        <label className="row strong">
          <input
            type="checkbox"
            checked={enabled === false}
            onChange={(event) => updateFields({ enabled: !event.target.checked })}
          />
          Disable this user and all their tokens
        </label>
      )}
    </Dialog>
  );
}
