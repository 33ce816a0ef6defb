import { getFieldText, type SkillText } from './skill-text.ts';
import { tokenizeText } from './tokenizer.ts';

/** The node properties that a tenant's fulltext index covers. */
export const INDEXED_FIELDS = [
  'textKey',
  'textName',
  'textDescription',
  'textTrigger',
  'textWhenToUse',
  'textBody',
] as const;

export type IndexedField = (typeof INDEXED_FIELDS)[number];

/** Text is tokenized before it is stored, so that the index and the ranking use the same terms. */
export const FULLTEXT_ANALYZER = 'whitespace';

export function buildIndexedFields(
  skill: SkillText & { id: string },
): Record<IndexedField, string> {
  const analyzeText = (text: string): string => tokenizeText(text).join(' ');
  return {
    textKey: skill.id,
    textName: analyzeText(skill.name),
    textDescription: analyzeText(getFieldText(skill, 'description')),
    textTrigger: analyzeText(getFieldText(skill, 'trigger')),
    textWhenToUse: analyzeText(getFieldText(skill, 'when_to_use')),
    textBody: analyzeText(skill.body),
  };
}
