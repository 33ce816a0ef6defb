import { createHash } from 'node:crypto';
import { type Diagnostic, isErrorDiagnostic } from './diagnostic.ts';
import { isEnabledByProperties } from './flags.ts';
import { parseFrontmatter } from './frontmatter.ts';
import { coerceList, coerceString, type Properties } from './properties.ts';
import { isSkillName, SKILL_NAME_HINT, slugifySkillName } from './skill-name.ts';

export interface SkillContent {
  properties: Properties;
  body: string;
}

export interface ParsedSkill {
  /** Null exactly when `diagnostics` contains an error. */
  skill: SkillContent | null;
  diagnostics: Diagnostic[];
}

export interface ParseSkillOptions {
  /** The default for a missing `name`. A `name` that differs from it is reported. */
  directoryName?: string;
  /** The name of a flat file without `.md`, which is the default for a missing `name`. */
  defaultName?: string;
  /** For packages: a missing `name`, or one that differs from `directoryName`, is an error. */
  isStrict?: boolean;
}

/** Parses a `SKILL.md` leniently, and reports each repair as a diagnostic. */
export function parseSkill(
  bytes: Uint8Array,
  file: string,
  { directoryName, defaultName, isStrict }: ParseSkillOptions = {},
): ParsedSkill {
  const { frontmatter, diagnostics } = parseFrontmatter(bytes, file);
  if (!frontmatter) return { skill: null, diagnostics };
  const { body: bodyProperty, ...properties } = frontmatter.properties;
  const report = (severity: Diagnostic['severity'], key: string, message: string): void => {
    diagnostics.push({ severity, file, line: frontmatter.getKeyLine(key), message });
  };

  const declaredName = coerceString(properties.name)?.trim();
  const rawName = declaredName || (isStrict ? undefined : (directoryName ?? defaultName));
  if (!rawName) {
    report('error', 'name', 'the skill has no name; add "name: …" to the frontmatter');
  } else {
    if (!declaredName && directoryName) {
      const cause = `the skill has no name and defaults to its directory name "${directoryName}"`;
      report('warning', 'name', `${cause}; add "name: …"`);
    } else if (directoryName !== undefined && rawName.normalize() !== directoryName.normalize()) {
      const cause = `the name "${rawName}" differs from its directory "${directoryName}"`;
      report(isStrict ? 'error' : 'warning', 'name', `${cause}; rename one of them`);
    }
    properties.name = normalizeSkillName(rawName, directoryName ?? defaultName);
    if (properties.name !== rawName) {
      properties.title ??= rawName;
      const cause = `"${rawName}" is not a valid name, so the skill is named "${properties.name}"`;
      report('warning', 'name', `${cause}; ${SKILL_NAME_HINT}`);
    }
  }

  if (!coerceString(properties.description)?.trim()) {
    const triggers = coerceList(properties.trigger).flatMap(
      (trigger) => coerceString(trigger)?.trim() || [],
    );
    if (triggers.length > 0) properties.description = triggers.join('; ');
    else if (isEnabledByProperties(properties)) {
      const hint = 'add "description: …" that says when to use it';
      report('error', 'description', `the skill has no description; ${hint}`);
    }
  }

  if (bodyProperty !== undefined) {
    report('warning', 'body', 'the key "body" is ignored; put the text below the frontmatter');
  }
  const skill = diagnostics.some(isErrorDiagnostic) ? null : { properties, body: frontmatter.body };
  return { skill, diagnostics };
}

function normalizeSkillName(rawName: string, fileName = ''): string {
  if (isSkillName(rawName)) return rawName;
  const slug = slugifySkillName(rawName) || slugifySkillName(fileName);
  return slug || `skill-${createHash('sha256').update(rawName).digest('hex').slice(0, 8)}`;
}
