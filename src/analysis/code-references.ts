export type CodeReferenceKind = 'command' | 'flag' | 'path' | 'URL' | 'name';

/** An identifier that a draft mentions, and that a model may have hallucinated. */
export interface CodeReference {
  kind: CodeReferenceKind;
  /** For a command, the program and its subcommands, such as `git remote add`. */
  text: string;
  line: number;
}

type CodeReferenceMatch = [CodeReferenceKind, string];

const MAX_REFERENCE_LENGTH = 200;
const CODE_FENCE_PATTERN = /^\s*(?:[-*>]\s+|\d+\.\s+)?(`{3,}|~{3,})\s*([\w+-]*)/;
const SHELL_LANGUAGE_PATTERN = /^(|sh|bash|zsh|fish|shell|console|terminal|powershell|pwsh|cmd)$/i;
const COMMAND_WORD_PATTERN = /^[a-z][a-z0-9]*([-_:][a-z0-9]+)*$/;
const MAX_COMMAND_WORDS = 3;

/** Keywords and built-ins of common shells and languages, which need no support from a source. */
const COMMON_IDENTIFIERS = new Set(
  `cd ls cat echo export set unset source sudo env if then else fi for do done while in case esac
  exit true false null none print printf function return catch switch require import len str int
  console.log e.g i.e and/or`.split(/\s+/),
);

const REFERENCE_PATTERNS: [CodeReferenceKind, RegExp][] = [
  ['flag', /^--[A-Za-z][\w-]*/],
  ['path', /^(?:~|\.{1,2})?\/[\w.@{:-]|^[\w.@-]+\/(?:\S*\.\w+$|\S*\/$)/],
  [
    'path',
    /^(?:\.?[\w-]+\.)+(?:[jt]sx?|[mc]js|py|go|rs|rb|sh|md|json|ya?ml|toml|ini|conf|cfg|env|sql|txt|pdf|csv|xml|log)$/,
  ],
  ['name', /^[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+$|^[a-z]{2,}(?:[A-Z][a-z\d]+)+$/],
];
const CODE_ONLY_REFERENCE_PATTERNS: [CodeReferenceKind, RegExp][] = [
  ['flag', /^-[A-Za-z][\w-]*/],
  ['path', /^[\w.@-]+\/[\w.@-]|^\.[a-z][\w.-]+$/],
  ['name', /^(?:[A-Z][a-z\d]+){2,}$/],
];

/** Returns the first mention of each command, flag, path, URL and API name in `markdown`. */
export function extractCodeReferences(markdown: string): CodeReference[] {
  const references = new Map<string, CodeReference>();
  let fence: { marker: string; isShell: boolean } | undefined;
  let isContinuation = false;
  for (const [index, line] of markdown.split(/\r?\n/).entries()) {
    const [, marker, language = ''] = CODE_FENCE_PATTERN.exec(line) ?? [];
    if (marker && (!fence || marker.startsWith(fence.marker))) {
      fence = fence ? undefined : { marker, isShell: SHELL_LANGUAGE_PATTERN.test(language) };
      continue;
    }
    const matches = fence
      ? scanCodeBlockLine(line, fence.isShell, isContinuation)
      : scanProseLine(line);
    isContinuation = line.endsWith('\\');
    for (const [kind, text] of matches) {
      if (
        references.has(text) ||
        COMMON_IDENTIFIERS.has(text) ||
        text.length > MAX_REFERENCE_LENGTH
      ) {
        continue;
      }
      references.set(text, { kind, text, line: index + 1 });
    }
  }
  return [...references.values()];
}

function scanCodeBlockLine(
  line: string,
  isShell: boolean,
  isContinuation: boolean,
): CodeReferenceMatch[] {
  if (/^\s*(#|\/\/)/.test(line)) return [];
  if (!isShell) return scanWords(line, true).filter(([, text]) => !isDeclaredInLine(line, text));
  return [...(isContinuation ? [] : extractCommands(line)), ...scanWords(line, true)];
}

/** A variable that a code example declares is not a reference to the sources. */
function isDeclaredInLine(line: string, name: string): boolean {
  return (
    /^\s*(?:(?:const|let|var|def|function) )?(\w+) ?[=(]/.exec(line)?.[1] === name &&
    !line.includes(`${name}(`)
  );
}

function scanProseLine(line: string): CodeReferenceMatch[] {
  // Frontmatter keys are defined by the skill format, not by the sources.
  const parts = line.replace(/^[\w-]+:(?= |$)/, '').split('`');
  return parts.flatMap((part, index) => {
    if (index % 2 === 0) return scanWords(part, false);
    const matches = scanWords(part, true);
    if (/\s/.test(part.trim())) return [...extractCommands(part), ...matches];
    return matches.length === 0 && /^[A-Za-z][\w.:-]*$/.test(part) ? [['name', part]] : matches;
  });
}

function extractCommands(line: string): CodeReferenceMatch[] {
  const unquotedLine = line.replace(/"[^"]*"|'[^']*'/g, '""').replace(/^\s*[$>] /, '');
  return unquotedLine.split(/[|;&]+|\$\(/).flatMap((command): CodeReferenceMatch[] => {
    const words = command.trim().split(/\s+/);
    const start = words.findIndex((word) => word !== 'sudo' && !/^[A-Z_]+=/.test(word));
    const end = words.findIndex(
      (word, index) => index >= start && !COMMAND_WORD_PATTERN.test(word),
    );
    const commandWords = words
      .slice(start, end === -1 ? undefined : end)
      .slice(0, MAX_COMMAND_WORDS);
    const isCommand =
      commandWords[0] &&
      !COMMON_IDENTIFIERS.has(commandWords[0]) &&
      !/^[=:]/.test(words[start + 1] ?? '');
    return isCommand ? [['command', commandWords.join(' ')]] : [];
  });
}

function scanWords(text: string, isCode: boolean): CodeReferenceMatch[] {
  // A placeholder such as `<file>` is not a reference.
  const words = text.replace(/<[\w -]{1,40}>/g, '\0').match(/[^\s"'`,;|()[\]]+\(?/g) ?? [];
  return words.flatMap((rawWord): CodeReferenceMatch[] => {
    if (rawWord.length > MAX_REFERENCE_LENGTH) return [];
    const url = /https?:\/\/[^\0{$?#>*(]+/.exec(rawWord)?.[0];
    if (url) return [['URL', url.replace(/[./:]+$/, '')]];
    const functionName = /(?<![\w-])([A-Za-z_]\w*)\($/.exec(rawWord)?.[1];
    if (functionName && (isCode || /[._]|[a-z][A-Z]/.test(rawWord)))
      return [['name', functionName]];
    return rawWord.split('=').flatMap((part) => classifyWord(part, isCode));
  });
}

function classifyWord(rawWord: string, isCode: boolean): CodeReferenceMatch[] {
  const word = rawWord.replace(/^[*${]+/, '').replace(/\0.*|[.:!?*}(]+$/g, '');
  const patterns = [...REFERENCE_PATTERNS, ...(isCode ? CODE_ONLY_REFERENCE_PATTERNS : [])];
  const [kind] = patterns.find(([, pattern]) => pattern.test(word)) ?? [];
  if (kind) return [[kind, kind === 'flag' ? (/^[\w-]+/.exec(word)?.[0] ?? word) : word]];
  const isMember = isCode && /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$/.test(word);
  return isMember ? [['name', word.slice(word.lastIndexOf('.') + 1)]] : [];
}
