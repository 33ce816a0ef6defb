import type { Connection, OperationData } from '../../client/connection.ts';
import { ApplicationError } from '../../common/errors.ts';
import type { NodeCommandOptions } from '../commands/command-helpers.ts';
import { connectToServer } from '../connect.ts';
import { createPathNotFoundError, resolveNodePath } from '../node-paths.ts';
import { formatCount, formatTable, printResult } from '../output.ts';

const VERSION_HISTORY_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $first: Int!, $before: Int) {
    node(path: $path, workspace: $workspace) {
      versions(first: $first, before: $before) { number author createdAt source commit }
    }
  }`;

type VersionSummary = NonNullable<
  OperationData<typeof VERSION_HISTORY_QUERY>['node']
>['versions'][number];
type NodeQueryVariables = { path: string; workspace: string | undefined };

const PAGE_SIZE = 100;

async function connectAndResolveNode(
  pathOrName: string,
  { workspace }: NodeCommandOptions,
): Promise<[Connection, NodeQueryVariables]> {
  const connection = await connectToServer();
  return [
    connection,
    { path: await resolveNodePath(connection, pathOrName, workspace), workspace },
  ];
}

async function fetchVersions(
  connection: Connection,
  nodeVariables: NodeQueryVariables,
  limit: number,
): Promise<VersionSummary[]> {
  const versions: VersionSummary[] = [];
  for (let hasNextPage = true; hasNextPage;) {
    const page = {
      first: Math.min(PAGE_SIZE, limit - versions.length),
      before: versions.at(-1)?.number,
    };
    const { node } = await connection.executeQuery(VERSION_HISTORY_QUERY, {
      ...nodeVariables,
      ...page,
    });
    if (!node) throw createPathNotFoundError('node', nodeVariables.path);
    versions.push(...node.versions);
    hasNextPage = node.versions.length === PAGE_SIZE;
  }
  return versions;
}

export async function printVersionHistory(
  pathOrName: string,
  options: NodeCommandOptions & { limit: number },
): Promise<void> {
  const [connection, nodeVariables] = await connectAndResolveNode(pathOrName, options);
  printResult(options, await fetchVersions(connection, nodeVariables, options.limit), (versions) =>
    formatTable(
      versions.map(({ number, createdAt, author, source, commit }) => [
        String(number),
        createdAt.replace(/\.\d+Z$/, 'Z'),
        author,
        `${source ?? 'edited'}${commit ? ` at ${commit.slice(0, 12)}` : ''}`,
      ]),
    ),
  );
}

/** `from` defaults to the version before the latest, and `to` to the latest. */
export async function printVersionDiff(
  pathOrName: string,
  from: number | undefined,
  to: number | undefined,
  options: NodeCommandOptions,
): Promise<void> {
  const [connection, nodeVariables] = await connectAndResolveNode(pathOrName, options);
  const baseVersion = from ?? (await fetchVersions(connection, nodeVariables, 2))[1]?.number;
  if (baseVersion === undefined) {
    const message = `${nodeVariables.path} has no earlier version; see it with "skillgraph show"`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  const { node } = await connection.executeQuery(
    /* GraphQL */ `query ($path: String!, $workspace: String, $from: Int!, $to: Int) {
      node(path: $path, workspace: $workspace) { diff(from: $from, to: $to) { path status patch } }
    }`,
    { ...nodeVariables, from: baseVersion, to },
  );
  if (!node) throw createPathNotFoundError('node', nodeVariables.path);
  printResult(options, node.diff, (files) =>
    files
      .map(({ path, status, patch }) =>
        patch?.includes('\n@@')
          ? patch.trimEnd()
          : `${path} was ${status.toLowerCase()} (no lines to show)`,
      )
      .join('\n'),
  );
}

export async function runRevertCommand(
  pathOrName: string,
  version: number,
  options: NodeCommandOptions,
): Promise<void> {
  const [connection, nodeVariables] = await connectAndResolveNode(pathOrName, options);
  const { restoreVersion } = await connection.executeQuery(
    /* GraphQL */ `mutation ($path: String!, $workspace: String, $version: Int!) {
      restoreVersion(path: $path, workspace: $workspace, version: $version) { path version }
    }`,
    { ...nodeVariables, version },
  );
  printResult(
    options,
    restoreVersion,
    (node) =>
      `${nodeVariables.path} is at version ${node?.version}, with the content of version ${version}`,
  );
}

/** If `path` is undefined, lists the archived nodes. */
export async function runUndeleteCommand(
  path: string | undefined,
  options: NodeCommandOptions,
): Promise<void> {
  const connection = await connectToServer();
  const { workspace } = options;
  if (path === undefined) {
    const { deletedNodes } = await connection.executeQuery(
      /* GraphQL */ `query ($workspace: String) {
        deletedNodes(workspace: $workspace, first: 200) { path nodeType version deletedAt }
      }`,
      { workspace },
    );
    const rows = deletedNodes.map((node) => [node.path, node.nodeType, node.deletedAt]);
    return printResult(options, deletedNodes, () => formatTable(rows) || 'No node is archived.');
  }
  const { undeleteNode } = await connection.executeQuery(
    /* GraphQL */ `mutation ($path: String!, $workspace: String) {
      undeleteNode(path: $path, workspace: $workspace) { path count }
    }`,
    { path, workspace },
  );
  const message = `Restored ${formatCount(undeleteNode.count, 'node')} at ${path}`;
  printResult(options, undeleteNode, () => message);
}
