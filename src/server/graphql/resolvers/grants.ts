import type { Caller } from '../../../access/caller.ts';
import type { VisibleNode } from '../../../access/visible-node.ts';
import type { Resolvers } from '../../../generated/resolvers.ts';
import { listStepsByAgent } from '../../../grants/agent-steps.ts';
import { grantSkill, setAgentSkills, ungrantSkill } from '../../../grants/edit-grant.ts';
import { Grant } from '../../../grants/grant.ts';
import { parseIndexLimits } from '../../../grants/render-index.ts';
import { findStep, findStepAgent, resolveGrant } from '../../../grants/resolve-grant.ts';
import { listSkillReferrers } from '../../../grants/skill-referrers.ts';
import { findNodeByType } from '../../../library/list-nodes.ts';
import { formatDisplayAddress, parseAddress, parseLocation } from '../../../model/address.ts';
import { AGENT, getDescription } from '../../../model/node.ts';

/** An agent token can read only its grant, even if its roles allow more. */
function filterToGrant(caller: Caller, node: VisibleNode | undefined) {
  return node && caller.principal.agent ? caller.findNode(node.address) : node;
}

export const grantsResolvers: Resolvers = {
  Query: {
    grant: (_, __, { app, caller }) => app.grants.resolveGrant(caller),
    step: (_, { input }, { caller }) =>
      findStep(caller, { flow: parseAddress(input.flow, input.workspace), id: input.id }),
  },
  Mutation: {
    loadSkill: (_, { name, offset }, { app, caller }) =>
      app.skillLoader.loadSkill(caller, name, offset ?? 0),
    readSkillFile: (_, { name, path }, { app, caller }) =>
      app.skillLoader.readSkillFile(caller, name, path),
    async grantSkill(_, { agent, workspace, skill, version }, { caller }) {
      const address = parseAddress(agent, workspace);
      await grantSkill(caller, address, skill, version ?? undefined);
      return caller.findNode(address);
    },
    async ungrantSkill(_, { agent, workspace, skill }, { caller }) {
      const address = parseAddress(agent, workspace);
      await ungrantSkill(caller, address, skill);
      return caller.findNode(address);
    },
    async setAgentSkills(_, { agent, workspace, skills }, { caller }) {
      const address = parseAddress(agent, workspace);
      await setAgentSkills(caller, address, skills);
      return caller.findNode(address);
    },
  },
  Skill: { usedBy: (skill, _, { loadBatched }) => loadBatched(listSkillReferrers, skill) },
  Agent: {
    steps: (agent, _, { loadBatched }) => loadBatched(listStepsByAgent, agent),
    async grant(agent, { tools, servers }, { app, caller }) {
      // A run token can read only the grant of its run.
      if (caller.principal.claim.kind === 'run') return app.grants.resolveGrant(caller);
      const grant = await resolveGrant(caller, agent);
      if (!grant || !(tools || servers)) return grant;
      return new Grant(grant.inputs, { tools: tools ?? undefined, servers: servers ?? undefined });
    },
  },
  Step: {
    flow: ({ flow }) => parseLocation(flow).path,
    agent: (step, _, { caller }) => findStepAgent(caller, step),
    async grant(step, { agent: path }, { app, caller }) {
      const { kind, step: runStep } = caller.principal.claim;
      if (kind === 'run') {
        return runStep?.flow === step.flow && runStep.id === step.id
          ? app.grants.resolveGrant(caller)
          : null;
      }
      const agent =
        step.takesRunAgent && path
          ? await findNodeByType(caller, parseAddress(path), AGENT)
          : await findStepAgent(caller, step);
      return agent && resolveGrant(caller, agent, step);
    },
  },
  Grant: {
    index: (grant, { format }) => grant.getIndex(format).text,
    prompt: (grant, { format }) => grant.getPrompt(format),
    budget(grant) {
      const { maxSkills, maxCharacters } = parseIndexLimits(grant.agent.properties);
      return { ...grant.getIndex(), maxSkills, maxCharacters };
    },
    danglingTools: ({ inputs }) => inputs.danglingTools,
  },
  GrantedSkill: {
    description: ({ skill }) => getDescription(skill),
    via: ({ via }) => via && formatDisplayAddress(via),
    version: ({ skill }) => skill.version,
  },
  Exclusion: {
    via: ({ via }) => via && formatDisplayAddress(via),
    skill: ({ skill }, _, { caller }) => filterToGrant(caller, skill),
    by: ({ by }, _, { caller }) => filterToGrant(caller, by),
  },
};
