import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { coerceString, getProperty, type Properties } from '../formats/properties.ts';
import { isModelInvocable } from '../grants/grant.ts';
import type { Address } from '../model/address.ts';
import { parseQuery } from './parse-query.ts';
import { computeMatchScores, DEFAULT_MATCH_THRESHOLD } from './ranking/match-score.ts';
import { retrieveCandidates, type SearchContext } from './retrieve-candidates.ts';
import { SearchScope, sampleEvenly } from './search-scope.ts';
import { type ScoredSkill, validateHitCount } from './search-skills.ts';

/** A user's message, and the name of the user interface in which it was written. */
export interface MatchMessage {
  message: string;
  surface?: string | null;
}

export interface MatchRequest extends MatchMessage {
  first: number;
  threshold?: number | null;
}

/** The candidate skills, and the agent whose threshold applies. A grant satisfies this type. */
export interface MatchScope {
  nodes: readonly VisibleNode[];
  agent?: VisibleNode;
}

const MAX_MATCH_SCOPE_SIZE = 1_000;
/** `isIsolated` makes a match score independent of every skill outside the scope. */
const CANDIDATE_LIMITS = { fulltextLimit: 40, semanticLimit: 24, isIsolated: true };
const CORPUS_SAMPLE_SIZE = 64;

/** Returns the `match_threshold` of `agent`, or `DEFAULT_MATCH_THRESHOLD` if it has none. */
export function getMatchThreshold(agent?: { properties: Properties }): number {
  const agentThreshold = Number.parseFloat(
    coerceString(getProperty(agent?.properties ?? {}, 'match_threshold')) ?? '',
  );
  return agentThreshold >= 0 ? Math.min(1, agentThreshold) : DEFAULT_MATCH_THRESHOLD;
}

/** Builds a scope of the readable, enabled skills at `addresses`. */
export async function buildMatchScope(caller: Caller, addresses: Address[]): Promise<MatchScope> {
  if (addresses.length > MAX_MATCH_SCOPE_SIZE) {
    const cause = `"among" has ${addresses.length} skills, and the limit is ${MAX_MATCH_SCOPE_SIZE}`;
    throw new ApplicationError(
      'LIMIT_EXCEEDED',
      `${cause}; grant them to an agent, and pass "agent"`,
    );
  }
  const scope = await SearchScope.loadReadableSkills(caller);
  const skills = addresses.flatMap(
    (address) => scope.storedSkills[scope.findIndex(address) ?? -1] ?? [],
  );
  return { nodes: [...new Set(skills)].filter(({ enabled }) => enabled) };
}

/** Returns the model-invocable skills whose match score reaches the threshold, best first. */
export async function matchSkills(
  context: SearchContext,
  { nodes, agent }: MatchScope,
  request: MatchRequest,
): Promise<ScoredSkill[]> {
  const first = validateHitCount(request.first);
  const threshold = request.threshold ?? getMatchThreshold(agent);
  if (threshold < 0 || threshold > 1) {
    throw new ApplicationError('BAD_INPUT', `threshold ${threshold} is out of range; pass 0 to 1`);
  }
  return (await scoreMatches(context, nodes, request))
    .filter(({ skill, score }) => score > 0 && score >= threshold && isModelInvocable(skill))
    .slice(0, first);
}

/** Returns each of `skills` with its match score, best first. A non-candidate scores 0. */
export async function scoreMatches(
  context: SearchContext,
  skills: readonly VisibleNode[],
  { message, surface }: MatchMessage,
): Promise<ScoredSkill[]> {
  const query = parseQuery(surface ? `${message}\n${surface.replaceAll(/[-_]/g, ' ')}` : message);
  if (query.terms.length === 0 || skills.length === 0) {
    return skills.map((skill) => ({ skill, score: 0 }));
  }

  const scope = SearchScope.create(skills);
  const candidates = await retrieveCandidates(context, scope, query, CANDIDATE_LIMITS);
  const corpusSample = await context.termSequenceCache.loadSequences(
    context.caller,
    sampleEvenly(scope.skills, CORPUS_SAMPLE_SIZE),
  );
  const scores = computeMatchScores(query, candidates, corpusSample);
  const scoresBySkill = new Map(candidates.map(({ skill }, index) => [skill, scores[index]]));
  return skills
    .map((skill) => ({ skill, score: scoresBySkill.get(skill) ?? 0 }))
    .sort((a, b) => b.score - a.score);
}
