import { Bot } from 'lucide-react';
import { Link } from 'wouter';
import { useGraphqlQuery } from '../api/queries.ts';
import { List, Section } from '../controls/page.tsx';
import { QueryResult } from '../controls/status.tsx';
import { UsageChart } from '../runs/usage-chart.tsx';
import { buildAgentUrl } from '../shell/urls.ts';
import { formatCount } from '../text/format.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import type { Skill } from './skill.ts';

const AGENT_USAGE_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    skill(path: $path, workspace: $workspace) {
      usage { agents { loads lastUsedAt agent { path workspace } } }
    }
  }
`;

export function UsageTab({ skill: { path, workspace } }: { skill: Skill }) {
  return (
    <>
      <UsageChart skill={path} workspace={workspace} />
      <Section title="By agent">
        <QueryResult query={useGraphqlQuery(AGENT_USAGE_QUERY, { path, workspace })}>
          {({ skill }) => (
            <List emptyText="No agent has used it yet.">
              {skill?.usage.agents.map(({ agent, loads, lastUsedAt }) => (
                <li key={agent ? buildAgentUrl(agent) : lastUsedAt}>
                  <Bot />
                  {agent ? (
                    <Link
                      href={buildAgentUrl(agent)}
                      className="stretched-link grow truncate strong"
                    >
                      {agent.path}
                    </Link>
                  ) : (
                    <span className="grow muted">A deleted agent</span>
                  )}
                  <span className="muted nowrap">
                    {formatCount(loads, 'use')} · <RelativeTime timestamp={lastUsedAt} />
                  </span>
                </li>
              ))}
            </List>
          )}
        </QueryResult>
      </Section>
    </>
  );
}
