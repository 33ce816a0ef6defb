import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import { listSpecificationViolations } from '../../formats/lint-skill.ts';
import { renderSkill } from '../../formats/render-skill.ts';

const DEFAULT_DESCRIPTION = 'Say what this skill does, and when an agent should use it.';

function buildTemplateBody(name: string): string {
  return `# ${name}

## Steps

1. Say what to do first.
2. Say how to tell that it worked.

## Notes

Put long material in files beside this one (scripts/, references/, assets/), and name them here.
`;
}

/**
 * Creates the directory `name` with a valid `SKILL.md` in `parent`, and returns the file's path.
 */
export function createSkillDirectory(
  parent: string,
  name: string,
  description = DEFAULT_DESCRIPTION,
): string {
  const properties = { name, description };
  const violations = listSpecificationViolations(properties, name).map(([, message]) => message);
  if (violations.length > 0) throw new ApplicationError('BAD_INPUT', violations.join('\n'));
  const file = join(parent, name, 'SKILL.md');
  if (existsSync(file)) {
    throw new ApplicationError('CONFLICT', `${file} exists; choose another name`);
  }
  try {
    mkdirSync(join(parent, name), { recursive: true });
    writeFileSync(file, renderSkill({ properties, body: buildTemplateBody(name) }), { flag: 'wx' });
  } catch (cause) {
    const message = `${file} cannot be written (${getErrorMessage(cause)}); check --dir`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  return file;
}
