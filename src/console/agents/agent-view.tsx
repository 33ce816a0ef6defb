import { Activity, Settings2 } from 'lucide-react';
import { useState } from 'react';
import { useGraphqlQuery } from '../api/queries.ts';
import { Button, LinkButton } from '../controls/button.tsx';
import { Page, Tabs } from '../controls/page.tsx';
import { Notice, QueryResult } from '../controls/status.tsx';
import { NotFound } from '../shell/not-found.tsx';
import { buildAgentUrl, buildUrl, useNodeLocation, useSearchParams } from '../shell/urls.ts';
import { isEditable } from '../skill/skill.ts';
import {
  AGENT_QUERY,
  type Agent,
  FLOWS_QUERY,
  listAgentSteps,
  STEP_GRANT_QUERY,
  type Step,
} from './agent.ts';
import { AgentSettingsDialog } from './agent-dialogs.tsx';
import { GrantPanel } from './grant-panel.tsx';

export default function AgentView() {
  const flowsQuery = useGraphqlQuery(FLOWS_QUERY, {});
  return (
    <QueryResult query={useGraphqlQuery(AGENT_QUERY, useNodeLocation())}>
      {({ agent }) =>
        agent ? (
          <AgentPage agent={agent} steps={listAgentSteps(agent, flowsQuery.data)} />
        ) : (
          <NotFound resourceName="agent" />
        )
      }
    </QueryResult>
  );
}

function AgentPage({ agent, steps }: { agent: Agent; steps: Step[] }) {
  const [{ flow = '', step: id = '' }] = useSearchParams();
  const [isEditing, setIsEditing] = useState(false);
  const step = steps.find((agentStep) => agentStep.flow === flow && agentStep.id === id);
  const stepGrantQuery = useGraphqlQuery(
    STEP_GRANT_QUERY,
    { step: { flow, id } },
    { enabled: step !== undefined },
  );
  const renderGrantPanel = (grant: Agent['grant'] | undefined) =>
    grant ? (
      <GrantPanel agent={agent} grant={grant} steps={steps} step={step} />
    ) : (
      <Notice tone="neutral">Your roles do not let you see this grant.</Notice>
    );
  const tabs = [
    { label: 'Standalone', href: buildAgentUrl(agent), isCurrent: !step },
    ...steps.map((agentStep) => ({
      label: `In step ${agentStep.id}`,
      href: buildAgentUrl(agent, { flow: agentStep.flow, step: agentStep.id }),
      isCurrent: agentStep === step,
    })),
  ];
  const actions = (
    <>
      <LinkButton href={buildUrl('/runs', { agent: agent.path })} icon={Activity}>
        Runs
      </LinkButton>
      {isEditable(agent) && (
        <Button icon={Settings2} onClick={() => setIsEditing(true)}>
          Settings
        </Button>
      )}
    </>
  );
  return (
    <Page title={agent.name} parent={{ label: 'Agents', href: '/agents' }} actions={actions}>
      <div className="stack">
        <div className="stack tight">
          <h2 className="title">{agent.title ?? agent.name}</h2>
          <p className="lead">
            {[agent.path, agent.provider, agent.model].filter(Boolean).join(' · ')}
          </p>
        </div>
        {steps.length > 0 && <Tabs label="Grant" tabs={tabs} />}
      </div>
      {step ? (
        <QueryResult query={stepGrantQuery}>
          {(data) => renderGrantPanel(data.step?.grant)}
        </QueryResult>
      ) : (
        renderGrantPanel(agent.grant)
      )}
      {isEditing && <AgentSettingsDialog agent={agent} onClose={() => setIsEditing(false)} />}
    </Page>
  );
}
