import { lazy, Suspense, useEffect, useRef, useState } from 'react';
import { Route, Switch } from 'wouter';
import { usePathname } from 'wouter/use-browser-location';
import { useShortcut } from '../controls/hooks.ts';
import { LoadingSkeleton } from '../controls/status.tsx';
import { ToastRegion } from '../controls/toast.tsx';
import { LibraryView } from '../library/library-view.tsx';
import { CommandPalette } from './command-palette.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import { NotFound } from './not-found.tsx';
import { Sidebar } from './sidebar.tsx';

// The server serves index.html for the same paths; see src/server/console/routes.ts.
const VIEWS = {
  '/': LibraryView,
  '/skill/*': lazy(() => import('../skill/skill-view.tsx')),
  '/new': lazy(() => import('../editor/new-view.tsx')),
  '/edit/*': lazy(() => import('../editor/edit-view.tsx')),
  '/agents': lazy(() => import('../agents/agents-view.tsx')),
  '/agent/*': lazy(() => import('../agents/agent-view.tsx')),
  '/proposals': lazy(() => import('../proposals/proposals-view.tsx')),
  '/proposals/:id': lazy(() => import('../proposals/proposal-view.tsx')),
  '/runs': lazy(() => import('../runs/runs-view.tsx')),
  '/runs/:id': lazy(() => import('../runs/run-view.tsx')),
  '/access/:tab?': lazy(() => import('../access/access-view.tsx')),
  '/explorer': lazy(() => import('../explorer/explorer-view.tsx')),
};

export function Shell() {
  const path = usePathname();
  const mainRef = useRef<HTMLElement>(null);
  const [isPaletteOpen, setIsPaletteOpen] = useState(false);
  useShortcut('mod+k', () => setIsPaletteOpen(true));
  // Navigation unmounts the focused link, which would reset keyboard focus to the top of the page.
  useEffect(() => {
    if (path !== '/' && document.activeElement === document.body) mainRef.current?.focus();
  }, [path]);

  return (
    <div className="shell">
      <button type="button" className="skip-link button" onClick={() => mainRef.current?.focus()}>
        Skip to content
      </button>
      <Sidebar onSearch={() => setIsPaletteOpen(true)} />
      <main ref={mainRef} tabIndex={-1}>
        <ErrorBoundary key={path}>
          <Suspense fallback={<LoadingSkeleton />}>
            <Switch>
              {Object.entries(VIEWS).map(([pattern, View]) => (
                <Route key={pattern} path={pattern}>
                  <View />
                </Route>
              ))}
              <Route>
                <NotFound resourceName="page" />
              </Route>
            </Switch>
          </Suspense>
        </ErrorBoundary>
      </main>
      {isPaletteOpen && <CommandPalette onClose={() => setIsPaletteOpen(false)} />}
      <ToastRegion />
    </div>
  );
}
