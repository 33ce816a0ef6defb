import type { Permission } from '../../access/permission.ts';
import type { Principal } from '../../access/principal.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import { SKILL } from '../../model/node.ts';
import type { ParsedQuery } from '../parse-query.ts';
import { computeBm25Scores } from '../ranking/bm25.ts';
import type { SearchContext } from '../retrieve-candidates.ts';
import { type SearchScope, sampleEvenly } from '../search-scope.ts';
import { searchFulltext } from './search-fulltext.ts';

/** A scan takes time and memory linear in the scope size, so a larger scope uses the index. */
const MAX_SCANNED_SKILLS = 5_000;
/** Above `MAX_SCANNED_SKILLS`, the number of index hits that are rescored. */
const RESCORED_HIT_COUNT = 300;
/** Above `MAX_SCANNED_SKILLS`, the number of skills from which term statistics are computed. */
const STATISTICS_SAMPLE_SIZE = 1_000;

interface FulltextRetrievalOptions {
  count: number;
  /** Uses no statistics from outside the scope, even if the caller may read every skill. */
  isIsolated?: boolean;
  maxScannedSkills?: number;
}

/**
 * Returns the top `count` stored skills of `scope` with their BM25 scores, in descending order.
 *
 * The full-text index uses the statistics of the whole tenant, so its scores are returned only to a
 * caller who may read every skill. For any other caller, `scope` is scored in this process.
 */
export async function retrieveFulltextHits(
  { caller, termSequenceCache, frequencyEstimator }: SearchContext,
  scope: SearchScope,
  query: ParsedQuery,
  { count, isIsolated = false, maxScannedSkills = MAX_SCANNED_SKILLS }: FulltextRetrievalOptions,
): Promise<Map<VisibleNode, number>> {
  if (query.terms.length === 0) return new Map();
  const queryIndex = async (limit: number): Promise<Map<VisibleNode, number>> =>
    searchFulltext(
      caller,
      scope,
      query,
      limit,
      await frequencyEstimator.getEstimate(caller, scope),
    );
  if (!isIsolated && canReadAllSkills(caller.principal)) return queryIndex(count);

  const isScanned = scope.storedSkills.length <= maxScannedSkills;
  const skills = isScanned
    ? scope.storedSkills
    : [...(await queryIndex(RESCORED_HIT_COUNT)).keys()];
  const termSequences = await termSequenceCache.loadSequences(caller, skills);
  const corpus = isScanned
    ? termSequences
    : await termSequenceCache.loadSequences(
        caller,
        sampleEvenly(scope.storedSkills, STATISTICS_SAMPLE_SIZE),
      );
  const scores = await computeBm25Scores(query, termSequences, corpus);
  const minScore = scores.toSorted().at(-count) ?? 0;
  return new Map(
    skills
      .flatMap((skill, index): [VisibleNode, number][] => {
        const score = scores[index] ?? 0;
        return score > 0 && score >= minScore ? [[skill, score]] : [];
      })
      .sort(([a, scoreA], [b, scoreB]) => scoreB - scoreA || (a.address < b.address ? -1 : 1))
      .slice(0, count),
  );
}

/** Depends only on the roles, because inspecting the data would disclose hidden skills. */
function canReadAllSkills({ agent, policy }: Principal): boolean {
  return !agent && policy.subjects.every(({ permissions }) => permissions.some(isUnrestrictedRead));
}

function isUnrestrictedRead({ definition, hasFieldRestriction }: Permission): boolean {
  return (
    definition.operations.includes('read') &&
    (definition.path === '/**' || definition.path === '**') &&
    definition.workspace === undefined &&
    definition.condition === undefined &&
    (definition.node_types?.includes(SKILL) ?? true) &&
    !hasFieldRestriction
  );
}
