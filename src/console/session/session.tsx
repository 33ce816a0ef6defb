import { type ReactNode, useEffect } from 'react';
import { queryClient, useGraphqlQuery } from '../api/queries.ts';
import { getErrorCode } from '../api/request.ts';
import { Button } from '../controls/button.tsx';
import { QueryResult } from '../controls/status.tsx';
import { useStore } from '../controls/store.ts';
import { sessionExpiredStore, signOut, tenantStore, tokenStore } from './credential.ts';
import { SessionExpiredDialog, SignInPage } from './sign-in.tsx';
import { VIEWER_QUERY, ViewerContext } from './viewer.ts';

// Another tab can change either store. Cached data must not be reused with another credential.
tokenStore.subscribe(() =>
  tokenStore.get() ? queryClient.invalidateQueries() : queryClient.clear(),
);
tenantStore.subscribe(() => queryClient.resetQueries());

/** Renders `children` if a token is stored, and the sign-in page otherwise. */
export function Session({ notice, children }: { notice?: string; children: ReactNode }) {
  return useStore(tokenStore) ? (
    <ViewerProvider>{children}</ViewerProvider>
  ) : (
    <SignInPage notice={notice} />
  );
}

function ViewerProvider({ children }: { children: ReactNode }) {
  const query = useGraphqlQuery(VIEWER_QUERY, {});
  const isExpired = useStore(sessionExpiredStore);
  const viewer = query.data?.viewer;
  const identity = viewer && `${viewer.tenant}/${viewer.actor}`;
  useEffect(() => {
    if (identity) return () => queryClient.removeQueries({ type: 'inactive' });
  }, [identity]);

  if (viewer) {
    return (
      <ViewerContext key={identity} value={viewer}>
        {children}
        {isExpired && <SessionExpiredDialog />}
      </ViewerContext>
    );
  }
  if (getErrorCode(query.error) === 'UNAUTHENTICATED') {
    return <SignInPage notice="Your session has expired. Unsaved drafts are preserved." />;
  }
  if (!query.error) return null;
  return (
    <main className="standalone-page">
      <div className="stack">
        <QueryResult query={query}>{() => null}</QueryResult>
        <Button variant="ghost" onClick={signOut}>
          Sign out
        </Button>
      </div>
    </main>
  );
}
