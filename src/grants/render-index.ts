import { countCodePoints, sliceCodePoints } from '../common/code-points.ts';
import { coerceList, coerceString, getProperty, type Properties } from '../formats/properties.ts';

const INDEX_HEADER =
  '\n\n## Skills\nLoad a skill with the load-skill tool before doing work its description covers; its instructions then apply.';

export type IndexFormat = 'MARKDOWN' | 'XML';

export interface IndexLimits {
  maxSkills: number;
  maxCharacters: number;
  maxDescriptionLength: number;
}

export interface IndexEntry {
  name: string;
  description: string;
}

export interface RenderedIndex {
  text: string;
  /** The number of leading entries that are in `text`. */
  listed: number;
  omitted: number;
  /** The length that counts against `maxCharacters`. */
  characters: number;
}

/** Returns the index limits that an agent's properties set, with defaults for the others. */
export function parseIndexLimits(agentProperties: Properties): IndexLimits {
  return {
    maxSkills: parseLimitProperty(agentProperties, 'max_index_skills', 40),
    maxCharacters: parseLimitProperty(agentProperties, 'max_index_chars', 6000),
    maxDescriptionLength: parseLimitProperty(agentProperties, 'max_description_chars', 200),
  };
}

/** Returns the property `key` if it is a positive integer, and otherwise `defaultLimit`. */
export function parseLimitProperty(
  agentProperties: Properties,
  key: string,
  defaultLimit: number,
): number {
  const limit = Number(coerceString(getProperty(agentProperties, key)));
  return Number.isInteger(limit) && limit > 0 ? limit : defaultLimit;
}

/**
 * Renders `entries` in order until one exceeds `limits`. Lengths are measured in Markdown, so both
 * formats list the same entries.
 */
export function renderIndex(
  entries: readonly IndexEntry[],
  limits: IndexLimits,
  format: IndexFormat = 'MARKDOWN',
): RenderedIndex {
  if (entries.length === 0) return { text: '', listed: 0, omitted: 0, characters: 0 };
  const listed: IndexEntry[] = [];
  let characters = INDEX_HEADER.length;
  for (const { name, description } of entries.slice(0, limits.maxSkills)) {
    const entry = {
      name,
      description: summarizeDescription(description, limits.maxDescriptionLength),
    };
    const length = countCodePoints(formatMarkdownEntry(entry));
    if (characters + length > limits.maxCharacters) break;
    characters += length;
    listed.push(entry);
  }
  const omitted = entries.length - listed.length;
  const notice = omitted > 0 ? `\n[index truncated: ${omitted} more skills not listed]` : '';
  const listText =
    format === 'XML'
      ? `\n\n<available_skills>${listed.map(formatXmlEntry).join('')}\n</available_skills>`
      : INDEX_HEADER + listed.map(formatMarkdownEntry).join('');
  return { text: listText + notice, listed: listed.length, omitted, characters };
}

/** Concatenates the untrimmed `system_prompt`, `additions` (such as the index) and `rules`. */
export function renderPrompt(agentProperties: Properties, additions: string): string {
  const rules = coerceList(agentProperties.rules).filter((rule) => typeof rule === 'string');
  const rulesSection =
    rules.length > 0 ? `\n\n## Rules${rules.map((rule) => `\n- ${rule}`).join('')}` : '';
  return (coerceString(agentProperties.system_prompt) ?? '') + additions + rulesSection;
}

function summarizeDescription(description: string, limit: number): string {
  const line = description.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, '');
  return countCodePoints(line) > limit ? `${sliceCodePoints(line, 0, limit - 1)}…` : line;
}

function formatMarkdownEntry({ name, description }: IndexEntry): string {
  return `\n- ${name} — ${description}`;
}

const XML_ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#x27;',
};

function formatXmlEntry({ name, description }: IndexEntry): string {
  const escaped = description.replace(
    /[&<>"']/g,
    (character) => XML_ENTITIES[character] ?? character,
  );
  return `\n<skill>\n<name>${name}</name>\n<description>${escaped}</description>\n</skill>`;
}
