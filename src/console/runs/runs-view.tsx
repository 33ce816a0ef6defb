import { Activity } from 'lucide-react';
import { Link } from 'wouter';
import type { OperationData } from '../../client/connection.ts';
import { getFileName } from '../../common/relative-path.ts';
import { useAgents } from '../agents/agent-options.ts';
import { usePaginatedQuery } from '../api/queries.ts';
import { FilterMenu } from '../controls/menu.tsx';
import { Page } from '../controls/page.tsx';
import { type Column, PaginatedTable } from '../controls/paginated-table.tsx';
import { EmptyState } from '../controls/status.tsx';
import { useSearchParams } from '../shell/urls.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import { isRunStatus, RUN_STATUS_LABELS, RunStatusBadge } from './run-status.tsx';
import { UsageChart } from './usage-chart.tsx';

const RUNS_QUERY = /* GraphQL */ `
  query ($agent: String, $status: RunStatus, $after: String) {
    runs(agent: $agent, status: $status, first: 50, after: $after) {
      nodes { id status agentPath user message startedAt }
      pageInfo { hasNextPage endCursor }
    }
  }
`;

const COLUMNS: Column<OperationData<typeof RUNS_QUERY>['runs']['nodes'][number]>[] = [
  {
    title: 'Message',
    renderCell: ({ message }) =>
      message?.slice(0, 300) || <span className="muted">No message</span>,
  },
  {
    title: 'Agent',
    width: 130,
    wideOnly: true,
    renderCell: ({ agentPath }) => getFileName(agentPath),
  },
  {
    title: 'User',
    width: 100,
    wideOnly: true,
    renderCell: ({ user }) => user ?? <span className="muted">None</span>,
  },
  {
    title: 'Status',
    width: 110,
    wideOnly: true,
    renderCell: ({ status }) => <RunStatusBadge status={status} />,
  },
  {
    title: 'Started',
    width: 90,
    wideOnly: true,
    renderCell: ({ startedAt }) => <RelativeTime timestamp={startedAt} />,
  },
  {
    title: 'Context',
    width: 112,
    renderCell: ({ id }) => (
      <Link href={`/runs/${id}`} className="stretched-link link">
        View context
      </Link>
    ),
  },
];

export default function RunsView() {
  const [{ agent, status = '' }, updateParams] = useSearchParams();
  const agentLabels = Object.fromEntries(useAgents().map(({ path, name }) => [path, name]));
  const query = usePaginatedQuery(
    RUNS_QUERY,
    { agent, status: isRunStatus(status) ? status : null },
    (data) => data.runs,
  );
  const filters = (
    <>
      <FilterMenu
        label="Agent"
        value={agent ?? ''}
        options={{ '': 'Any agent', ...agentLabels }}
        onValueChange={(value) => updateParams({ agent: value })}
      />
      <FilterMenu
        label="Status"
        value={status}
        options={{ '': 'Any status', ...RUN_STATUS_LABELS }}
        onValueChange={(value) => updateParams({ status: value })}
      />
    </>
  );
  return (
    <Page title="Runs" actions={filters}>
      <UsageChart agent={agent} />
      <PaginatedTable label="Runs" columns={COLUMNS} query={query} getRowKey={({ id }) => id}>
        <EmptyState icon={Activity} title="No runs to show">
          A run appears here when a host starts one, with every skill that was listed, matched and
          loaded in it.
        </EmptyState>
      </PaginatedTable>
    </Page>
  );
}
