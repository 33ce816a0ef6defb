import type { VisibleNode } from '../access/visible-node.ts';
import type { SkillText } from '../analysis/skill-text.ts';
import { parseQuery } from './parse-query.ts';
import type { TermSequence } from './ranking/term-sequence.ts';
import { retrieveCandidates, type SearchContext } from './retrieve-candidates.ts';
import type { SearchScope } from './search-scope.ts';
import { compareByScore, type ScoredSkill, validateHitCount } from './search-skills.ts';
import { buildEmbeddingText, buildSkillTermSequence } from './skill-text.ts';

/** The minimum similarity of a near-duplicate. */
const MIN_SIMILARITY = 0.6;
/** Enough of the body to find a copy that has another name and description. */
const MAX_QUERY_BODY_LENGTH = 600;

/** Returns the near-duplicates of `subject` in `scope`, most similar first, without `subject`. */
export async function findSimilarSkills(
  context: SearchContext,
  scope: SearchScope,
  subject: VisibleNode | SkillText,
  first: number,
): Promise<ScoredSkill[]> {
  const candidateLimit = Math.max(20, validateHitCount(first) + 1);
  const body = 'body' in subject ? subject.body : (await context.caller.loadVersion(subject))?.body;
  const skill = { name: subject.name, properties: subject.properties, body: body ?? '' };
  const embeddingText = buildEmbeddingText(skill);
  const query = {
    ...parseQuery(`${embeddingText} ${skill.body.slice(0, MAX_QUERY_BODY_LENGTH)}`),
    text: embeddingText,
  };
  const candidates = await retrieveCandidates(context, scope, query, {
    fulltextLimit: candidateLimit,
    semanticLimit: candidateLimit,
  });

  const subjectTerms = buildTermSets(buildSkillTermSequence(skill));
  return candidates
    .filter((candidate) => !('id' in subject) || candidate.skill.id !== subject.id)
    .map((candidate) => ({
      skill: candidate.skill,
      score: computeSkillSimilarity(
        subjectTerms,
        buildTermSets(candidate.termSequence),
        candidate.cosine,
      ),
    }))
    .filter(({ score }) => score >= MIN_SIMILARITY)
    .sort(compareByScore)
    .slice(0, first);
}

interface TermSets {
  metadataTerms: Set<number>;
  allTerms: Set<number>;
}

function buildTermSets({ name, summary, body }: TermSequence): TermSets {
  const metadataTerms = new Set([...name, ...summary]);
  return { metadataTerms, allTerms: new Set([...metadataTerms, ...body]) };
}

/** Two skills are similar if their metadata describes the same task, or if their texts overlap. */
function computeSkillSimilarity(a: TermSets, b: TermSets, cosine: number | undefined): number {
  const metadataOverlap = computeDiceCoefficient(a.metadataTerms, b.metadataTerms);
  const textOverlap = computeDiceCoefficient(a.allTerms, b.allTerms);
  const taskSimilarity =
    cosine === undefined
      ? metadataOverlap
      : 0.8 * cosine + 0.2 * Math.max(metadataOverlap, textOverlap);
  return Math.min(1, Math.max(textOverlap, taskSimilarity));
}

function computeDiceCoefficient(a: Set<number>, b: Set<number>): number {
  const sharedCount = a.intersection(b).size;
  return sharedCount && (2 * sharedCount) / (a.size + b.size);
}
