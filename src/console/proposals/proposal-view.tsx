import { Activity, Check, Pencil, Undo2, X } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { Link, useParams } from 'wouter';
import { useGraphqlQuery } from '../api/queries.ts';
import { Button, LinkButton } from '../controls/button.tsx';
import { DescriptionList, List, Page, Section } from '../controls/page.tsx';
import { usePersistentDraft } from '../controls/persistent-draft.ts';
import { Badge, LoadingSkeleton, Notice, QueryResult } from '../controls/status.tsx';
import { ORIGIN_LABELS } from '../library/origin.ts';
import { NotFound } from '../shell/not-found.tsx';
import { buildSkillUrl } from '../shell/urls.ts';
import { ScoredSkillRow } from '../skill/score.tsx';
import { UsedByList } from '../skill/used-by-list.tsx';
import { DiffList } from '../text/diff.tsx';
import { createFileFinding, FindingList } from '../text/findings.tsx';
import { RelativeTime } from '../text/relative-time.tsx';
import { AcceptDialog, RejectDialog } from './decision-dialogs.tsx';
import { formatProposalTitle, PROPOSAL_QUERY, type Proposal, STATUS_BADGES } from './proposal.ts';

const ProposalEditor = lazy(() => import('./proposal-editor.tsx'));

export default function ProposalView() {
  const { id = '' } = useParams();
  return (
    <QueryResult query={useGraphqlQuery(PROPOSAL_QUERY, { id })}>
      {({ proposal }) =>
        proposal ? <ProposalPage proposal={proposal} /> : <NotFound resourceName="proposal" />
      }
    </QueryResult>
  );
}

function ProposalPage({ proposal }: { proposal: Proposal }) {
  const { id, path, status, content, mayDecide, findings, evidence } = proposal;
  const [editedContent, setEditedContent] = usePersistentDraft<string>(`proposal ${id}`);
  const [openDialog, setOpenDialog] = useState<'accept' | 'reject'>();
  const DecisionDialog = openDialog === 'accept' ? AcceptDialog : RejectDialog;
  const closeDialog = () => setOpenDialog(undefined);
  const handleDecided = () => {
    setEditedContent(undefined);
    closeDialog();
  };
  const actions = mayDecide && (
    <>
      <Button icon={X} onClick={() => setOpenDialog('reject')}>
        Reject
      </Button>
      {/* A new skill whose path already exists can be accepted at another path. */}
      {(!proposal.stale || proposal.baseVersion === 0) && (
        <Button variant="primary" icon={Check} onClick={() => setOpenDialog('accept')}>
          Accept
        </Button>
      )}
    </>
  );
  const editButton =
    editedContent === undefined ? (
      mayDecide &&
      content !== null && (
        <Button icon={Pencil} onClick={() => setEditedContent(content)}>
          Edit
        </Button>
      )
    ) : (
      <Button icon={Undo2} onClick={() => setEditedContent(undefined)}>
        Discard my edit
      </Button>
    );
  return (
    <Page
      title={proposal.name}
      parent={{ label: 'Proposals', href: '/proposals' }}
      actions={actions}
    >
      <div className="stack tight">
        <div className="row wrap">
          <h2 className="title">{formatProposalTitle(proposal)}</h2>
          <Badge tone={STATUS_BADGES[status].tone}>{STATUS_BADGES[status].label}</Badge>
        </div>
        <p className="lead">{proposal.note}</p>
      </div>
      <ProposalStatusPanel proposal={proposal} />
      <div className="with-aside">
        <div className="stack loose">
          {findings.length > 0 && (
            <Section title="Findings">
              <FindingList findings={findings.map(createFileFinding)} />
            </Section>
          )}
          <Section title="Changes" actions={editButton}>
            {editedContent !== undefined && (
              <Suspense fallback={<LoadingSkeleton />}>
                <ProposalEditor
                  path={path}
                  content={editedContent}
                  onContentChange={setEditedContent}
                />
                <h3 className="muted">As it was proposed</h3>
              </Suspense>
            )}
            <DiffList files={proposal.diff} />
          </Section>
          {evidence.length > 0 && (
            <Section title="Evidence">
              <List>
                {evidence.map(({ runId, message, tools }) => (
                  <li key={runId}>
                    <Activity />
                    <Link href={`/runs/${runId}`} className="stretched-link grow truncate">
                      {message}
                    </Link>
                    <span className="truncate mono muted wide-only">{tools.join(' → ')}</span>
                  </li>
                ))}
              </List>
            </Section>
          )}
        </div>
        <ProposalDetails proposal={proposal} />
      </div>
      {openDialog && (
        <DecisionDialog
          content={editedContent === content ? undefined : editedContent}
          proposal={proposal}
          onDecided={handleDecided}
          onClose={closeDialog}
        />
      )}
    </Page>
  );
}

function ProposalStatusPanel({
  proposal: { status, decision, stale, skill, baseVersion },
}: {
  proposal: Proposal;
}) {
  if (decision) {
    const { label, tone } = STATUS_BADGES[status];
    const skillLink = skill && <LinkButton href={buildSkillUrl(skill)}>Open the skill</LinkButton>;
    return (
      <Notice tone={tone === 'success' ? tone : 'neutral'} actions={skillLink}>
        {label} {decision.edited && 'with edits '}by {decision.by}{' '}
        <RelativeTime timestamp={decision.at} />
        {decision.version !== null && `, as version ${decision.version}`}
        {decision.reason ? `: ${decision.reason}` : '.'}
      </Notice>
    );
  }
  if (!stale) return null;
  return (
    <Notice tone="warning">
      {baseVersion === 0
        ? 'Another node now exists at its path. Accept it at another path, or reject it.'
        : `The skill has changed since version ${baseVersion}, which this is based on. Reject it, so that its author can propose again.`}
    </Notice>
  );
}

function ProposalDetails({ proposal }: { proposal: Proposal }) {
  const { path, skill, runId, baseVersion, sources } = proposal;
  return (
    <div className="stack loose">
      <DescriptionList
        entries={{
          Path: skill ? (
            <Link href={buildSkillUrl(skill)} className="link">
              {path}
            </Link>
          ) : (
            path
          ),
          Origin: ORIGIN_LABELS[proposal.origin],
          Author: proposal.author,
          Proposed: <RelativeTime timestamp={proposal.createdAt} />,
          'Based on': baseVersion > 0 && `Version ${baseVersion}`,
          Run: runId && (
            <Link href={`/runs/${runId}`} className="link">
              View context
            </Link>
          ),
          Sources: sources.join(', '),
        }}
      />
      <Section title="Affected agents">
        <UsedByList agents={proposal.reach} />
      </Section>
      <Section title="Similar skills">
        <List emptyText="No similar skills.">
          {proposal.duplicates.map((match) => (
            <ScoredSkillRow key={buildSkillUrl(match.skill)} {...match} />
          ))}
        </List>
      </Section>
    </div>
  );
}
