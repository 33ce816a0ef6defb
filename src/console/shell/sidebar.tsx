import { CircleUser, LogOut, Search } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { useGraphqlQuery } from '../api/queries.ts';
import { MODIFIER_KEY_LABEL } from '../controls/hooks.ts';
import { Menu, MenuItem, MenuRadioGroup, MenuSeparator } from '../controls/menu.tsx';
import { Badge } from '../controls/status.tsx';
import { useStore } from '../controls/store.ts';
import { signOut, tenantStore } from '../session/credential.ts';
import { usePermission, useViewer } from '../session/viewer.ts';
import { Brand } from './brand.tsx';
import { NAVIGATION_ITEMS } from './navigation-items.ts';
import { themeStore } from './theme.ts';

const PENDING_COUNT_QUERY = /* GraphQL */ `query { proposals(status: PENDING, first: 0) { totalCount } }`;
const TENANTS_QUERY = /* GraphQL */ `query { tenants { name } }`;

const THEME_LABELS = { '': 'System theme', light: 'Light theme', dark: 'Dark theme' };

export function Sidebar({ onSearch }: { onSearch(): void }) {
  const [currentPath] = useLocation();
  const viewer = useViewer();
  const pendingCount = useGraphqlQuery(
    PENDING_COUNT_QUERY,
    {},
    { enabled: usePermission('APPROVE') },
  ).data?.proposals.totalCount;
  const accountButton = (
    <button type="button" className="nav-item account" title="Account">
      <CircleUser />
      <span className="grow truncate">{viewer.kind === 'ADMIN' ? 'Admin' : viewer.actor}</span>
      <span className="truncate small wide-only">{viewer.tenant}</span>
    </button>
  );
  return (
    <nav className="sidebar" aria-label="Main">
      <Link href="/" className="wide-only">
        <Brand />
      </Link>
      <button type="button" className="nav-item search wide-only" onClick={onSearch}>
        <Search />
        <span className="grow">Go to…</span>
        <kbd>{MODIFIER_KEY_LABEL} K</kbd>
      </button>
      {NAVIGATION_ITEMS.map(({ label, href, icon: Icon, pattern }) => (
        <Link
          key={href}
          href={href}
          className={href === '/explorer' ? 'nav-item wide-only' : 'nav-item'}
          aria-current={pattern.test(currentPath) ? 'page' : undefined}
        >
          <Icon />
          <span className="grow truncate">{label}</span>
          {href === '/proposals' && !!pendingCount && <Badge tone="accent">{pendingCount}</Badge>}
        </Link>
      ))}
      <Menu trigger={accountButton}>
        <AccountMenuItems />
      </Menu>
    </nav>
  );
}

function AccountMenuItems() {
  const viewer = useViewer();
  const tenants =
    useGraphqlQuery(TENANTS_QUERY, {}, { enabled: viewer.kind === 'ADMIN' }).data?.tenants ?? [];
  const tenantLabels = Object.fromEntries(tenants.map(({ name }) => [name, `Tenant ${name}`]));
  return (
    <>
      <MenuRadioGroup
        value={useStore(themeStore) ?? ''}
        options={THEME_LABELS}
        onValueChange={themeStore.set}
      />
      <MenuSeparator />
      {tenants.length > 1 && (
        <>
          <MenuRadioGroup
            value={viewer.tenant}
            options={tenantLabels}
            onValueChange={tenantStore.set}
          />
          <MenuSeparator />
        </>
      )}
      <MenuItem icon={LogOut} onSelect={signOut}>
        Sign out
      </MenuItem>
    </>
  );
}
