import type { Caller } from '../access/caller.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import type { SemanticIndex } from './embedding/semantic-index.ts';
import type { DocumentFrequencyEstimator } from './fulltext/document-frequency.ts';
import { retrieveFulltextHits } from './fulltext/fulltext-retrieval.ts';
import type { ParsedQuery } from './parse-query.ts';
import type { SearchCandidate } from './ranking/relevance.ts';
import type { TermSequenceCache } from './ranking/term-sequence-cache.ts';
import type { SearchScope } from './search-scope.ts';
import { buildEmbeddingText } from './skill-text.ts';

export interface SearchContext {
  caller: Caller;
  termSequenceCache: TermSequenceCache;
  frequencyEstimator: DocumentFrequencyEstimator;
  /** Undefined if no model is available, or if the search mode is `FULLTEXT`. */
  semanticIndex: SemanticIndex | undefined;
}

export interface SkillSearchCandidate extends SearchCandidate {
  skill: VisibleNode;
}

/** `requiredSkills` are candidates even if neither index returns them. */
export interface CandidateLimits {
  fulltextLimit: number;
  semanticLimit: number;
  requiredSkills?: readonly VisibleNode[];
  /** See `FulltextRetrievalOptions`. */
  isIsolated?: boolean;
}

/**
 * Returns the top `fulltextLimit` full-text hits in `scope`, then its `semanticLimit` nearest
 * neighbors. If the two limits together cover `scope`, returns all of it without querying an index.
 */
export async function retrieveCandidates(
  context: SearchContext,
  scope: SearchScope,
  query: ParsedQuery,
  { fulltextLimit, semanticLimit, requiredSkills = [], isIsolated }: CandidateLimits,
): Promise<SkillSearchCandidate[]> {
  const { caller, termSequenceCache, semanticIndex } = context;
  const { storedSkills, attachedSkills } = scope;
  const isExhaustive = storedSkills.length <= fulltextLimit + semanticLimit;
  const [hitScores, similarities, attachedCosines] = await Promise.all([
    isExhaustive || fulltextLimit === 0
      ? undefined
      : retrieveFulltextHits(context, scope, query, { count: fulltextLimit, isIsolated }),
    semanticIndex?.computeSimilarities(query.text, storedSkills, buildEmbeddingText),
    semanticIndex?.compareTexts(query.text, attachedSkills.map(buildEmbeddingText)),
  ]);
  const neighborIndexes = isExhaustive
    ? []
    : (similarities?.findNearestNeighbors(semanticLimit) ?? []);
  const neighbors = neighborIndexes.flatMap((index) => storedSkills[index] ?? []);
  const retrievedSkills = isExhaustive
    ? storedSkills
    : [...(hitScores?.keys() ?? []), ...neighbors];
  const skills = [...new Set([...retrievedSkills, ...attachedSkills, ...requiredSkills])];

  // A skill that is not among the full-text hits scores less than the last hit.
  const fallbackScore =
    hitScores && (hitScores.size < fulltextLimit ? 0 : 0.8 * Math.min(...hitScores.values()));
  return (await termSequenceCache.loadSequences(caller, skills)).flatMap((termSequence, rank) => {
    const skill = skills[rank];
    if (!skill) return [];
    const index = scope.findIndex(skill.address);
    const [cosine, indexScore] =
      index === undefined
        ? [attachedCosines?.[attachedSkills.indexOf(skill)], undefined]
        : [similarities?.getSimilarity(index), hitScores?.get(skill) ?? fallbackScore];
    return { skill, name: skill.name, termSequence, cosine, indexScore };
  });
}
