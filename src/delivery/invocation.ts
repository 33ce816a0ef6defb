import { getEnforcedProperties, type VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { isUserInvocationEnabled } from '../formats/flags.ts';

const MAX_SUBSTITUTED_LENGTH = 200_000;
const ARGUMENT_PLACEHOLDER_PATTERN = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS(?![\w])|\$(\d+)/g;
/** Matches a quoted string, an escaped character, whitespace, or any other character. */
const ARGUMENT_TOKEN_PATTERN = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)|(\s+)|./gs;

export interface SkillInvocation {
  name: string;
  /** The trimmed text after the name. */
  arguments: string;
}

/** Parses a leading `/name arguments` in `message`, without checking that the skill exists. */
export function parseInvocation(message: string): SkillInvocation | undefined {
  const [prefix, name] = /^\s*\/([a-z0-9-]{1,64})(?=\s|$)/.exec(message) ?? [];
  return prefix && name ? { name, arguments: message.slice(prefix.length).trim() } : undefined;
}

export function isUserInvocable(skill: VisibleNode): boolean {
  return isUserInvocationEnabled(getEnforcedProperties(skill));
}

/** Substitutes the placeholders of `body` in one pass, so that arguments are never expanded. */
export function substituteArguments(body: string, rawArguments: string): string {
  if (rawArguments === '') return body;
  const argumentList = splitArguments(rawArguments);
  let length = body.length;
  let hasSubstitution = false;
  const text = body.replace(
    ARGUMENT_PLACEHOLDER_PATTERN,
    (placeholder, bracketIndex?: string, shortIndex?: string) => {
      const argumentIndex = bracketIndex ?? shortIndex;
      const value =
        argumentIndex === undefined ? rawArguments : argumentList[Number(argumentIndex)];
      if (value === undefined) return placeholder;
      hasSubstitution = true;
      length += value.length;
      if (length <= MAX_SUBSTITUTED_LENGTH) return value;
      throw new ApplicationError(
        'LIMIT_EXCEEDED',
        `the skill body with substituted arguments is over the limit of ${MAX_SUBSTITUTED_LENGTH} characters; shorten the arguments`,
      );
    },
  );
  return hasSubstitution ? text : `${body.trimEnd()}\n\nARGUMENTS: ${rawArguments}`;
}

/**
 * Splits `text` by the shell's rules for quotes and backslashes only: `$HOME`, `#1`, `a|b` and an
 * unclosed quote are literal text.
 */
export function splitArguments(text: string): string[] {
  const argumentList: string[] = [];
  let argument: string | undefined;
  for (const [token, doubleQuoted, singleQuoted, escaped, whitespace] of text.matchAll(
    ARGUMENT_TOKEN_PATTERN,
  )) {
    if (whitespace === undefined) {
      argument =
        (argument ?? '') +
        (doubleQuoted?.replace(/\\(["\\$`])/g, '$1') ?? singleQuoted ?? escaped ?? token);
    } else if (argument !== undefined) {
      argumentList.push(argument);
      argument = undefined;
    }
  }
  return argument === undefined ? argumentList : [...argumentList, argument];
}
