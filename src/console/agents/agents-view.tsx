import { Bot, Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { OperationData } from '../../client/connection.ts';
import { usePaginatedQuery } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { Page } from '../controls/page.tsx';
import { type Column, PaginatedTable } from '../controls/paginated-table.tsx';
import { EmptyState } from '../controls/status.tsx';
import { usePermission } from '../session/viewer.ts';
import { buildAgentUrl } from '../shell/urls.ts';
import { formatNumber } from '../text/format.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import { NewAgentDialog } from './agent-dialogs.tsx';

const AGENTS_QUERY = /* GraphQL */ `
  query ($after: String) {
    agents(first: 50, after: $after) {
      nodes { name title path workspace description updatedAt grant { budget { listed omitted } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`;

const COLUMNS: Column<OperationData<typeof AGENTS_QUERY>['agents']['nodes'][number]>[] = [
  {
    title: 'Agent',
    renderCell: (agent) => (
      <Link href={buildAgentUrl(agent)} className="stretched-link row">
        <Bot className="muted" />
        <span className="truncate strong">{agent.title ?? agent.name}</span>
      </Link>
    ),
  },
  {
    title: 'Path',
    wideOnly: true,
    renderCell: ({ path }) => <span className="muted">{path}</span>,
  },
  {
    title: 'Description',
    wideOnly: true,
    renderCell: ({ description }) => (
      <span className="muted" title={description}>
        {description}
      </span>
    ),
  },
  {
    title: 'Skills',
    width: 80,
    renderCell: ({ grant }) => grant && formatNumber(grant.budget.listed + grant.budget.omitted),
  },
  {
    title: 'Changed',
    width: 100,
    wideOnly: true,
    renderCell: ({ updatedAt }) => <RelativeTime timestamp={updatedAt} />,
  },
];

export default function AgentsView() {
  const [isCreating, setIsCreating] = useState(false);
  const query = usePaginatedQuery(AGENTS_QUERY, {}, (data) => data.agents);
  const createButton = usePermission('CREATE') && (
    <Button variant="primary" icon={Plus} onClick={() => setIsCreating(true)}>
      New agent
    </Button>
  );
  return (
    <Page title="Agents" actions={createButton}>
      <PaginatedTable label="Agents" columns={COLUMNS} query={query} getRowKey={buildAgentUrl}>
        <EmptyState icon={Bot} title="No agents to show">
          An agent is a prompt, tools and a list of skills. Its token loads those skills and no
          others.
        </EmptyState>
      </PaginatedTable>
      {isCreating && <NewAgentDialog onClose={() => setIsCreating(false)} />}
    </Page>
  );
}
