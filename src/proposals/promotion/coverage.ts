import type { Caller } from '../../access/caller.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import { memoizeByObject } from '../../common/memoize-by-object.ts';
import { resolveGrant } from '../../grants/resolve-grant.ts';
import { buildAlias } from '../../model/address.ts';
import { SKILL } from '../../model/node.ts';
import type { SearchService } from '../../search/search-service.ts';
import type { GeneratedProcedure } from './generated-procedure.ts';
import type { RunSample } from './run-sample.ts';

// These exceed the default match threshold, because a false positive is silent, whereas a redundant
// proposal shows its near-duplicate to the reviewer. A large library has more chance matches.
const MIN_COVERAGE_SCORES = { granted: 0.65, notGranted: 0.75 };
const MAX_CHECKED_AGENTS = 10;

/** Memoized because search caches its data by the identity of the returned array. */
const filterSkills = memoizeByObject((nodes: readonly VisibleNode[]) =>
  nodes.filter(({ nodeType }) => nodeType === SKILL),
);

/** Whether an existing skill, even a disabled one, matches the requests of a cluster. */
export async function isCoveredByExistingSkill(
  admin: Caller,
  search: SearchService,
  { exampleRequests }: GeneratedProcedure,
  runSamples: RunSample[],
): Promise<boolean> {
  const skills = filterSkills(await admin.listVisibleNodes());
  const message = exampleRequests.join('. ') || (runSamples[0]?.message ?? '');
  const matches = (await search.scoreMatches(admin, skills, { message })).filter(
    ({ score }) => score >= MIN_COVERAGE_SCORES.granted,
  );
  if (matches.length === 0) return false;
  if (matches.some(({ score }) => score >= MIN_COVERAGE_SCORES.notGranted)) return true;

  const agentIds = new Set(runSamples.map(({ agentId }) => agentId));
  for (const id of agentIds.values().take(MAX_CHECKED_AGENTS)) {
    const agent = await admin.findNode(buildAlias('id', id));
    const grantedNodes = (agent && (await resolveGrant(admin, agent)))?.nodes ?? [];
    if (matches.some(({ skill }) => grantedNodes.some((node) => node.id === skill.id))) return true;
  }
  return false;
}
