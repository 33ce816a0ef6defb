import { getFieldText, type SkillMetadata, type SkillText } from '../analysis/skill-text.ts';
import { buildTermSequence, type TermSequence } from './ranking/term-sequence.ts';

/** Embedding time is linear in the text length, and a longer text does not improve ranking. */
const MAX_EMBEDDING_TEXT_LENGTH = 500;

function getTriggerText(skill: SkillMetadata): string {
  return `${getFieldText(skill, 'trigger')}\n${getFieldText(skill, 'when_to_use')}`.trim();
}

/** Joins `description`, `trigger` and `when_to_use`. */
export function buildSummaryText(skill: SkillMetadata): string {
  return `${getFieldText(skill, 'description')}\n${getTriggerText(skill)}`.trim();
}

/** The trigger is the most informative field, so it precedes the description. */
export function buildEmbeddingText(skill: SkillMetadata): string {
  const summary = `${getTriggerText(skill)}\n${getFieldText(skill, 'description')}`.trim();
  return `${skill.name.replaceAll('-', ' ')}: ${summary}`.slice(0, MAX_EMBEDDING_TEXT_LENGTH);
}

export function buildSkillTermSequence(skill: SkillText): TermSequence {
  return buildTermSequence({
    name: skill.name,
    summary: buildSummaryText(skill),
    body: skill.body,
  });
}
