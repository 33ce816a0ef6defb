import type { Command } from 'commander';
import { PullError, type PullReport } from '../../client/pull/report.ts';
import { OMITTED_FILES_PATH } from '../../formats/omitted-files.ts';
import { connectToServer, queryServer } from '../connect.ts';
import { resolveAgentPath } from '../node-paths.ts';
import { formatTable, type JsonOption, printResult } from '../output.ts';
import { addJsonCommand, addNodeCommand, type NodeCommandOptions } from './command-helpers.ts';

interface PublishFeedOptions extends NodeCommandOptions {
  expires?: string;
  label?: string;
}

const FEED_FRAGMENT = /* GraphQL */ `
  fragment FeedFields on Feed { id agent label createdBy createdAt expiresAt revokedAt status }
`;

export function registerDeliveryCommands(program: Command): void {
  program
    .command('mcp')
    .description("serve SKILLGRAPH_TOKEN's skills to an MCP host over standard input and output")
    .action(async () => {
      const { runMcpBridge } = await import('../mcp-bridge.ts');
      await runMcpBridge(await connectToServer({ asLocalAdmin: false }));
    });

  addJsonCommand(program, 'pull', "write SKILLGRAPH_TOKEN's skills to disk; remove revoked ones")
    .argument('[directory]', 'such as .claude/skills', '.agents/skills')
    .action(async (directory: string, options: JsonOption) => {
      const { pullSkills } = await import('../../client/pull/pull-skills.ts');
      const printReport = (report: PullReport): void =>
        printResult(options, report, () => formatPullReport(report, directory));
      try {
        printReport(await pullSkills(await connectToServer({ asLocalAdmin: false }), directory));
      } catch (error) {
        if (error instanceof PullError) printReport(error.report);
        throw error;
      }
    });

  const feedCommand = program.command('feed').description('publish grants for "npx skills add"');
  addNodeCommand(feedCommand, 'publish <agent>', "expose an agent's skills to anyone with the URL")
    .option('--expires <duration>', 'such as 12h or 7d (default: 30d)')
    .option('--label <text>', 'the purpose of the feed')
    .action(runPublishFeedCommand);
  addJsonCommand(feedCommand, 'list', 'list the feeds').action(printFeedList);
  addJsonCommand(feedCommand, 'revoke <id>', 'revoke a feed').action(runRevokeFeedCommand);
}

function formatPullReport(report: PullReport, directory: string): string {
  const { added, updated, removed, unchanged, kept, moved, incomplete } = report;
  const counts = Object.entries({ added, updated, removed, unchanged }).map(
    ([outcome, names]) => `${names.length} ${outcome}`,
  );
  const notes = [
    ...kept.map(({ path, reason }) => `kept ${path}: ${reason}`),
    ...moved.map(
      ({ path, destination }) =>
        `${path} is revoked; its local changes were moved to ${destination}`,
    ),
    ...incomplete.map(
      (name) => `${name} has files with unsafe paths; see ${name}/${OMITTED_FILES_PATH}`,
    ),
  ];
  return [...notes, `${directory}: ${counts.join(', ')}`].join('\n');
}

async function runPublishFeedCommand(agent: string, options: PublishFeedOptions): Promise<void> {
  const { workspace, label, expires: expiresIn } = options;
  const connection = await connectToServer();
  const { publishFeed } = await connection.executeQuery(
    /* GraphQL */ `mutation ($input: PublishFeedInput!) {
      publishFeed(input: $input) { path feed { ...FeedFields } }
    } ${FEED_FRAGMENT}`,
    { input: { agent: resolveAgentPath(agent), workspace, label, expiresIn } },
  );
  const feed = { ...publishFeed.feed, url: connection.url + publishFeed.path };
  printResult(options, feed, ({ url }) => url);
  console.error(`
Install from it with: npx skills add URL

Until ${feed.expiresAt}, anyone with this URL can read, without a token, every skill
that ${feed.agent} is granted now or later. The skills command writes the URL into
skills-lock.json and, unless DO_NOT_TRACK=1 is set, reports it to its vendor.
For private skills use "skillgraph pull" instead.

The URL is shown only once. To revoke it: skillgraph feed revoke ${feed.id}`);
}

async function printFeedList(options: JsonOption): Promise<void> {
  const { feeds } = await queryServer(/* GraphQL */ `{ feeds { ...FeedFields } } ${FEED_FRAGMENT}`);
  const rows = feeds.map(({ id, agent, label, expiresAt, status }) => {
    const state =
      status === 'ACTIVE' ? `until ${expiresAt}` : status.toLowerCase().replace('_', ' ');
    return [id, agent, state, label ?? ''];
  });
  printResult(options, feeds, () => formatTable(rows) || 'No feed has been published.');
}

async function runRevokeFeedCommand(id: string, options: JsonOption): Promise<void> {
  const { revokeFeed } = await queryServer(
    /* GraphQL */ `mutation ($id: ID!) { revokeFeed(id: $id) { ...FeedFields } } ${FEED_FRAGMENT}`,
    { id },
  );
  printResult(
    options,
    revokeFeed,
    ({ agent }) => `Revoked the feed of ${agent}. Installed copies are not removed.`,
  );
}
