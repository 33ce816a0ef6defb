import type { SkillFrontmatter } from '@modelcontextprotocol/server/ext/skills';
import { stringify } from 'yaml';
import { omitCodexPolicy } from '../formats/codex-metadata.ts';
import { findMissingRestrictions, INVOCATION_FLAGS } from '../formats/flag-repair.ts';
import { MAX_COMPATIBILITY_LENGTH, MAX_DESCRIPTION_LENGTH } from '../formats/lint-skill.ts';
import type { SkillContent } from '../formats/parse-skill.ts';
import {
  coerceList,
  coerceString,
  isProperties,
  type Json,
  type Properties,
} from '../formats/properties.ts';
import { joinFrontmatterAndBody } from '../formats/render-skill.ts';

export const SKILL_FILE_NAME = 'SKILL.md';

/** JSON does not escape these, and some YAML parsers reject them or treat them as line breaks. */
const UNPRINTABLE_CHARACTER_PATTERN = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

export interface SkillFile {
  /** The frontmatter that a host parses from the served bytes. */
  frontmatter: SkillFrontmatter;
  /** Undefined if the stored file is served unchanged. */
  rendering?: Buffer;
}

export interface StoredSkill extends SkillContent {
  name: string;
  /** The definition file, if it is Markdown and no field is hidden from the caller. */
  bytes?: Buffer;
}

/**
 * Builds the `SKILL.md` that hosts receive: the stored bytes if a strict host parses them as
 * Skillgraph does, and otherwise a deterministic rendering of the skill's content.
 */
export async function buildSkillFile(skill: StoredSkill): Promise<SkillFile> {
  const { name, properties, body, bytes } = skill;
  const description = coerceString(properties.description)?.trim() || name;
  const flags = getInvocationFlags(properties);
  const hasByteOrderMark = bytes?.[0] === 0xef;
  const storedFrontmatter =
    bytes && !hasByteOrderMark ? await parseWithHostSdk(name, bytes) : undefined;
  const hasSameFlags = Object.entries(flags).every(
    ([key, value]) => storedFrontmatter?.[key] === value,
  );
  if (storedFrontmatter?.description.trim() === description && hasSameFlags) {
    return { frontmatter: storedFrontmatter };
  }

  const requiredProperties = {
    name,
    description: truncateUtf16Text(description, MAX_DESCRIPTION_LENGTH),
    ...flags,
  };
  // The first spread determines the key order, and the second one the values.
  const allProperties = {
    ...requiredProperties,
    ...normalizeSpecificationProperties(omitCodexPolicy(properties)),
    ...requiredProperties,
  };
  // The fallback omits the keys and the nesting that a host's YAML parser cannot read in any form.
  for (const renderedProperties of [allProperties, requiredProperties]) {
    const rendering = renderSkillFile(renderedProperties, body);
    const frontmatter = await parseWithHostSdk(name, rendering);
    if (frontmatter) return { frontmatter, rendering };
  }
  throw new Error(`the skill ${name} has no rendering that a host accepts`);
}

/** Returns the invocation flags that have their restrictive value, in their canonical spelling. */
export function getInvocationFlags(properties: Properties): Properties {
  return findMissingRestrictions({}, properties, INVOCATION_FLAGS);
}

/** Truncates `text` to `maxLength` UTF-16 code units, without splitting a surrogate pair. */
export function truncateUtf16Text(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Parses `bytes` with the MCP SDK, as hosts do. Returns undefined if they do not conform. */
async function parseWithHostSdk(
  name: string,
  bytes: Buffer,
): Promise<SkillFrontmatter | undefined> {
  const { skillEntry, SkillCatalogError } = await import('@modelcontextprotocol/server/ext/skills');
  try {
    return (await skillEntry(name, { [SKILL_FILE_NAME]: bytes })).frontmatter;
  } catch (error) {
    if (error instanceof SkillCatalogError) return undefined;
    throw error;
  }
}

/** The specification requires a short string for `compatibility` and strings in `metadata`. */
function normalizeSpecificationProperties({
  compatibility,
  metadata,
  ...otherProperties
}: Properties): Properties {
  const compatibilityText = truncateUtf16Text(
    coerceList(compatibility).map(stringifyValue).join(', '),
    MAX_COMPATIBILITY_LENGTH,
  );
  const metadataMap = isProperties(metadata) ? metadata : metadata ? { value: metadata } : {};
  const metadataEntries = Object.entries(metadataMap).map(([key, value]) => [
    key,
    stringifyValue(value),
  ]);
  return {
    ...otherProperties,
    ...(compatibilityText && { compatibility: compatibilityText }),
    ...(metadataEntries.length > 0 && { metadata: Object.fromEntries(metadataEntries) }),
  };
}

function stringifyValue(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Writes each string double-quoted on one line, which all YAML parsers read identically. */
function renderSkillFile(frontmatter: Properties, body: string): Buffer {
  const yaml = stringify(frontmatter, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    defaultKeyType: 'PLAIN',
    defaultStringType: 'QUOTE_DOUBLE',
    doubleQuotedAsJSON: true,
    singleQuote: false,
  }).replace(
    UNPRINTABLE_CHARACTER_PATTERN,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return Buffer.from(joinFrontmatterAndBody(yaml, body));
}
