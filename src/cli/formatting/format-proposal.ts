import { escapeInvisibleCharacters } from '../../analysis/findings.ts';
import type { OperationData } from '../../client/connection.ts';
import { formatTable } from '../output.ts';

export const PROPOSAL_DETAILS_QUERY = /* GraphQL */ `query ($id: ID!) {
  proposal(id: $id) {
    id status action origin name workspace path author runId note createdAt baseVersion stale
    content sources
    files { path text }
    diff { path status patch }
    findings { kind file line message }
    duplicates { score skill { path } }
    reach { path }
    evidence { runId message tools }
    decision { by at reason version edited }
  }
}`;

export type ProposalDetails = NonNullable<OperationData<typeof PROPOSAL_DETAILS_QUERY>['proposal']>;

/** Formats `proposal` for review, with invisible characters escaped. */
export function formatProposal(proposal: ProposalDetails): string {
  const { id, action, path, baseVersion, decision, reach } = proposal;
  const { findings, duplicates, evidence } = proposal;
  const fields: [label: string, value: string | null | undefined][] = [
    ['proposal', `${id} (${formatProposalStatus(proposal)})`],
    ['change', `${action.toLowerCase()} ${path}${baseVersion ? `, version ${baseVersion}` : ''}`],
    ['by', `${proposal.author}, ${proposal.createdAt}`],
    ['run', proposal.runId],
    ['note', proposal.note],
    ['sources', proposal.sources.join(', ')],
    ['reaches', reach.map((agent) => agent.path).join(', ') || 'no agent'],
    [
      'decided',
      decision && `by ${decision.by}, ${decision.at}${decision.edited ? ', edited' : ''}`,
    ],
    ['reason', decision?.reason],
  ];
  const fieldLines = fields.flatMap(([label, value]) =>
    value ? `${label.padEnd(10)}${collapseWhitespace(value)}` : [],
  );
  const findingLines = findings.map(({ file, line, message }) => `${file}:${line}: ${message}`);
  const duplicateLines = duplicates.map(({ score, skill }) => `${score.toFixed(2)}  ${skill.path}`);
  const evidenceLines = evidence.map(
    ({ runId, tools, message }) => `${runId}  ${tools.join(' > ')}: ${message?.slice(0, 200)}`,
  );
  const sections = [
    fieldLines.join('\n'),
    ...proposal.diff.map((diff) => formatFileDiff(proposal, diff)),
    formatListSection('Findings', findingLines),
    formatListSection('Similar skills', duplicateLines),
    formatListSection('Evidence', evidenceLines),
  ];
  return escapeInvisibleCharacters(sections.filter(Boolean).join('\n\n'));
}

export function formatProposalTable(
  proposals: Pick<ProposalDetails, 'id' | 'status' | 'stale' | 'action' | 'path' | 'author'>[],
): string {
  return formatTable([
    ['ID', 'STATUS', 'ACTION', 'SKILL', 'AUTHOR'],
    ...proposals.map((proposal) => [
      proposal.id,
      formatProposalStatus(proposal),
      proposal.action.toLowerCase(),
      proposal.path,
      proposal.author,
    ]),
  ]);
}

function formatProposalStatus({
  status,
  stale,
}: Pick<ProposalDetails, 'status' | 'stale'>): string {
  return stale ? 'stale' : status.toLowerCase();
}

/** Without a `patch`, returns the full new text, so that the reviewer sees all content. */
function formatFileDiff(
  proposal: ProposalDetails,
  { path, status, patch }: ProposalDetails['diff'][0],
): string {
  if (patch) return patch.trimEnd();
  if (status === 'REMOVED') return `${path} is removed`;
  const text = proposal.files.find((file) => file.path === path)?.text ?? proposal.content ?? '';
  return `${path} becomes:\n${text.trimEnd().replace(/^/gm, '+')}`;
}

function formatListSection(title: string, lines: string[]): string {
  return lines.length === 0
    ? ''
    : [title, ...lines.map((line) => `  ${collapseWhitespace(line)}`)].join('\n');
}

/** Removes line breaks, so that author-supplied `text` cannot imitate another output section. */
function collapseWhitespace(text: string): string {
  return text.replace(/[\n\r\t ]+/g, ' ');
}
