import { useParams } from 'wouter';
import { Page, Tabs } from '../controls/page.tsx';
import { useViewer } from '../session/viewer.ts';
import { NotFound } from '../shell/not-found.tsx';
import { AccessExplanation } from './access-explanation.tsx';
import { AuditTab } from './audit-tab.tsx';
import { TokensTab } from './tokens-tab.tsx';
import { UsersTab } from './users-tab.tsx';

const TABS = [
  { id: 'tokens', label: 'Tokens', Panel: TokensTab },
  { id: 'users', label: 'Users', Panel: UsersTab, adminOnly: true },
  { id: 'why', label: 'Check access', Panel: AccessExplanation, adminOnly: true },
  { id: 'audit', label: 'Audit log', Panel: AuditTab },
];

export default function AccessView() {
  const { tab = 'tokens' } = useParams();
  const { isAdmin } = useViewer();
  const tabs = TABS.filter(({ adminOnly }) => isAdmin || !adminOnly).map((definition) => ({
    ...definition,
    href: `/access/${definition.id}`,
    isCurrent: definition.id === tab,
  }));
  const Panel = tabs.find(({ isCurrent }) => isCurrent)?.Panel;
  if (!Panel) return <NotFound resourceName="page" />;
  return (
    <Page title="Access">
      <div className="stack">
        <Tabs label="Access" tabs={tabs} />
        <Panel />
      </div>
    </Page>
  );
}
