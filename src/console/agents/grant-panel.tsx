import { useState } from 'react';
import { Link } from 'wouter';
import { getFileName } from '../../common/relative-path.ts';
import { ExpandableList } from '../controls/expandable-list.tsx';
import { Section } from '../controls/page.tsx';
import { Badge, Meter, Notice } from '../controls/status.tsx';
import { buildSkillUrl } from '../shell/urls.ts';
import { CodeBlock } from '../text/code-block.tsx';
import { formatCount, formatNumber, formatSentence } from '../text/format.ts';
import type { Grant } from './agent.ts';
import { ExclusionList } from './exclusion-list.tsx';
import { GrantGraph } from './grant-graph.tsx';
import { buildGrantTree, type GrantTreeInput } from './grant-tree.ts';
import { ReferenceList } from './reference-list.tsx';
import { RunPreviewSection, useRunPreview } from './run-preview.tsx';

const SOURCE_LABELS = {
  AGENT: 'Listed',
  STEP: 'Step',
  RUN: 'Run',
  INSTALLATION: 'Local global',
  PACKAGE: 'Package global',
};
const MAX_VISIBLE_WARNINGS = 5;

export function GrantPanel(props: Omit<GrantTreeInput, 'matchedNames'>) {
  const { agent, grant, step } = props;
  const [message, setMessage] = useState('');
  const preview = useRunPreview(message, agent, step, grant);
  const matchedNames = preview.result?.matchSkills.map(({ skill }) => skill.name) ?? [];
  const { prompt, tools, notices } = preview.result?.previewRun ?? grant;
  const warnings = [
    ...grant.danglingTools.map((tool) => `the tool ${tool} does not resolve to a function`),
    ...notices,
  ];
  return (
    <div className="with-aside wide">
      <div className="stack loose">
        <Section title="Grant graph">
          <GrantGraph root={buildGrantTree({ ...props, matchedNames })} />
        </Section>
        <ReferenceList agent={agent} />
        <Section
          title="Granted, in order"
          actions={<span className="muted">{formatCount(grant.skills.length, 'skill')}</span>}
        >
          <ExpandableList items={grant.skills} emptyText="No skills are granted.">
            {({ name, source, via, version, skill }, index) => (
              <li key={name}>
                <span className="position">{index + 1}</span>
                <Link href={buildSkillUrl(skill)} className="stretched-link grow truncate">
                  <span className="strong">{name}</span>{' '}
                  <span className="muted small">v{version}</span>
                </Link>
                {via ? (
                  <span className="truncate muted small">through {getFileName(via)}</span>
                ) : (
                  <Badge>{SOURCE_LABELS[source]}</Badge>
                )}
              </li>
            )}
          </ExpandableList>
        </Section>
        <ExclusionList excluded={grant.excluded} />
      </div>
      <div className="stack loose">
        <RunPreviewSection {...preview} message={message} onMessageChange={setMessage} />
        <Section title="Model input">
          <IndexBudget {...grant.budget} />
          <CodeBlock
            title="Prompt"
            text={prompt}
            titleSuffix={preview.result && <Badge tone="accent">For this message</Badge>}
          />
          <p className="muted">Tools: {tools.map(({ name }) => name).join(', ') || 'none'}</p>
          {warnings.length > 0 && (
            <Notice tone="warning">
              {warnings.slice(0, MAX_VISIBLE_WARNINGS).map(formatSentence).join('\n')}
              {warnings.length > MAX_VISIBLE_WARNINGS &&
                `\nAnd ${formatNumber(warnings.length - MAX_VISIBLE_WARNINGS)} more.`}
            </Notice>
          )}
        </Section>
      </div>
    </div>
  );
}

function IndexBudget({ listed, omitted, characters, maxSkills, maxCharacters }: Grant['budget']) {
  const renderGauge = (label: string, used: number, limit: number) => (
    <div className="stack tight">
      <div className="row small">
        <span className="grow muted">{label}</span>
        {formatNumber(used)} of {formatNumber(limit)}
      </div>
      <Meter ratio={used / limit} tone={used > 0.9 * limit ? 'warning' : 'accent'} />
    </div>
  );
  return (
    <>
      <div className="gauges">
        {renderGauge('Index lines', listed, maxSkills)}
        {renderGauge('Index characters', characters, maxCharacters)}
      </div>
      {omitted > 0 && (
        <Notice tone="warning">
          The index is full, which leaves {formatCount(omitted, 'skill')} granted but not listed. In
          a run, the lines go to the skills that best match the message.
        </Notice>
      )}
    </>
  );
}
