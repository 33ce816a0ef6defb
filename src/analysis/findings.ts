export type FindingKind =
  'CREDENTIAL' | 'HIDDEN_TEXT' | 'PIPED_DOWNLOAD' | 'NOT_IN_SOURCES' | 'FORMAT';

/** A line of a proposal that a reviewer should inspect. `message` never quotes a secret. */
export interface Finding {
  kind: FindingKind;
  file: string;
  line: number;
  message: string;
}

/** Applies to each kind in each file, so that many findings of one kind cannot hide another. */
const MAX_FINDINGS_PER_KIND = 25;

// Every quantifier in these patterns is bounded or anchored at a word boundary, so a scan takes
// linear time.
const CREDENTIAL_PATTERNS: [string, RegExp][] = [
  ['a private key', /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/],
  ['an AWS access key', /\b(AKIA|ASIA)[A-Z0-9]{16}\b/],
  ['a GitHub or GitLab token', /\b(gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20})/],
  ['a Slack token', /\bxox[abeprs]-\d[\w-]{9}|hooks\.slack\.com\/services\/T\w{6,12}\/B\w{6}/],
  ['an API key', /\b(sk-(?=[\w-]{0,60}\d)[\w-]{20}|[rs]k_(live|test)_\w{16}|AIza[\w-]{35})/],
  ['an access token', /\b(npm_|hf_)[A-Za-z0-9]{30}|\bsg_[a-z0-9-]{1,63}_[\w-]{30}/],
  ['a JSON web token', /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10}/],
];

/** Contexts that take a secret. The capture group is the value, which may be a placeholder. */
const SECRET_VALUE_PATTERNS: [string, RegExp][] = [
  ['a password in a URL', /:\/\/[^\s/:@]{0,64}:([^\s/@]{4,128})@/g],
  ['an authorization header', /\b(?:Bearer|Basic) +(?=[\w.~+/-]{0,64}[\d=])([\w.~+/=-]{16,256})/g],
  [
    'a password or key',
    /(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[_ -]?key)["']? {0,4}(?:[:=]| is ) {0,4}["'`]?(?=[^\s"'`]{0,64}\d)([^\s"'`(,;]{6,256})(?![^\s"'`,;])/gi,
  ],
];
const PLACEHOLDER_VALUE_PATTERN =
  /^[$<{%[]|^(pass(word|wd)?|secret|token)$|your|example|placeholder|redacted|x{4}|\*{3}|\.{3}|env[.[]/i;

/** Joiners and variation selectors are legitimate in emoji and in some scripts. */
const ALLOWED_FORMAT_CHARACTERS =
  /(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})|(?<=\p{Extended_Pictographic})[\uFE0E\uFE0F]|(?<=[\d#*])\uFE0F(?=\u20E3)|(?<=[\p{sc=Arabic}\p{sc=Devanagari}])(?:\u200C|\u200D)(?=\p{L})/gu;
const INVISIBLE_CHARACTER_PATTERN =
  /[\p{Default_Ignorable_Code_Point}\p{Bidi_Control}\p{Zl}\p{Zp}]|[^\P{Cc}\t\n]/gu;

const DOWNLOAD_COMMAND_REGEX_SOURCE = String.raw`(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b`;
const SHELL_COMMAND_REGEX_SOURCE = String.raw`(?:(?:ba|da|z|k|fi)?sh|pwsh|powershell|iex|Invoke-Expression)\b`;
const INTERPRETER_COMMAND_REGEX_SOURCE = String.raw`(?:python[\d.]{0,5}|node|perl|ruby|php)\b`;
/** Requires an argument, so that a table cell that only names the program does not match. */
const DOWNLOAD_COMMAND_PATTERN = new RegExp(
  String.raw`\b${DOWNLOAD_COMMAND_REGEX_SOURCE}(?:\.exe)?\s{1,40}[^\s|]`,
  'i',
);
const PIPE_TO_SHELL_PATTERN = new RegExp(
  String.raw`(?<!\|)\|\s{0,40}(?:(?:sudo|(?:/[\w/]{1,30})?env)\s(?:\S{1,60}\s){0,4}?)?(?:/[\w/]{1,30}/)?(?:${SHELL_COMMAND_REGEX_SOURCE}|${INTERPRETER_COMMAND_REGEX_SOURCE}(?! -[mcenp]\b| [\w./]{1,80}\.\w))`,
  'i',
);
const DOWNLOAD_SUBSTITUTION_PATTERN = new RegExp(
  String.raw`(?:\b(?:${SHELL_COMMAND_REGEX_SOURCE}|${INTERPRETER_COMMAND_REGEX_SOURCE}|eval\b|source\b)|(?:^|\s)\.)(?: -\w{1,20}){0,3} {0,4}["']?(?:[<$]?\({1,2}|\x60)\s{0,4}(?:${DOWNLOAD_COMMAND_REGEX_SOURCE}|New-Object)`,
  'i',
);

/** Returns a description of the kind of credential that `line` appears to contain, if any. */
export function detectCredentialKind(line: string): string | undefined {
  const isRealValue = ([, value = '']: RegExpMatchArray): boolean =>
    !PLACEHOLDER_VALUE_PATTERN.test(value);
  const match =
    CREDENTIAL_PATTERNS.find(([, pattern]) => pattern.test(line)) ??
    SECRET_VALUE_PATTERNS.find(
      ([, pattern]) => line.search(pattern) >= 0 && line.matchAll(pattern).some(isRealValue),
    );
  return match?.[0];
}

/** Replaces each invisible character with its code point, such as `<U+200B>`, for a terminal. */
export function escapeInvisibleCharacters(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(INVISIBLE_CHARACTER_PATTERN, (character) => `<${formatCodePoint(character)}>`);
}

/** Reports credentials, invisible characters and piped downloads in `text`, in line order. */
export function scanFile(file: string, text: string): Finding[] {
  const findings: Finding[] = [];
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  let downloadLine: number | undefined;
  for (const [index, content] of lines.entries()) {
    if (content === '') continue;
    const addFinding = (kind: FindingKind, message: string, line = index + 1): void => {
      findings.push({ kind, file, line, message });
    };
    const credentialKind = detectCredentialKind(content);
    if (credentialKind)
      addFinding('CREDENTIAL', `this looks like ${credentialKind}; if it is real, revoke it`);

    const invisibleCharacters =
      content.match(INVISIBLE_CHARACTER_PATTERN) &&
      content.replace(ALLOWED_FORMAT_CHARACTERS, '').match(INVISIBLE_CHARACTER_PATTERN);
    if (invisibleCharacters) {
      const codePoints = [...new Set(invisibleCharacters)]
        .slice(0, 4)
        .map(formatCodePoint)
        .join(', ');
      const cause = `invisible or direction-changing characters (${codePoints})`;
      addFinding('HIDDEN_TEXT', `${cause}; a model may read what you do not see`);
    }

    const downloadOffset =
      downloadLine === undefined ? content.search(DOWNLOAD_COMMAND_PATTERN) : 0;
    if (downloadOffset >= 0) downloadLine ??= index + 1;
    const isPipedToShell =
      downloadOffset >= 0 && PIPE_TO_SHELL_PATTERN.test(content.slice(downloadOffset));
    const continuesPipeline = downloadOffset >= 0 && /\|\s{0,40}\\?$/.test(lines[index - 1] ?? '');
    if (
      isPipedToShell ||
      (continuesPipeline && PIPE_TO_SHELL_PATTERN.test(`|${content}`)) ||
      DOWNLOAD_SUBSTITUTION_PATTERN.test(content)
    ) {
      const message =
        'a download is run as a program; the remote server controls which code is executed';
      addFinding('PIPED_DOWNLOAD', message, downloadLine);
      downloadLine = undefined;
    }
    if (!/[\\|]$/.test(content.trimEnd())) downloadLine = undefined;
  }
  return limitFindings(findings);
}

/** Returns at most `limit` findings of each kind, plus one that counts the omitted findings. */
export function limitFindings(findings: Finding[], limit = MAX_FINDINGS_PER_KIND): Finding[] {
  return [...Map.groupBy(findings, ({ kind }) => kind).values()]
    .flatMap((group) => {
      const firstOmitted = group[limit];
      if (!firstOmitted || group.length === limit + 1) return group;
      const message = `${group.length - limit} more findings of this kind start at this line; read the rest of the file`;
      return [...group.slice(0, limit), { ...firstOmitted, message }];
    })
    .sort((a, b) => a.line - b.line);
}

function formatCodePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
