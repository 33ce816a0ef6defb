import { ScrollText } from 'lucide-react';
import type { OperationData } from '../../client/connection.ts';
import { usePaginatedQuery } from '../api/queries.ts';
import { TextField } from '../controls/field.tsx';
import { useDebouncedValue } from '../controls/hooks.ts';
import { type Column, PaginatedTable } from '../controls/paginated-table.tsx';
import { Badge, EmptyState } from '../controls/status.tsx';
import { useSearchParams } from '../shell/urls.ts';
import { RelativeTime } from '../text/relative-time.tsx';

const AUDIT_EVENTS_QUERY = /* GraphQL */ `
  query ($path: String, $actor: String, $action: String, $after: String) {
    auditEvents(path: $path, actor: $actor, action: $action, after: $after) {
      nodes { id at actor action path versionBefore versionAfter detail }
      pageInfo { hasNextPage endCursor }
    }
  }
`;

const COLUMNS: Column<OperationData<typeof AUDIT_EVENTS_QUERY>['auditEvents']['nodes'][number]>[] =
  [
    { title: 'Time', width: 84, renderCell: ({ at }) => <RelativeTime timestamp={at} /> },
    { title: 'Actor', width: 150, wideOnly: true, renderCell: ({ actor }) => actor },
    { title: 'Action', width: 116, renderCell: ({ action }) => <Badge>{action}</Badge> },
    {
      title: 'Details',
      renderCell: ({ path, detail }) => (
        <span title={[path, detail].filter(Boolean).join(' · ')}>
          {path} <span className="muted">{detail}</span>
        </span>
      ),
    },
    {
      title: 'Version',
      width: 90,
      wideOnly: true,
      renderCell: ({ versionBefore, versionAfter }) =>
        [...new Set([versionBefore, versionAfter])].filter(Boolean).join(' → '),
    },
  ];

export function AuditTab() {
  const [{ path = '', actor = '', action = '' }, updateParams] = useSearchParams();
  const filter = {
    path: useDebouncedValue(path.trim(), 250) || null,
    actor: useDebouncedValue(actor.trim(), 250) || null,
    action: useDebouncedValue(action.trim(), 250) || null,
  };
  const query = usePaginatedQuery(AUDIT_EVENTS_QUERY, filter, (data) => data.auditEvents);
  return (
    <>
      <div className="field-pair">
        <TextField
          label="Path"
          placeholder="Any node"
          value={path}
          onValueChange={(value) => updateParams({ path: value })}
        />
        <TextField
          label="Actor"
          placeholder="Anyone"
          value={actor}
          onValueChange={(value) => updateParams({ actor: value })}
        />
        <TextField
          label="Action"
          placeholder="Such as grant, update or token"
          value={action}
          onValueChange={(value) => updateParams({ action: value })}
        />
      </div>
      <PaginatedTable label="Audit log" columns={COLUMNS} query={query} getRowKey={({ id }) => id}>
        <EmptyState icon={ScrollText} title="No events to show">
          Every write, decision and change of access is recorded here. Filters match exact values.
        </EmptyState>
      </PaginatedTable>
    </>
  );
}
