import type { QueryMatchSkillsArgs, Resolvers } from '../../../generated/resolvers.ts';
import { resolveGrant } from '../../../grants/resolve-grant.ts';
import { findNodeByType } from '../../../library/list-nodes.ts';
import { parseAddress } from '../../../model/address.ts';
import { AGENT } from '../../../model/node.ts';
import { buildMatchScope, type MatchScope } from '../../../search/match-skills.ts';
import { createUsedSkillFilter } from '../../../usage/usage-queries.ts';
import type { ResolverContext } from '../context.ts';

export const searchResolvers: Resolvers = {
  Query: {
    async searchSkills(
      _,
      { under, workspace, enabled, origin, used, ...request },
      { app, caller },
    ) {
      const filter = {
        under: under || workspace ? parseAddress(under || '/', workspace) : undefined,
        enabled,
        origin,
        package: request.package,
        where: typeof used === 'boolean' ? await createUsedSkillFilter(caller, used) : undefined,
      };
      return app.search.searchSkills(caller, { ...request, filter });
    },
    async matchSkills(_, request, context) {
      const scope = await resolveMatchScope(request, context);
      return context.app.search.matchSkills(context.caller, scope ?? { nodes: [] }, request);
    },
    searchStatus: (_, __, { app, caller }) => app.search.getStatus(caller),
  },
  SearchHit: { snippet: (hit) => hit.loadSnippet() },
  Skill: {
    similar: (skill, { first }, { app, caller }) =>
      app.search.findSimilarSkills(caller, skill, first),
  },
};

async function resolveMatchScope(
  { agent: path, among, workspace }: Pick<QueryMatchSkillsArgs, 'agent' | 'among' | 'workspace'>,
  { app, caller }: ResolverContext,
): Promise<MatchScope | null> {
  const agent = path ? await findNodeByType(caller, parseAddress(path, workspace), AGENT) : null;
  if (among) {
    const addresses = among.map((skill) => parseAddress(skill, workspace));
    return { ...(await buildMatchScope(caller, addresses)), agent: agent ?? undefined };
  }
  return path ? agent && resolveGrant(caller, agent) : app.grants.resolveGrant(caller);
}
