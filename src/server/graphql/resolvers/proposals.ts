import type { Resolvers } from '../../../generated/resolvers.ts';
import { approveProposal, rejectProposal } from '../../../proposals/decisions.ts';
import { findProposal, listProposals } from '../../../proposals/proposal-queries.ts';
import { proposeChange } from '../../../proposals/propose-change.ts';
import {
  computeProposalDiff,
  findDuplicateSkills,
  isProposalStale,
  listAffectedAgents,
  listEvidenceRuns,
  loadProposalContents,
  loadProposedDefinitionText,
} from '../../../proposals/review.ts';
import { filterOwnProposal } from '../../../proposals/visibility.ts';

export const proposalsResolvers: Resolvers = {
  Query: {
    proposals: (_, { status, ...pageRequest }, { caller }) =>
      listProposals(caller, status, pageRequest),
    proposal: (_, { id }, { caller }) => findProposal(caller, id),
  },
  Mutation: {
    proposeChange: async (_, { input }, { caller }) =>
      filterOwnProposal(caller, (await proposeChange(caller, input)).proposal),
    approveProposal: async (_, { id, ...amendments }, { caller }) =>
      filterOwnProposal(caller, await approveProposal(caller, id, amendments)),
    rejectProposal: async (_, { id, reason }, { caller }) =>
      filterOwnProposal(caller, await rejectProposal(caller, id, reason)),
    promoteRuns: (_, __, { app, caller }) => app.proposals.runPromotion(caller),
    promoteRunsWithin: (_, { seconds }, { app, caller }) =>
      app.proposals.runPromotionWithTimeout(caller, seconds),
  },
  ProposalPage: { totalCount: (page) => page.getTotalCount() },
  Proposal: {
    id: ({ proposal }) => proposal.id,
    status: ({ proposal }) => proposal.status,
    action: ({ proposal }) => proposal.action,
    origin: ({ proposal }) => proposal.origin,
    name: ({ proposal }) => proposal.subject.name,
    workspace: ({ proposal, skill }) => (skill ?? proposal.subject).workspace,
    path: ({ proposal, skill }) => (skill ?? proposal.subject).path,
    author: ({ proposal }) => proposal.author,
    runId: ({ proposal }) => proposal.runId,
    note: ({ proposal }) => proposal.note,
    createdAt: ({ proposal }) => proposal.createdAt,
    baseVersion: ({ proposal }) => proposal.base?.version ?? 0,
    sources: ({ proposal }) => proposal.sources,
    decision: ({ proposal }) => proposal.decision,
    mayDecide: ({ proposal, canReview }) => canReview && proposal.status === 'PENDING',
    stale: (visibleProposal, _, { caller }) => isProposalStale(caller, visibleProposal),
    reach: (visibleProposal, _, { caller }) => listAffectedAgents(caller, visibleProposal),
    evidence: (visibleProposal, _, { caller }) => listEvidenceRuns(caller, visibleProposal),
    files: async (visibleProposal, _, { loadBatched }) =>
      (await loadBatched(loadProposalContents, visibleProposal))?.files ?? [],
    findings: async (visibleProposal, _, { loadBatched }) =>
      (await loadBatched(loadProposalContents, visibleProposal))?.findings ?? [],
    content: async (visibleProposal, _, { caller, loadBatched }) =>
      loadProposedDefinitionText(
        caller,
        visibleProposal,
        await loadBatched(loadProposalContents, visibleProposal),
      ),
    diff: async (visibleProposal, _, { caller, loadBatched }) =>
      computeProposalDiff(
        caller,
        visibleProposal,
        await loadBatched(loadProposalContents, visibleProposal),
      ),
    duplicates: async (visibleProposal, _, { app, caller, loadBatched }) =>
      findDuplicateSkills(
        caller,
        app.search,
        visibleProposal,
        await loadBatched(loadProposalContents, visibleProposal),
      ),
  },
  ProposalEvidence: { runId: ({ id }) => id, tools: ({ toolSequence }) => toolSequence },
  PromotionReport: {
    proposals: ({ proposals }, _, { caller }) =>
      proposals.map((proposal) => filterOwnProposal(caller, proposal)),
  },
};
