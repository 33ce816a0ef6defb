import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/queries.ts';
import { Session } from './session/session.tsx';
import { redeemSignInLink } from './session/sign-in-link.ts';
import { Shell } from './shell/shell.tsx';

const root = createRoot(document.getElementById('root') ?? document.body);

async function renderConsole(): Promise<void> {
  const signInError = await redeemSignInLink();
  root.render(
    <QueryClientProvider client={queryClient}>
      <Session notice={signInError}>
        <Shell />
      </Session>
    </QueryClientProvider>,
  );
}

// Opening a sign-in link in a tab that already shows the console changes only the URL fragment.
addEventListener('hashchange', renderConsole);
void renderConsole();
