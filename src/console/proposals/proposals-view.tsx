import { GitPullRequestArrow, Inbox, Sparkles } from 'lucide-react';
import { Link } from 'wouter';
import { useGraphqlMutation, usePaginatedQuery } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { LoadMore } from '../controls/load-more.tsx';
import { List, Page, Tabs } from '../controls/page.tsx';
import { Badge, EmptyState, QueryResult } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { ORIGIN_LABELS } from '../library/origin.ts';
import { useViewer } from '../session/viewer.ts';
import { useSearchParams } from '../shell/urls.ts';
import { formatCount } from '../text/format.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import { formatProposalTitle, STATUS_BADGES } from './proposal.ts';

const PROPOSALS_QUERY = /* GraphQL */ `
  query ($status: ProposalStatus, $after: String) {
    proposals(status: $status, first: 50, after: $after) {
      totalCount
      nodes { id action origin name author note createdAt stale }
      pageInfo { hasNextPage endCursor }
    }
  }
`;
const PROMOTE_RUNS_MUTATION = /* GraphQL */ `mutation { promoteRuns { runs proposals { id } } }`;

const STATUS_TABS = ['PENDING', 'APPROVED', 'REJECTED', 'SUPERSEDED'] as const;

export default function ProposalsView() {
  const [params] = useSearchParams();
  const status =
    STATUS_TABS.find((tabStatus) => tabStatus.toLowerCase() === params.status) ?? 'PENDING';
  const query = usePaginatedQuery(PROPOSALS_QUERY, { status }, (data) => data.proposals);
  const promoteMutation = useGraphqlMutation(PROMOTE_RUNS_MUTATION, {
    onSuccess: ({ promoteRuns: { runs, proposals } }) =>
      showToast(
        `Read ${formatCount(runs, 'run')} and made ${formatCount(proposals.length, 'proposal')}`,
      ),
  });
  const tabs = STATUS_TABS.map((tabStatus) => ({
    label: STATUS_BADGES[tabStatus].label,
    href: `/proposals?status=${tabStatus.toLowerCase()}`,
    isCurrent: tabStatus === status,
  }));
  const actions = useViewer().isAdmin && (
    <Button
      icon={Sparkles}
      disabled={promoteMutation.isPending}
      onClick={() => promoteMutation.mutate({})}
    >
      Look for recurring tasks
    </Button>
  );
  return (
    <Page title="Proposals" actions={actions}>
      <div className="stack">
        <Tabs label="Status" tabs={tabs} />
        <QueryResult query={query}>
          {(proposals) =>
            proposals.length === 0 ? (
              <EmptyState
                icon={Inbox}
                title={`No ${STATUS_BADGES[status].label.toLowerCase()} proposals`}
              >
                Changes that agents propose, and skills promoted from recurring runs, take effect
                only after a reviewer accepts them here.
              </EmptyState>
            ) : (
              <List>
                {proposals.map((proposal) => (
                  <li key={proposal.id} className="multiline">
                    <GitPullRequestArrow />
                    <div className="grow">
                      <Link href={`/proposals/${proposal.id}`} className="stretched-link strong">
                        {formatProposalTitle(proposal)}
                      </Link>
                      <div className="truncate muted">
                        <RelativeTime timestamp={proposal.createdAt} /> by {proposal.author}
                        {proposal.note && ` · ${proposal.note}`}
                      </div>
                    </div>
                    {proposal.stale && <Badge tone="warning">Out of date</Badge>}
                    <Badge>{ORIGIN_LABELS[proposal.origin]}</Badge>
                  </li>
                ))}
              </List>
            )
          }
        </QueryResult>
        <LoadMore query={query} />
      </div>
    </Page>
  );
}
