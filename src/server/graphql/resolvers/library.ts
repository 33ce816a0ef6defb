import type { Caller } from '../../../access/caller.ts';
import { getSteps } from '../../../access/graph-view.ts';
import { isFieldVisible, type VisibleNode } from '../../../access/visible-node.ts';
import { validatePageSize } from '../../../common/page.ts';
import { parseSkill } from '../../../formats/parse-skill.ts';
import { coerceString } from '../../../formats/properties.ts';
import type { Resolvers } from '../../../generated/resolvers.ts';
import { listDeletedNodes } from '../../../library/delete-node.ts';
import {
  decodeTextContent,
  listBundledFiles,
  loadDefinitionTexts,
  readNodeFile,
} from '../../../library/files.ts';
import { findNodeByType, listNodes, type NodePage } from '../../../library/list-nodes.ts';
import { diffVersions, listVersions } from '../../../library/version-history.ts';
import { formatDisplayAddress, getLastSegment, parseAddress } from '../../../model/address.ts';
import { AGENT, BUNDLE, FLOW, getDescription, SKILL } from '../../../model/node.ts';
import { serializeReference } from '../../../model/references.ts';
import { yieldToEventLoop } from '../../../platform/cooperative-scheduler.ts';
import { createUsedSkillFilter } from '../../../usage/usage-queries.ts';
import type { ResolverContext } from '../context.ts';

const GRAPHQL_TYPE_BY_NODE_TYPE = new Map<string, 'Skill' | 'Agent' | 'Flow' | 'Bundle'>([
  [SKILL, 'Skill'],
  [AGENT, 'Agent'],
  [FLOW, 'Flow'],
  [BUNDLE, 'Bundle'],
]);

const NODE_ACTIONS = [
  ['UPDATE', 'update'],
  ['DELETE', 'delete'],
  ['APPROVE', 'approve'],
] as const;

type LocationArguments = { path: string; workspace?: string | null };

const createNodeResolver =
  (nodeType: string) =>
  (_: unknown, { path, workspace }: LocationArguments, { caller }: ResolverContext) =>
    findNodeByType(caller, parseAddress(path, workspace), nodeType);

const loadCurrentVersions = (caller: Caller, nodes: readonly VisibleNode[]) =>
  caller.loadVersions(nodes);

const nodePageResolvers = { totalCount: (page: NodePage) => page.getTotalCount() };

export const libraryResolvers: Resolvers = {
  Query: {
    node: (_, { path, workspace }, { caller }) => caller.findNode(parseAddress(path, workspace)),
    skill: createNodeResolver(SKILL),
    agent: createNodeResolver(AGENT),
    flow: createNodeResolver(FLOW),
    bundle: createNodeResolver(BUNDLE),
    nodes: (_, args, { caller }) =>
      listNodes(caller, { ...args, under: parseAddress(args.under, args.workspace) }, args),
    async skills(_, args, { caller }) {
      const under = parseAddress(args.under, args.workspace);
      const where =
        typeof args.used === 'boolean' ? await createUsedSkillFilter(caller, args.used) : undefined;
      return listNodes(caller, { ...args, under, where, nodeType: SKILL }, args);
    },
    agents: (_, args, { caller }) =>
      listNodes(caller, { under: parseAddress(args.under, args.workspace), nodeType: AGENT }, args),
    async deletedNodes(_, { under, workspace, first }, { caller }) {
      const pageSize = validatePageSize(first);
      const nodes = await listDeletedNodes(caller, parseAddress(under, workspace));
      return nodes.slice(0, pageSize).map((node) => ({ ...node, deletedAt: node.updatedAt }));
    },
    async checkSkill(_, { content, path }) {
      // Aliases run concurrently, and each parse blocks the event loop.
      await yieldToEventLoop();
      const defaultName = path ? getLastSegment(parseAddress(path)) : undefined;
      const { skill, diagnostics } = parseSkill(Buffer.from(content), 'SKILL.md', { defaultName });
      return { ...skill, diagnostics };
    },
  },
  NodeConnection: nodePageResolvers,
  SkillConnection: nodePageResolvers,
  AgentConnection: nodePageResolvers,
  UserConnection: nodePageResolvers,
  GroupConnection: nodePageResolvers,
  Node: {
    __resolveType: (node) => GRAPHQL_TYPE_BY_NODE_TYPE.get(node.nodeType) ?? 'PlainNode',
    description: getDescription,
    enabled: (node) => (isFieldVisible(node, 'enabled') ? node.enabled : null),
    allowed: (node, _, { caller }) =>
      NODE_ACTIONS.flatMap(([action, operation]) =>
        caller.isAllowed(operation, node) ? action : [],
      ),
    body: async (node, _, { loadBatched }) =>
      isFieldVisible(node, 'body')
        ? ((await loadBatched(loadCurrentVersions, node))?.body ?? '')
        : null,
    content: (node, _, { loadBatched }) => loadBatched(loadDefinitionTexts, node),
    async files(node, _, { loadBatched }) {
      const version = node.fileCount > 0 ? await loadBatched(loadCurrentVersions, node) : null;
      return version ? listBundledFiles(version) : [];
    },
    file: (node, { path, version }, { caller }) =>
      readNodeFile(caller, node, path, version ?? undefined),
    versions: (node, { first, before }, { caller }) =>
      listVersions(caller, node, first, before ?? undefined),
    diff: (node, { from, to }, { caller }) => diffVersions(caller, node, from, to ?? node.version),
    references: (node) => node.references.filter(({ step }) => step === undefined),
  },
  Agent: {
    title: ({ properties }) => coerceString(properties.title),
    provider: ({ properties }) => coerceString(properties.provider),
    model: ({ properties }) => coerceString(properties.model),
  },
  Bundle: { instruction: ({ properties }) => coerceString(properties.instruction) },
  Flow: { steps: getSteps },
  Version: {
    body: ({ node, body }) => (isFieldVisible(node, 'body') ? body : null),
    files: listBundledFiles,
  },
  FileContent: {
    text: ({ bytes }) => decodeTextContent(bytes),
    base64: ({ bytes }) => bytes.toString('base64'),
  },
  Reference: {
    target: ({ target }) => formatDisplayAddress(target),
    value: serializeReference,
    async node({ target }, _, { caller }) {
      const matchingNodes = await caller.lookUpNodes(target);
      return matchingNodes.length === 1 ? matchingNodes[0] : null;
    },
  },
};
