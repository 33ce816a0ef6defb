const MAX_SKILL_NAME_LENGTH = 64;

/** The hint of every diagnostic for an invalid skill name. */
export const SKILL_NAME_HINT = 'use up to 64 lower-case letters, digits and single hyphens';

export function isSkillName(name: string): boolean {
  return name.length <= MAX_SKILL_NAME_LENGTH && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name);
}

/** Converts `text` to a valid skill name, or to '' if it has no Latin letter or digit. */
export function slugifySkillName(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return (words ?? []).join('-').slice(0, MAX_SKILL_NAME_LENGTH).replace(/-$/, '');
}
