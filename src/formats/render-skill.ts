import { stringify } from 'yaml';
import type { SkillContent } from './parse-skill.ts';
import { SINGLE_LINE_STRINGIFY_OPTIONS } from './yaml.ts';

/**
 * Renders a `SKILL.md` that round-trips through `parseSkill`, except that numbers become strings.
 */
export function renderSkill({ properties, body }: SkillContent): string {
  const yaml = stringify(properties, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    // No line of a value may look like a fence.
    ...SINGLE_LINE_STRINGIFY_OPTIONS,
  });
  return joinFrontmatterAndBody(yaml, body);
}

/** `yaml` must end in a newline. */
export function joinFrontmatterAndBody(yaml: string, body: string): string {
  return `---\n${yaml}---\n${body === '' ? '' : `\n${body}`}`;
}
