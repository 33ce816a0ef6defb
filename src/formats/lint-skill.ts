import { createErrorDiagnostic, createWarningDiagnostic, type Diagnostic } from './diagnostic.ts';
import { parseFrontmatter } from './frontmatter.ts';
import { isProperties, type Json, type Properties } from './properties.ts';
import { isSkillName, SKILL_NAME_HINT } from './skill-name.ts';

const SPECIFICATION_KEYS = [
  'name',
  'description',
  'license',
  'compatibility',
  'metadata',
  'allowed-tools',
];
export const MAX_DESCRIPTION_LENGTH = 1024;
export const MAX_COMPATIBILITY_LENGTH = 500;

/** Checks a `SKILL.md` in `directoryName` against the Agent Skills specification. */
export function lintSkill(bytes: Uint8Array, file: string, directoryName: string): Diagnostic[] {
  const { frontmatter, diagnostics } = parseFrontmatter(bytes, file);
  if (!frontmatter) return diagnostics;
  const { properties, repairWarning, getKeyLine } = frontmatter;
  const results = diagnostics.map(
    (diagnostic): Diagnostic =>
      diagnostic === repairWarning ? { ...diagnostic, severity: 'error' } : diagnostic,
  );
  for (const [key, message] of listSpecificationViolations(properties, directoryName)) {
    results.push(createErrorDiagnostic(file, getKeyLine(key), message));
  }
  const extraKeys = Object.keys(properties).filter((key) => !SPECIFICATION_KEYS.includes(key));
  if (extraKeys[0] !== undefined) {
    const cause = `keys outside the Agent Skills specification: ${extraKeys.join(', ')}`;
    const message = `${cause}; other hosts may expect them under "metadata"`;
    results.push(createWarningDiagnostic(file, getKeyLine(extraKeys[0]), message));
  }
  if (properties.metadata && !isProperties(properties.metadata)) {
    const message = '"metadata" is not a map; indent "key: value" lines under it';
    results.push(createWarningDiagnostic(file, getKeyLine('metadata'), message));
  }
  return results.sort((a, b) => a.line - b.line);
}

/** Returns the key and the error message of each property that violates the specification. */
export function listSpecificationViolations(
  properties: Properties,
  directoryName: string,
): [string, string][] {
  const { name, description, compatibility } = properties;
  const errorsByKey = {
    name:
      validateRequiredProperty('name', name) ??
      validateSkillName(String(name).trim(), directoryName),
    description:
      validateRequiredProperty('description', description) ??
      validatePropertyLength('description', description, MAX_DESCRIPTION_LENGTH),
    compatibility: validatePropertyLength(
      'compatibility',
      compatibility ?? '',
      MAX_COMPATIBILITY_LENGTH,
    ),
  };
  return Object.entries(errorsByKey).flatMap(([key, error]): [string, string][] =>
    error ? [[key, error]] : [],
  );
}

function validateRequiredProperty(key: string, value: Json | undefined): string | undefined {
  const isPresent = typeof value === 'string' && value.trim() !== '';
  return isPresent ? undefined : `the skill has no ${key}; add "${key}: …" to the frontmatter`;
}

function validateSkillName(name: string, directoryName: string): string | undefined {
  if (!isSkillName(name)) return `"${name}" is not a valid name; ${SKILL_NAME_HINT}`;
  if (name === directoryName) return undefined;
  return `the name "${name}" differs from its directory "${directoryName}"; rename one of them`;
}

function validatePropertyLength(
  key: string,
  value: Json | undefined,
  maxLength: number,
): string | undefined {
  if (typeof value !== 'string') return `"${key}" is not a string; write it as one sentence`;
  const { length } = [...value];
  return length > maxLength
    ? `"${key}" has ${length} characters, over the limit of ${maxLength}; shorten it`
    : undefined;
}
