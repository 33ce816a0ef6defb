import type { Caller } from '../access/caller.ts';
import { isAutomatedPrincipal } from '../access/principal.ts';

import {
  type CountedPage,
  createInvalidCursorError,
  type PageRequest,
  readFilteredPage,
  validatePageSize,
} from '../common/page.ts';
import { isProposalId, type ProposalStatus } from './proposal.ts';
import { readProposal, readProposals } from './proposal-store.ts';
import { buildAuthorKey, filterProposal, type VisibleProposal } from './visibility.ts';

const READ_BATCH_SIZE = 500;

export type ProposalPage = CountedPage<VisibleProposal>;

export async function findProposal(caller: Caller, id: string): Promise<VisibleProposal | null> {
  const proposal = await readProposal(caller, id);
  return proposal ? filterProposal(caller, proposal) : null;
}

/** Returns a page of the proposals that `caller` may read, newest first. */
export async function listProposals(
  caller: Caller,
  status: ProposalStatus | null | undefined,
  { first, after }: PageRequest,
): Promise<ProposalPage> {
  const pageSize = validatePageSize(first);
  if (after && !isProposalId(after)) throw createInvalidCursorError(after);
  const batches = iterateVisibleBatches(caller, status, after || null, pageSize + 1);
  const page = await readFilteredPage(batches, pageSize, ({ proposal }) => proposal.id);
  return {
    ...page,
    getTotalCount: async () => {
      if (!after && !page.pageInfo.hasNextPage) return page.nodes.length;
      let count = 0;
      for await (const batch of iterateVisibleBatches(caller, status, null, READ_BATCH_SIZE)) {
        count += batch.length;
      }
      return count;
    },
  };
}

async function* iterateVisibleBatches(
  caller: Caller,
  status: ProposalStatus | null | undefined,
  cursor: string | null,
  firstBatchSize: number,
): AsyncGenerator<VisibleProposal[]> {
  const { principal } = caller;
  const canReviewAny =
    !isAutomatedPrincipal(principal) && principal.policy.hasAnyPermission('approve');
  const authorKey = canReviewAny ? undefined : buildAuthorKey(principal);
  for (let [before, limit] = [cursor, firstBatchSize]; ; limit = READ_BATCH_SIZE) {
    const batch = await readProposals(caller, { status, authorKey, before, limit });
    const filteredBatch = await Promise.all(
      batch.map((proposal) => filterProposal(caller, proposal)),
    );
    yield filteredBatch.filter((visibleProposal) => visibleProposal !== null);
    before = batch.at(-1)?.id ?? null;
    if (batch.length < limit) return;
  }
}
