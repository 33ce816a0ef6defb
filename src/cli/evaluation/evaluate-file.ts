import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../../client/connection.ts';
import { fetchAllNodes } from '../../client/pagination.ts';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import { decodeText } from '../../formats/text-decoding.ts';
import type { SearchMode } from '../../generated/operations.ts';
import {
  type EvaluationReport,
  type EvaluationTarget,
  evaluateSearch,
  type SamplingOptions,
} from './evaluate-search.ts';
import { parseLabelledQueries } from './labelled-queries.ts';
import { RANKING_DEPTH } from './ranking-scores.ts';

interface EvaluationScope {
  mode: SearchMode;
  under?: string;
  workspace?: string;
}

const LIST_SKILLS_QUERY = /* GraphQL */ `
  query ($under: String!, $workspace: String, $first: Int!, $after: String) {
    skills(under: $under, workspace: $workspace, first: $first, after: $after) {
      nodes { path name }
      pageInfo { hasNextPage endCursor }
    }
  }`;

const SEARCH_SKILLS_QUERY = /* GraphQL */ `
  query ($query: String!, $first: Int!, $mode: SearchMode!, $under: String!, $workspace: String) {
    searchSkills(query: $query, first: $first, mode: $mode, under: $under, workspace: $workspace) {
      skill { path }
    }
  }`;

const MATCH_SKILLS_QUERY = /* GraphQL */ `
  query ($message: String!, $among: [String!]!, $workspace: String) {
    matchSkills(message: $message, among: $among, workspace: $workspace) { skill { path } }
  }`;

const SEARCH_STATUS_QUERY = /* GraphQL */ `query { searchStatus { semantic reason pendingEmbeddings } }`;
const POLL_INTERVAL_MS = 2_000;

/** Waits for pending embeddings, then evaluates the server on the labelled queries in `file`. */
export async function evaluateFile(
  connection: Connection,
  file: string,
  options: EvaluationScope & SamplingOptions,
): Promise<EvaluationReport> {
  if (options.grantSize < 1) {
    throw new ApplicationError('BAD_INPUT', '--grant-size is 0; it must be at least 1');
  }
  const bytes = await readFile(file).catch((error: unknown) => {
    const message = `cannot read ${file} (${getErrorMessage(error)}); check the path`;
    throw new ApplicationError('BAD_INPUT', message);
  });
  const queries = parseLabelledQueries(decodeText(bytes), file);
  await waitForEmbeddings(connection);
  return evaluateSearch(await createEvaluationTarget(connection, options), queries, options);
}

async function waitForEmbeddings(connection: Connection): Promise<void> {
  for (;;) {
    const { searchStatus } = await connection.executeQuery(SEARCH_STATUS_QUERY);
    const { semantic, reason, pendingEmbeddings } = searchStatus;
    if (!semantic) console.error(`Only full-text search is evaluated: ${reason}`);
    if (!semantic || pendingEmbeddings === 0) return;
    console.error(`Waiting for ${pendingEmbeddings} skills to be embedded`);
    await sleep(POLL_INTERVAL_MS);
  }
}

async function createEvaluationTarget(
  connection: Connection,
  scope: EvaluationScope,
): Promise<EvaluationTarget> {
  const { mode, under = '/', workspace } = scope;
  const skills = await fetchAllNodes(
    async (page) =>
      (await connection.executeQuery(LIST_SKILLS_QUERY, { under, workspace, ...page })).skills,
  );
  return {
    skills,
    async search(query) {
      const variables = { query, first: RANKING_DEPTH, mode, under, workspace };
      const response = await connection.executeQuery(SEARCH_SKILLS_QUERY, variables);
      return response.searchSkills.map(({ skill }) => skill.path);
    },
    async match(message, among) {
      const variables = { message, among, workspace };
      const response = await connection.executeQuery(MATCH_SKILLS_QUERY, variables);
      return response.matchSkills.map(({ skill }) => skill.path);
    },
  };
}
