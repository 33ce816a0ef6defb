import { Link, useParams } from 'wouter';
import { useGraphqlQuery } from '../api/queries.ts';
import { DescriptionList, Page } from '../controls/page.tsx';
import { QueryResult } from '../controls/status.tsx';
import { NotFound } from '../shell/not-found.tsx';
import { buildAgentUrl } from '../shell/urls.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import { EventList } from './event-list.tsx';
import { RunStatusBadge } from './run-status.tsx';
import { TurnList } from './turn-list.tsx';

const RUN_QUERY = /* GraphQL */ `
  query ($id: ID!) {
    run(id: $id) { status agentPath flow stepId user surface startedAt finishedAt toolSequence }
  }
`;

export default function RunView() {
  const { id = '' } = useParams();
  return (
    <QueryResult query={useGraphqlQuery(RUN_QUERY, { id })}>
      {({ run }) =>
        run ? (
          <Page
            title="Context"
            parent={{ label: 'Runs', href: '/runs' }}
            titleSuffix={<RunStatusBadge status={run.status} />}
          >
            <div className="with-aside">
              <div className="stack loose">
                <TurnList runId={id} />
                <EventList runId={id} />
              </div>
              <DescriptionList
                entries={{
                  Agent: (
                    <Link href={buildAgentUrl({ path: run.agentPath })} className="link">
                      {run.agentPath}
                    </Link>
                  ),
                  Step: run.stepId && `${run.stepId} in ${run.flow}`,
                  User: run.user,
                  Surface: run.surface,
                  Started: <RelativeTime timestamp={run.startedAt} />,
                  Finished: run.finishedAt && <RelativeTime timestamp={run.finishedAt} />,
                  'Tools called': run.toolSequence.join(' → '),
                  Id: <code>{id}</code>,
                }}
              />
            </div>
          </Page>
        ) : (
          <NotFound resourceName="run" />
        )
      }
    </QueryResult>
  );
}
