import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Connection } from '../client/connection.ts';
import { iteratePages } from '../client/pagination.ts';
import { ApplicationError } from '../common/errors.ts';
import type { PageRequest } from '../common/page.ts';
import { connectToServer, queryServer } from './connect.ts';
import {
  formatProposal,
  formatProposalTable,
  PROPOSAL_DETAILS_QUERY,
  type ProposalDetails,
} from './formatting/format-proposal.ts';
import { resolveAgentPath } from './node-paths.ts';
import { type JsonOption, printResult } from './output.ts';

const PROPOSAL_STATUSES = ['PENDING', 'APPROVED', 'REJECTED', 'SUPERSEDED'] as const;
const PAGE_SIZE = 200;

interface ApproveOptions extends JsonOption {
  edit?: boolean;
  content?: string;
  to?: string;
  grant?: string[];
  grantNone?: boolean;
}

export async function printProposalList(
  options: JsonOption & { status: string; limit: number },
): Promise<void> {
  const connection = await connectToServer();
  const status = PROPOSAL_STATUSES.find((candidate) => candidate === options.status.toUpperCase());
  const fetchPage = async (page: PageRequest) => {
    const { proposals } = await connection.executeQuery(
      /* GraphQL */ `query ($status: ProposalStatus, $first: Int!, $after: String) {
        proposals(status: $status, first: $first, after: $after) {
          nodes { id status stale action origin name path author createdAt }
          pageInfo { hasNextPage endCursor }
        }
      }`,
      { status, ...page },
    );
    return proposals;
  };
  const pages = await Array.fromAsync(
    iteratePages(fetchPage, { pageSize: PAGE_SIZE, limit: options.limit }),
  );
  const nodes = pages.flatMap((page) => page.nodes);
  const emptyMessage = `No ${status ? `${options.status} ` : ''}proposals`;
  printResult(options, nodes, () => (nodes.length > 0 ? formatProposalTable(nodes) : emptyMessage));
  if (pages.at(-1)?.pageInfo.hasNextPage) {
    console.error(`More than ${options.limit} proposals match; increase --limit to list them.`);
  }
}

export async function printProposal(id: string, options: JsonOption): Promise<void> {
  printResult(options, await fetchProposal(await connectToServer(), id), formatProposal);
}

export async function runApproveCommand(id: string, options: ApproveOptions): Promise<void> {
  const connection = await connectToServer();
  const approveContent = async (file?: string): Promise<void> => {
    const { approveProposal } = await connection.executeQuery(
      /* GraphQL */ `mutation ($id: ID!, $content: String, $path: String, $grantTo: [String!]) {
        approveProposal(id: $id, content: $content, path: $path, grantTo: $grantTo) {
          id status action path reach { path } decision { version edited }
        }
      }`,
      {
        id,
        content: file && readUtf8File(file),
        path: options.to,
        grantTo: options.grantNone ? [] : options.grant?.map(resolveAgentPath),
      },
    );
    printResult(options, approveProposal, ({ action, path, reach, decision }) => {
      if (action === 'DELETE') return `Deleted ${path}`;
      const agents = reach.map((agent) => agent.path).join(', ') || 'no agent';
      return `Published version ${decision?.version} of ${path}, which reaches ${agents}`;
    });
  };
  return options.edit
    ? editInExternalEditor(await fetchProposal(connection, id), approveContent)
    : approveContent(options.content);
}

export async function runRejectCommand(
  id: string,
  options: JsonOption & { reason: string },
): Promise<void> {
  const { rejectProposal } = await queryServer(
    /* GraphQL */ `mutation ($id: ID!, $reason: String!) {
      rejectProposal(id: $id, reason: $reason) { id status path }
    }`,
    { id, reason: options.reason },
  );
  printResult(options, rejectProposal, ({ path }) => `Rejected the proposal for ${path}`);
}

export async function runPromoteCommand(options: JsonOption): Promise<void> {
  const connection = await connectToServer();
  const pollPromotionJob = async () => {
    const { report } = await connection.executeQuery(/* GraphQL */ `mutation {
      report: promoteRunsWithin(seconds: 25) {
        runs groups covered alreadyProposed deferred semantic
        proposals { id status stale action name path author }
      }
    }`);
    return report;
  };
  let report = await pollPromotionJob();
  if (!report) console.error('Still reading and grouping runs; this can take several minutes.');
  while (!report) report = await pollPromotionJob();
  const { runs, groups, covered, alreadyProposed, deferred, proposals } = report;
  const counts = `${proposals.length} proposed, ${covered} covered by a skill, ${alreadyProposed} proposed before`;
  const lines = [`Runs read: ${runs}. Groups of five or more: ${groups} (${counts}).`];
  if (deferred > 0) lines.push(`${deferred} more are deferred until the queue is shorter.`);
  if (proposals.length > 0) lines.push(formatProposalTable(proposals));
  printResult(options, report, () => lines.join('\n'));
  if (runs > 0 && !report.semantic) {
    console.error('warning: with no embedding model, only messages that share words were grouped');
  }
}

export async function fetchProposal(connection: Connection, id: string): Promise<ProposalDetails> {
  const { proposal } = await connection.executeQuery(PROPOSAL_DETAILS_QUERY, { id });
  if (proposal) return proposal;
  const cause = `there is no proposal ${JSON.stringify(id)}`;
  throw new ApplicationError('NOT_FOUND', `${cause}; list them with "skillgraph proposals"`);
}

/** Opens the SKILL.md in the user's editor. The file is retained if editing or approval fails. */
async function editInExternalEditor(
  proposal: ProposalDetails,
  approveContent: (file: string) => Promise<void>,
): Promise<void> {
  if (proposal.content === null || proposal.status !== 'PENDING') {
    const state = proposal.status === 'PENDING' ? 'a deletion' : proposal.status.toLowerCase();
    const cause = `proposal ${proposal.id} is ${state}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; there is nothing to edit`);
  }
  const temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), 'skillgraph-proposal-'));
  const file = join(temporaryDirectory.path, 'SKILL.md');
  writeFileSync(file, proposal.content);
  try {
    const editor = (await import('../platform/config.ts')).getEditorCommand();
    if (spawnSync(`${editor} "${file}"`, { shell: true, stdio: 'inherit' }).status !== 0) {
      const message = `"${editor}" failed, so nothing was approved; check $EDITOR`;
      throw new ApplicationError('BAD_INPUT', message);
    }
    await approveContent(file);
  } catch (error) {
    console.error(`Your text is in ${file}; pass it with --content.`);
    throw error;
  }
  temporaryDirectory.remove();
}

function readUtf8File(file: string): string {
  const bytes = readFileSync(file);
  if (isUtf8(bytes)) return bytes.toString();
  throw new ApplicationError('BAD_INPUT', `${file} is not UTF-8; save it as UTF-8`);
}
