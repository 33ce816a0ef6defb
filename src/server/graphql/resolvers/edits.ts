import { ApplicationError } from '../../../common/errors.ts';
import { isProperties } from '../../../formats/properties.ts';
import type { NodeInput, Resolvers } from '../../../generated/resolvers.ts';
import { deleteNode, undeleteNode } from '../../../library/delete-node.ts';
import { parseDestination } from '../../../library/destination.ts';
import {
  createNode,
  overrideSkill,
  restoreVersion,
  updateNode,
} from '../../../library/edit-node.ts';
import { setSkillEnabled } from '../../../library/installation-state.ts';
import { moveNode } from '../../../library/move-node.ts';
import { parseAddress } from '../../../model/address.ts';
import type { NodeEdit } from '../../../model/build-draft.ts';
import { AGENT, SKILL } from '../../../model/node.ts';
import type { ResolverContext } from '../context.ts';

type CreateNodeArguments = { path: string; workspace?: string | null; input: NodeInput };

async function resolveCreateNode(
  nodeType: string,
  { path, workspace, input }: CreateNodeArguments,
  { caller }: ResolverContext,
) {
  const destination = parseDestination(path, workspace);
  return caller.findNode(await createNode(caller, destination, nodeType, parseNodeInput(input)));
}

function parseNodeInput({ content, properties, body }: NodeInput): NodeEdit {
  if (properties !== undefined && properties !== null && !isProperties(properties)) {
    throw new ApplicationError(
      'BAD_INPUT',
      'properties is not an object; pass one, such as {"title": "…"}',
    );
  }
  return {
    content: content ?? undefined,
    properties: properties ?? undefined,
    body: body ?? undefined,
  };
}

export const editResolvers: Resolvers = {
  Mutation: {
    createSkill: (_, args, context) => resolveCreateNode(SKILL, args, context),
    createAgent: (_, args, context) => resolveCreateNode(AGENT, args, context),
    createNode: (_, args, context) => resolveCreateNode(args.nodeType, args, context),
    async updateNode(_, { path, workspace, baseVersion, input }, { caller }) {
      const address = parseAddress(path, workspace);
      await updateNode(caller, address, baseVersion, parseNodeInput(input));
      return caller.findNode(address);
    },
    async moveNode(_, { path, workspace, to }, { caller }) {
      const destination = parseDestination(to, workspace);
      return caller.findNode(await moveNode(caller, parseAddress(path, workspace), destination));
    },
    deleteNode: async (_, { path, workspace }, { caller }) => ({
      path,
      count: await deleteNode(caller, parseAddress(path, workspace)),
    }),
    undeleteNode: async (_, { path, workspace }, { caller }) => ({
      path,
      count: await undeleteNode(caller, parseAddress(path, workspace)),
    }),
    async restoreVersion(_, { path, workspace, version }, { caller }) {
      const address = parseAddress(path, workspace);
      await restoreVersion(caller, address, version);
      return caller.findNode(address);
    },
    overrideSkill: async (_, { path, workspace }, { caller }) =>
      caller.findNode(await overrideSkill(caller, parseAddress(path, workspace))),
    async setSkillEnabled(_, { path, workspace, enabled }, { caller }) {
      const address = parseAddress(path, workspace);
      await setSkillEnabled(caller, address, enabled);
      return caller.findNode(address);
    },
  },
};
