import type { Command } from 'commander';
import { fetchAllNodes } from '../../client/pagination.ts';
import { ApplicationError } from '../../common/errors.ts';
import { connectToServer, queryServer } from '../connect.ts';
import { formatNode, NODE_DETAILS_QUERY } from '../formatting/format-node.ts';
import { createPathNotFoundError, resolveNodePath } from '../node-paths.ts';
import { formatCount, formatTable, printResult } from '../output.ts';
import { addNodeCommand, type NodeCommandOptions } from './command-helpers.ts';

const NODE_TYPES_BY_NAME: Record<string, string | undefined> = {
  skill: 'raisin:Skill',
  agent: 'raisin:AIAgent',
  flow: 'raisin:Flow',
  bundle: 'raisin:Bundle',
  folder: 'raisin:Folder',
  function: 'raisin:Function',
  all: undefined,
};

const LIST_NODES_QUERY = /* GraphQL */ `
  query ($under: String!, $workspace: String, $nodeType: String, $first: Int!, $after: String) {
    nodes(under: $under, workspace: $workspace, nodeType: $nodeType, first: $first, after: $after) {
      nodes { path nodeType name description enabled version }
      pageInfo { hasNextPage endCursor }
    }
  }`;

export function registerLibraryCommands(program: Command): void {
  addNodeCommand(program, 'list [path]', 'list the skills, or other nodes, at or under a path')
    .option('--type <type>', Object.keys(NODE_TYPES_BY_NAME).join(', '), 'skill')
    .action(printNodeList);

  addNodeCommand(program, 'show <path>', 'show a node; for an agent, also its grant').action(
    async (pathOrName: string, options: NodeCommandOptions) => {
      const connection = await connectToServer();
      const { workspace } = options;
      const path = await resolveNodePath(connection, pathOrName, workspace);
      const { node } = await connection.executeQuery(NODE_DETAILS_QUERY, { path, workspace });
      if (!node) throw createPathNotFoundError('node', path);
      printResult(options, node, formatNode);
    },
  );

  for (const enabled of [true, false]) {
    const verb = enabled ? 'enable' : 'disable';
    addNodeCommand(program, `${verb} <skill>`, `${verb} a skill for every agent`).action(
      async (pathOrName: string, options: NodeCommandOptions) => {
        const connection = await connectToServer();
        const { workspace } = options;
        const path = await resolveNodePath(connection, pathOrName, workspace);
        await connection.executeQuery(
          /* GraphQL */ `mutation ($path: String!, $workspace: String, $enabled: Boolean!) {
            setSkillEnabled(path: $path, workspace: $workspace, enabled: $enabled) { path }
          }`,
          { path, workspace, enabled },
        );
        printResult(options, { path, enabled }, () => `${path} is ${verb}d`);
      },
    );
  }

  addNodeCommand(program, 'move <path> <to>', 'move a node and update the references to it').action(
    async (path: string, to: string, options: NodeCommandOptions) => {
      const { moveNode } = await queryServer(
        /* GraphQL */ `mutation ($path: String!, $workspace: String, $to: String!) {
          moveNode(path: $path, workspace: $workspace, to: $to) { path }
        }`,
        { path, to, workspace: options.workspace },
      );
      const newPath = moveNode?.path ?? to;
      printResult(options, { path: newPath }, () => `Moved ${path} to ${newPath}`);
    },
  );

  addNodeCommand(program, 'delete <path>', 'archive a node and its descendants').action(
    async (path: string, options: NodeCommandOptions) => {
      const { deleteNode } = await queryServer(
        /* GraphQL */ `mutation ($path: String!, $workspace: String) {
          deleteNode(path: $path, workspace: $workspace) { path count }
        }`,
        { path, workspace: options.workspace },
      );
      const message = `Archived ${formatCount(deleteNode.count, 'node')} at ${path}`;
      printResult(options, deleteNode, () => message);
    },
  );
}

async function printNodeList(
  under = '/',
  options: NodeCommandOptions & { type: string },
): Promise<void> {
  const { type, workspace } = options;
  if (!Object.hasOwn(NODE_TYPES_BY_NAME, type) && !type.includes(':')) {
    const hint = `use one of ${Object.keys(NODE_TYPES_BY_NAME).join(', ')}`;
    throw new ApplicationError('BAD_INPUT', `--type "${type}" is not a node type; ${hint}`);
  }
  const connection = await connectToServer();
  const nodeType = type.includes(':') ? type : NODE_TYPES_BY_NAME[type];
  const nodes = await fetchAllNodes(async (page) => {
    const variables = { under, workspace, nodeType, ...page };
    return (await connection.executeQuery(LIST_NODES_QUERY, variables)).nodes;
  });
  if (nodes.length === 0 && !options.json) {
    console.error(`No node under ${under} matches --type ${type}`);
  }
  printResult(options, nodes, () =>
    formatTable(
      nodes.map((node) => [
        node.path,
        ...(nodeType ? [] : [node.nodeType]),
        `${node.enabled === false ? '(disabled) ' : ''}${node.description}`,
      ]),
    ),
  );
}
