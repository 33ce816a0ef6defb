import type { VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { yieldToEventLoop } from '../platform/cooperative-scheduler.ts';
import { type ParsedQuery, parseQuery, slugifyText } from './parse-query.ts';
import { completeLastWord } from './prefix-completion.ts';
import {
  computeRelevance,
  computeSemanticRelevance,
  normalizeByMaximum,
} from './ranking/relevance.ts';
import { retrieveCandidates, type SearchContext } from './retrieve-candidates.ts';
import type { SearchScope } from './search-scope.ts';
import { buildSummaryText } from './skill-text.ts';
import { buildSnippet } from './snippet.ts';

export type SearchMode = 'FULLTEXT' | 'SEMANTIC' | 'HYBRID';

export interface SearchRequest {
  query: string;
  first: number;
  mode?: SearchMode;
  /** Treats the last word of `query` as a prefix. */
  prefix?: boolean;
}

export interface ScoredSkill {
  skill: VisibleNode;
  score: number;
}

/** `score` is normalized so that the top hit scores 1. */
export interface SkillHit extends ScoredSkill {
  loadSnippet(): Promise<string>;
}

const MAX_HITS = 100;
const MIN_FULLTEXT_CANDIDATES = 30;
const MIN_SEMANTIC_CANDIDATES = 10;
const MAX_NAME_LENGTH = 64;

/** Returns `first`, or throws if it is negative or above `MAX_HITS`. */
export function validateHitCount(first: number): number {
  if (first >= 0 && first <= MAX_HITS) return first;
  throw new ApplicationError(
    first < 0 ? 'BAD_INPUT' : 'LIMIT_EXCEEDED',
    `first is ${first}, and the limit on hits is 0 to ${MAX_HITS}; request fewer, with a filter`,
  );
}

/** Returns the top hits in `scope`, in descending score order. Exact name matches come first. */
export async function searchSkills(
  context: SearchContext,
  scope: SearchScope,
  request: SearchRequest,
): Promise<SkillHit[]> {
  const first = validateHitCount(request.first);
  const query = parseQuery(request.prefix ? completeLastWord(request.query, scope) : request.query);
  const exactNameMatches = findExactNameMatches(request.query, scope).slice(0, first);
  if (first === 0 || (query.terms.length === 0 && exactNameMatches.length === 0)) return [];

  const isSemanticOnly = request.mode === 'SEMANTIC' && context.semanticIndex !== undefined;
  const fulltextLimit = isSemanticOnly ? 0 : Math.max(MIN_FULLTEXT_CANDIDATES, first);
  const semanticLimit = Math.max(MIN_SEMANTIC_CANDIDATES, first);
  const candidates = await retrieveCandidates(context, scope, query, {
    fulltextLimit,
    semanticLimit,
    requiredSkills: exactNameMatches,
  });
  const scores = isSemanticOnly
    ? computeSemanticRelevance(candidates)
    : computeRelevance(query, candidates);

  const exactNameBonus = Math.max(0.1, ...scores) + 0.01;
  const topHits = candidates
    .map(({ skill }, index) => ({
      skill,
      score: (scores[index] ?? 0) + (exactNameMatches.includes(skill) ? exactNameBonus : 0),
    }))
    .filter(({ score }) => score > 0)
    .sort(compareByScore)
    .slice(0, first);
  const normalizedScores = normalizeByMaximum(topHits.map(({ score }) => score));
  return topHits.map(({ skill }, index) => ({
    skill,
    score: normalizedScores[index] ?? 0,
    loadSnippet: () => loadSkillSnippet(context, skill, query),
  }));
}

/** Breaks ties by address, so that the order is deterministic. */
export function compareByScore(a: ScoredSkill, b: ScoredSkill): number {
  return b.score - a.score || (a.skill.address < b.skill.address ? -1 : 1);
}

function findExactNameMatches(text: string, scope: SearchScope): VisibleNode[] {
  const names = [...new Set([text.trim(), slugifyText(text)])];
  return names.flatMap((name) => (name.length > MAX_NAME_LENGTH ? [] : scope.findByName(name)));
}

async function loadSkillSnippet(
  { caller }: SearchContext,
  skill: VisibleNode,
  query: ParsedQuery,
): Promise<string> {
  const version = await caller.loadVersion(skill);
  await yieldToEventLoop();
  return buildSnippet(query, [buildSummaryText(skill), version?.body ?? '']);
}
