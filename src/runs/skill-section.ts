import type { VisibleNode } from '../access/visible-node.ts';
import { renderSkillGuidance } from '../delivery/skill-guidance.ts';
import type { FileRef } from '../model/node.ts';

const MAX_LISTED_FILES = 50;

/** Renders the prompt section that contains the body of `skill`. */
export function renderSkillSection(skill: VisibleNode, body: string, files: FileRef[]): string {
  const listedPaths = files.slice(0, MAX_LISTED_FILES).map(({ path }) => path);
  const omittedCount = files.length - listedPaths.length;
  if (omittedCount > 0) listedPaths.push(`and ${omittedCount} more`);
  const fileList =
    listedPaths.length > 0 ? `\n\nFiles for read-skill-file: ${listedPaths.join(', ')}` : '';
  const text = body.replace(/^\n+/, '').trimEnd();
  return `\n\n## Skill: ${skill.name}\n${text}${renderSkillGuidance(skill)}${fileList}`;
}
