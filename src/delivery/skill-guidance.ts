import type { VisibleNode } from '../access/visible-node.ts';
import { coerceList, coerceString, getProperty, parseNameList } from '../formats/properties.ts';
import { truncateBody } from './load-granted-skill.ts';

const MAX_GUIDANCE_LENGTH = 20_000;

/** Renders a skill's preferred tools, procedures and constraints, to be appended to its body. */
export function renderSkillGuidance({ properties }: VisibleNode): string {
  const renderSection = (title: string, key: string): string => {
    const items = coerceList(properties[key]).map(
      (item) => coerceString(item) ?? JSON.stringify(item),
    );
    return items.length > 0
      ? `\n\n${title}:${items.map((item) => `\n- ${item.trim()}`).join('')}`
      : '';
  };
  const preferredTools = parseNameList(getProperty(properties, 'tools_preferred'));
  const guidance =
    (preferredTools.length > 0 ? `\n\nPreferred tools: ${preferredTools.join(', ')}` : '') +
    renderSection('Procedures', 'procedures') +
    renderSection('Constraints', 'constraints');
  return truncateBody(guidance, MAX_GUIDANCE_LENGTH);
}
