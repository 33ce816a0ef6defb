import type { Connection, OperationData, OperationVariables } from './connection.ts';
import { fetchAllNodes } from './pagination.ts';
import type { PullReport } from './pull/report.ts';

const PAGE_SIZE = 200;

const SKILL_FRAGMENT = /* GraphQL */ `
  fragment SkillFields on Skill {
    workspace path name description enabled version frontmatter: properties body files { path size }
  }
`;
const GET_SKILL_QUERY = /* GraphQL */ `query ($path: String!, $workspace: String) {
  skill(path: $path, workspace: $workspace) { ...SkillFields }
} ${SKILL_FRAGMENT}`;
const LIST_SKILLS_QUERY = /* GraphQL */ `query ($under: String, $workspace: String, $name: String, $enabled: Boolean, $first: Int, $after: String) {
  skills(under: $under, workspace: $workspace, name: $name, enabled: $enabled, first: $first, after: $after) {
    nodes { ...SkillFields }
    pageInfo { hasNextPage endCursor }
  }
} ${SKILL_FRAGMENT}`;
const LOAD_SKILL_MUTATION = /* GraphQL */ `mutation ($name: String!, $offset: Int) {
  loadSkill(name: $name, offset: $offset) { success reason name description body version files { path size } available }
}`;
const READ_SKILL_FILE_MUTATION = /* GraphQL */ `mutation ($name: String!, $path: String!) {
  readSkillFile(name: $name, path: $path) { success reason available file { base64 } }
}`;
const SEARCH_SKILLS_QUERY = /* GraphQL */ `query ($query: String!, $first: Int, $mode: SearchMode, $under: String, $workspace: String) {
  searchSkills(query: $query, first: $first, mode: $mode, under: $under, workspace: $workspace) {
    score snippet skill { workspace path name description }
  }
}`;
const MATCH_SKILLS_QUERY = /* GraphQL */ `query ($message: String!, $surface: String, $first: Int, $agent: String) {
  matchSkills(message: $message, surface: $surface, first: $first, agent: $agent) {
    score skill { workspace path name description }
  }
}`;

export type Skill = NonNullable<OperationData<typeof GET_SKILL_QUERY>['skill']>;
export type LoadResult = OperationData<typeof LOAD_SKILL_MUTATION>['loadSkill'];
export type FileResult =
  | { success: true; bytes: Uint8Array; text: string }
  | { success: false; reason: string | null; available: string[] | null };

/** Read operations on the skills that one credential can access. */
export class Skills {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Loads a granted skill's instructions. If it cannot be loaded, returns `success: false`. */
  async load(name: string, options: { offset?: number } = {}): Promise<LoadResult> {
    return (await this.#connection.executeQuery(LOAD_SKILL_MUTATION, { ...options, name }))
      .loadSkill;
  }

  /** Reads a file of a granted skill, as `bytes` and as UTF-8 `text`. */
  async readFile(name: string, path: string): Promise<FileResult> {
    const response = await this.#connection.executeQuery(READ_SKILL_FILE_MUTATION, { name, path });
    const { file, reason, available } = response.readSkillFile;
    if (!file) return { success: false, reason, available };
    const bytes = Uint8Array.fromBase64(file.base64);
    return { success: true, bytes, text: new TextDecoder().decode(bytes) };
  }

  /** Returns the readable skills that are most relevant to `query`. */
  async search(
    query: string,
    options: Omit<OperationVariables<typeof SEARCH_SKILLS_QUERY>, 'query'> = {},
  ): Promise<OperationData<typeof SEARCH_SKILLS_QUERY>['searchSkills']> {
    return (await this.#connection.executeQuery(SEARCH_SKILLS_QUERY, { ...options, query }))
      .searchSkills;
  }

  /** Returns the granted skills whose score for `message` reaches the threshold; often none. */
  async match(
    message: string,
    options: Omit<OperationVariables<typeof MATCH_SKILLS_QUERY>, 'message'> = {},
  ): Promise<OperationData<typeof MATCH_SKILLS_QUERY>['matchSkills']> {
    return (await this.#connection.executeQuery(MATCH_SKILLS_QUERY, { ...options, message }))
      .matchSkills;
  }

  /** Returns a readable skill by path or by name (the first in path order), or null. */
  async get(pathOrName: string, { workspace }: { workspace?: string } = {}): Promise<Skill | null> {
    if (pathOrName.startsWith('/')) {
      return (await this.#connection.executeQuery(GET_SKILL_QUERY, { path: pathOrName, workspace }))
        .skill;
    }
    const variables = { name: pathOrName, workspace, first: 1 };
    const { skills } = await this.#connection.executeQuery(LIST_SKILLS_QUERY, variables);
    return skills.nodes[0] ?? null;
  }

  /** Lists every readable skill with its frontmatter and body, in path order. */
  async list(
    filter: { under?: string; workspace?: string; enabled?: boolean } = {},
  ): Promise<Skill[]> {
    return fetchAllNodes(
      async (page) =>
        (await this.#connection.executeQuery(LIST_SKILLS_QUERY, { ...filter, ...page })).skills,
      { pageSize: PAGE_SIZE },
    );
  }

  /** Writes the grant to `directory`, like `skillgraph pull`. Only this method requires Node.js. */
  async pull(directory: string): Promise<PullReport> {
    const { pullSkills } = await import('./pull/pull-skills.ts');
    return pullSkills(this.#connection, directory);
  }
}
