import { type Command, Option } from 'commander';
import type { Connection } from '../../client/connection.ts';
import { connectToServer } from '../connect.ts';
import { createPathNotFoundError } from '../node-paths.ts';
import { formatTable, printResult } from '../output.ts';
import { addNodeCommand, type NodeCommandOptions, parseCount } from './command-helpers.ts';

const SEARCH_MODES = { hybrid: 'HYBRID', fulltext: 'FULLTEXT', semantic: 'SEMANTIC' } as const;

interface SearchCommandOptions extends NodeCommandOptions {
  mode: keyof typeof SEARCH_MODES;
  under?: string;
}

type EvaluateOptions = SearchCommandOptions & { grantSize: number; seed: number; misses: number };

export function registerSearchCommands(program: Command): void {
  addSearchCommand(program, 'search <words...>', 'find skills by full-text and semantic search')
    .option('--first <count>', 'the maximum number of results', parseCount, 10)
    .action(printSearchResults);

  addNodeCommand(program, 'match <agent> <message...>', 'show which granted skills match a message')
    .option('--surface <name>', 'the surface that the message comes from')
    .option('--all', 'also show the skills that score below the threshold')
    .action(printSkillMatches);

  addSearchCommand(program, 'eval <file>', 'score search and matching on labelled queries')
    .option('--grant-size <count>', 'the number of skills in each sampled grant', parseCount, 30)
    .option('--seed <number>', 'the random seed for sampling grants', parseCount, 1)
    .option('--misses <count>', 'the maximum number of misses to list', parseCount, 20)
    .addHelpText(
      'after',
      '\nThe file has a line for each query, with the names or paths of the relevant skills:\n' +
        '  {"query": "my parcel is late", "relevant": ["shipping-delay"]}\n' +
        '  {"query": "tell me a joke", "relevant": []}',
    )
    .action(async (file: string, options: EvaluateOptions) => {
      const { evaluateFile } = await import('../evaluation/evaluate-file.ts');
      const { formatEvaluationReport } = await import('../evaluation/format-report.ts');
      const mode = SEARCH_MODES[options.mode];
      const report = await evaluateFile(await connectToServer(), file, { ...options, mode });
      printResult(options, report, () => formatEvaluationReport(report, options.misses));
    });
}

function addSearchCommand(program: Command, usage: string, description: string): Command {
  return addNodeCommand(program, usage, description)
    .addOption(
      new Option('--mode <mode>', 'the ranking method')
        .choices(Object.keys(SEARCH_MODES))
        .default('hybrid'),
    )
    .option('--under <path>', 'only skills at or under this path');
}

async function printSearchResults(
  words: string[],
  options: SearchCommandOptions & { first: number },
): Promise<void> {
  const { first, under, workspace } = options;
  const connection = await connectToServer();
  const { searchSkills } = await connection.executeQuery(
    /* GraphQL */ `query ($query: String!, $first: Int!, $mode: SearchMode!, $under: String, $workspace: String) {
      searchSkills(query: $query, first: $first, mode: $mode, under: $under, workspace: $workspace) {
        score snippet skill { path workspace name description enabled }
      }
    }`,
    { query: words.join(' '), first, mode: SEARCH_MODES[options.mode], under, workspace },
  );
  if (options.mode !== 'fulltext') await printEmbeddingWarnings(connection);
  if (searchSkills.length === 0 && !options.json) console.error('No skill was found');
  printResult(options, searchSkills, (hits) =>
    formatTable(
      hits.map(({ score, skill, snippet }) => [
        score.toFixed(2),
        skill.path,
        `${skill.enabled === false ? '(disabled) ' : ''}${snippet}`,
      ]),
    ),
  );
}

async function printSkillMatches(
  agent: string,
  words: string[],
  options: NodeCommandOptions & { surface?: string; all?: boolean },
): Promise<void> {
  const { surface, workspace } = options;
  const connection = await connectToServer();
  const response = await connection.executeQuery(
    /* GraphQL */ `query ($agent: String!, $workspace: String, $message: String!, $surface: String, $threshold: Float) {
      agent(path: $agent, workspace: $workspace) { path }
      matchSkills(agent: $agent, workspace: $workspace, message: $message, surface: $surface, threshold: $threshold) {
        score skill { path workspace name description }
      }
    }`,
    { agent, workspace, message: words.join(' '), surface, threshold: options.all ? 0 : null },
  );
  if (!response.agent) throw createPathNotFoundError('agent', agent);
  await printEmbeddingWarnings(connection);
  if (response.matchSkills.length === 0 && !options.json) console.error('No granted skill matches');
  printResult(options, response.matchSkills, (matches) =>
    formatTable(
      matches.map(({ score, skill }) => [score.toFixed(2), skill.path, skill.description]),
    ),
  );
}

/** Warns on standard error if semantic search is unavailable or embeddings are pending. */
async function printEmbeddingWarnings(connection: Connection): Promise<void> {
  const { searchStatus: status } = await connection.executeQuery(
    /* GraphQL */ `query { searchStatus { model reason pendingEmbeddings } }`,
  );
  if (status.model && status.reason) {
    console.error(`Only full-text search was used: ${status.reason}`);
  } else if (status.pendingEmbeddings > 0) {
    console.error(`${status.pendingEmbeddings} skills are not embedded yet`);
  }
}
