import { getActiveRunId } from '../../../access/active-run.ts';
import type { Resolvers, StartRunInput } from '../../../generated/resolvers.ts';
import { formatDisplayAddress, parseAddress } from '../../../model/address.ts';
import type { StartRunRequest } from '../../../runs/create-run.ts';
import { listGrantNotices } from '../../../runs/grant-notices.ts';
import { listRunEvents, listRunTurns } from '../../../runs/run-entries.ts';
import { findRuns, finishRun, listRuns } from '../../../runs/run-history.ts';
import { listDailyUsage, loadAgentUsage, loadSkillUsage } from '../../../usage/usage-queries.ts';
import { parseOptionalAddress } from './arguments.ts';

export const runsResolvers: Resolvers = {
  Query: {
    run: async (_, { id }, { caller }) =>
      (await findRuns(caller, [id ?? getActiveRunId(caller) ?? '']))[0],
    runs: (_, { agent, workspace, ...query }, { caller }) =>
      listRuns(caller, { ...query, agent: parseOptionalAddress(agent, workspace) }),
    previewRun: (_, { input }, { app, caller }) =>
      app.runs.previewRun(caller, parseStartRunInput(input)),
    async runState(_, __, { app, caller }) {
      const { tools, model, settings, activeSkills, notices } =
        await app.tools.getToolState(caller);
      return {
        tools,
        model,
        provider: settings.provider,
        active: activeSkills.map(({ skill }) => skill.name),
        notices: notices.map(({ message }) => message),
      };
    },
    skillTools: (_, __, { app, caller }) => app.tools.listTools(caller),
    usageOverTime: (_, { skill, agent, workspace, days }, { caller }) =>
      listDailyUsage(caller, {
        skill: parseOptionalAddress(skill, workspace),
        agent: parseOptionalAddress(agent, workspace),
        days,
      }),
  },
  Mutation: {
    startRun: (_, { input }, { app, caller }) =>
      app.runs.startRun(caller, parseStartRunInput(input)),
    continueRun: (_, request, { app, caller }) => app.runs.continueRun(caller, request),
    attachSkills: (_, { files }, { app, caller }) => app.runs.attachSkills(caller, files),
    callTool: (_, call, { app, caller }) => app.tools.callTool(caller, call.name, call.arguments),
    async checkToolCall(_, { name }, { app, caller }) {
      const decision = await app.tools.checkToolCall(caller, name);
      return { ...decision, skillName: decision.skill?.name };
    },
    reportViolation: (_, { skillName, ...report }, { app, caller }) =>
      app.tools.reportViolation(caller, { ...report, skillName: skillName ?? undefined }),
    finishRun: (_, request, { caller }) => finishRun(caller, request),
  },
  Skill: { usage: (skill, _, { loadBatched }) => loadBatched(loadSkillUsage, skill) },
  Agent: { usage: (agent, _, { loadBatched }) => loadBatched(loadAgentUsage, agent) },
  Grant: {
    notices: (grant, { skill }, { app, caller }) =>
      listGrantNotices(app.authenticator, caller, grant, skill),
  },
  Run: {
    flow: ({ claim }) => claim.step && formatDisplayAddress(claim.step.flow),
    stepId: ({ claim }) => claim.step?.id,
    turns: (run, pageRequest, { caller }) => listRunTurns(caller, run, pageRequest),
    events: (run, pageRequest, { caller }) => listRunEvents(caller, run, pageRequest),
  },
  RunTurn: { notices: ({ notices }) => notices.map(({ message }) => message) },
};

function parseStartRunInput({
  agent,
  workspace,
  step,
  ...request
}: StartRunInput): StartRunRequest {
  return {
    ...request,
    agent: parseOptionalAddress(agent, workspace),
    step: step ? { flow: parseAddress(step.flow, step.workspace), id: step.id } : undefined,
  };
}
