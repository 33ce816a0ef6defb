import { resolveCredentialStatus } from '../../../authentication/credential-status.ts';
import { listFeeds, publishFeed, revokeFeed } from '../../../authentication/feeds.ts';
import { downloadSkillFiles, listSkillDirectories } from '../../../delivery/skill-download.ts';
import type { Resolvers } from '../../../generated/resolvers.ts';
import { parseAddress } from '../../../model/address.ts';

export const feedsResolvers: Resolvers = {
  Query: {
    async skillFolders(_, { after }, { app, caller }) {
      const grant = await app.grants.resolveGrant(caller);
      return grant && listSkillDirectories(caller, grant, after ?? undefined);
    },
    async skillFolderFiles(_, { files }, { app, caller }) {
      const contents = await downloadSkillFiles(
        caller,
        await app.grants.resolveGrant(caller),
        files,
      );
      return contents.map((bytes) => bytes?.toString('base64'));
    },
    feeds: (_, __, { caller }) => listFeeds(caller),
  },
  Mutation: {
    publishFeed: (_, { input }, { caller }) =>
      publishFeed(caller, {
        agent: parseAddress(input.agent, input.workspace),
        label: input.label ?? undefined,
        expiresAt: input.expiresAt ?? undefined,
        expiresIn: input.expiresIn ?? undefined,
      }),
    revokeFeed: (_, { id }, { caller }) => revokeFeed(caller, id),
  },
  Feed: { status: (feed, _, { caller }) => resolveCredentialStatus(caller, feed, feed.agentId) },
};
