import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { refreshQueries } from '../api/queries.ts';
import { createConnection } from '../api/request.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { TextField } from '../controls/field.tsx';
import { ErrorNotice, Notice } from '../controls/status.tsx';
import { Brand } from '../shell/brand.tsx';
import { sessionExpiredStore, signIn, signOut } from './credential.ts';
import { VIEWER_QUERY } from './viewer.ts';

function useSignInForm() {
  const [tokenInput, setTokenInput] = useState('');
  const mutation = useMutation({
    async mutationFn() {
      const token = tokenInput.trim();
      if (!/^[!-~]+$/.test(token))
        throw new Error('the token must consist of printable ASCII characters without spaces');
      await createConnection(token, null).executeQuery(VIEWER_QUERY, {});
      signIn(token);
      await refreshQueries();
    },
  });
  const tokenField = (
    <TextField
      label="Token"
      type="password"
      required
      autoFocus
      value={tokenInput}
      onValueChange={setTokenInput}
    />
  );
  return { mutation, tokenField };
}

export function SignInPage({ notice }: { notice?: string }) {
  const { mutation, tokenField } = useSignInForm();
  return (
    <main className="standalone-page">
      <title>Sign in · Skillgraph</title>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutation.mutate();
        }}
      >
        <Brand />
        <h1 className="title">Sign in</h1>
        {notice && <Notice tone="warning">{notice}</Notice>}
        {tokenField}
        <ErrorNotice error={mutation.error} />
        <Button type="submit" variant="primary" disabled={mutation.isPending}>
          Sign in
        </Button>
        <p className="muted small">
          An admin can issue you a token under Access. If you run this server, open the link that it
          printed when it started.
        </p>
      </form>
    </main>
  );
}

/** Prompts for a new token without unmounting the current view. */
export function SessionExpiredDialog() {
  const { mutation, tokenField } = useSignInForm();
  return (
    <Dialog
      title="Your session has expired"
      onClose={() => sessionExpiredStore.set(false)}
      mutation={mutation}
      submit={{ label: 'Sign in', onSubmit: mutation.mutate }}
      extraActions={
        <Button variant="ghost" onClick={signOut}>
          Sign out
        </Button>
      }
    >
      <p className="muted">
        The token has expired or was revoked. Your unsaved changes are preserved.
      </p>
      {tokenField}
    </Dialog>
  );
}
