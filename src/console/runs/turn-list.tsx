import type { OperationData } from '../../client/connection.ts';
import { ExclusionList } from '../agents/exclusion-list.tsx';
import { buildIdConnection, usePaginatedQuery } from '../api/queries.ts';
import { LoadMore } from '../controls/load-more.tsx';
import { List, ScrollArea, Section } from '../controls/page.tsx';
import { Badge, Notice, QueryResult } from '../controls/status.tsx';
import { Score } from '../skill/score.tsx';
import { formatSentence } from '../text/format.ts';
import { SkillVersionLink } from './skill-version-link.tsx';

const PAGE_SIZE = 5;

const RUN_TURNS_QUERY = /* GraphQL */ `
  query ($id: ID!, $first: Int!, $after: ID) {
    run(id: $id) {
      turns(first: $first, after: $after) {
        id message selection agentVersion model tools notices
        candidates { name path workspace version score chosen }
        skills { name path workspace version invoked truncated }
        listed { name path workspace version }
        excluded { name reason detail }
      }
    }
  }
`;

type Turn = NonNullable<OperationData<typeof RUN_TURNS_QUERY>['run']>['turns'][number];

/** Shows the skills that each turn of a run received, with their scores and exclusions. */
export function TurnList({ runId }: { runId: string }) {
  const query = usePaginatedQuery(RUN_TURNS_QUERY, { id: runId, first: PAGE_SIZE }, ({ run }) =>
    buildIdConnection(run?.turns ?? [], PAGE_SIZE),
  );
  return (
    <>
      <QueryResult query={query}>
        {(turns) =>
          turns.map((turn, index) => <TurnCard key={turn.id} turn={turn} turnNumber={index + 1} />)
        }
      </QueryResult>
      <LoadMore query={query} />
    </>
  );
}

function TurnCard({ turn, turnNumber }: { turn: Turn; turnNumber: number }) {
  const { notices, candidates, skills, listed, excluded } = turn;
  const settings = [
    `Agent v${turn.agentVersion}`,
    `selection: ${turn.selection}`,
    turn.model,
    `tools: ${turn.tools.join(', ') || 'none'}`,
  ];
  return (
    <article className="card" aria-label={`Turn ${turnNumber}`}>
      <div className="card-header stack tight turn-header">
        <h2 className="muted small">Turn {turnNumber}</h2>
        <ScrollArea className="message">{turn.message ?? 'No message'}</ScrollArea>
        <p className="muted small">{settings.filter(Boolean).join(' · ')}</p>
      </div>
      <div className="stack turn-body">
        {notices.length > 0 && (
          <Notice tone="warning">{notices.map(formatSentence).join('\n')}</Notice>
        )}
        {skills.length > 0 && (
          <Section title="Put into the prompt">
            <List>
              {skills.map((skill) => (
                <li key={skill.name}>
                  <SkillVersionLink skill={skill} className="stretched-link grow truncate" />
                  {skill.truncated && <Badge tone="warning">Truncated</Badge>}
                  <Badge tone="success">{skill.invoked ? 'Invoked' : 'Matched'}</Badge>
                </li>
              ))}
            </List>
          </Section>
        )}
        {candidates.length > 0 && (
          <Section title="Scored against the message">
            <List>
              {candidates.map((skill) => (
                <li key={skill.name}>
                  <SkillVersionLink skill={skill} className="stretched-link grow truncate" />
                  {skill.chosen && <Badge tone="success">Chosen</Badge>}
                  <Score score={skill.score} />
                </li>
              ))}
            </List>
          </Section>
        )}
        <Section title="Listed in the index">
          <div className="row wrap">
            {listed.map((skill) => (
              <SkillVersionLink key={skill.name} skill={skill} className="tag truncate" />
            ))}
            {listed.length === 0 && <span className="muted">Nothing was listed.</span>}
          </div>
        </Section>
        {excluded.length > 0 && <ExclusionList excluded={excluded} />}
      </div>
    </article>
  );
}
