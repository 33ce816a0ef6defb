import { buildIdConnection, usePaginatedQuery } from '../api/queries.ts';
import { LoadMore } from '../controls/load-more.tsx';
import { List, Section } from '../controls/page.tsx';
import { Badge, QueryResult } from '../controls/status.tsx';
import { RelativeTime } from '../text/relative-time.tsx';
import { SkillVersionLink } from './skill-version-link.tsx';

const PAGE_SIZE = 200;

const RUN_EVENTS_QUERY = /* GraphQL */ `
  query ($id: ID!, $first: Int!, $after: ID) {
    run(id: $id) {
      events(first: $first, after: $after) {
        id at kind skillName file toolName reason
        skill { name path workspace version }
      }
    }
  }
`;

const EVENT_BADGES = {
  LOAD: <Badge tone="success">Loaded</Badge>,
  FILE_READ: <Badge>Read a file</Badge>,
  REFUSAL: <Badge tone="warning">Rejected</Badge>,
  POLICY_VIOLATION: <Badge tone="danger">Tool denied</Badge>,
  ATTACHMENT: <Badge>Attached</Badge>,
};

export function EventList({ runId }: { runId: string }) {
  const query = usePaginatedQuery(RUN_EVENTS_QUERY, { id: runId, first: PAGE_SIZE }, ({ run }) =>
    buildIdConnection(run?.events ?? [], PAGE_SIZE),
  );
  return (
    <Section title="Events">
      <QueryResult query={query}>
        {(events) => (
          <List emptyText="The agent has loaded nothing in this run.">
            {events.map(({ id, at, kind, skill, skillName, file, toolName, reason }) => (
              <li key={id}>
                {EVENT_BADGES[kind]}
                <div className="grow">
                  {skill ? (
                    <SkillVersionLink skill={skill} className="stretched-link" />
                  ) : (
                    <span className="strong">{skillName}</span>
                  )}{' '}
                  <span className="muted">
                    {[file, toolName, reason].filter(Boolean).join(' · ')}
                  </span>
                </div>
                <span className="muted small nowrap">
                  <RelativeTime timestamp={at} />
                </span>
              </li>
            ))}
          </List>
        )}
      </QueryResult>
      <LoadMore query={query} />
    </Section>
  );
}
