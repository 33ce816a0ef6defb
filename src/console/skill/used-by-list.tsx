import { Bot, Boxes, Workflow } from 'lucide-react';
import { Link } from 'wouter';
import { List } from '../controls/page.tsx';
import { buildAgentUrl } from '../shell/urls.ts';
import type { Skill } from './skill.ts';

/** Lists the agents, steps and bundles that a change to a skill would affect. */
export function UsedByList({ agents, steps = [], bundles = [] }: Partial<Skill['usedBy']>) {
  return (
    <List emptyText="No agent that you can see has it.">
      {agents?.map((agent) => (
        <li key={buildAgentUrl(agent)}>
          <Bot />
          <Link href={buildAgentUrl(agent)} className="stretched-link truncate">
            {agent.path}
          </Link>
        </li>
      ))}
      {steps.map(({ id, flow }) => (
        <li key={`${flow} ${id}`}>
          <Workflow />
          <span className="truncate" title={`Step ${id} of ${flow}`}>
            {id} <span className="muted">in {flow}</span>
          </span>
        </li>
      ))}
      {bundles.map(({ name, path }) => (
        <li key={path}>
          <Boxes />
          <span className="truncate" title={path}>
            @{name}
          </span>
        </li>
      ))}
    </List>
  );
}
