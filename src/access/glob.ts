/** The token for `/**` before a slash or at the end, which also matches the empty string. */
const SUBTREE_TOKEN = '/**';
const TOKEN_PATTERN = /\/\*\*(?=\/|$)|\*\*|./gsu;

/**
 * `*` and `?` match within a segment, `**` matches across segments, and `/a/**` also matches `/a`.
 * Users choose the paths, so matching takes time linear in the path's length; a backtracking
 * regular expression could take polynomial time.
 */
export function compileGlob(glob: string): (path: string) => boolean {
  const tokens = glob.match(TOKEN_PATTERN) ?? [];
  const firstWildcardIndex = tokens.findIndex((token) => /[*?]/.test(token));
  if (firstWildcardIndex < 0) return (path) => path === glob;

  const literalPrefix = tokens.slice(0, firstWildcardIndex).join('');
  const remainingTokens = tokens.slice(firstWildcardIndex);
  if (remainingTokens.length === 1 && remainingTokens[0] === SUBTREE_TOKEN) {
    const descendantPrefix = `${literalPrefix}/`;
    return (path) => path === literalPrefix || path.startsWith(descendantPrefix);
  }
  return (path) =>
    path.startsWith(literalPrefix) &&
    isTokenSequenceMatch(remainingTokens, path.slice(literalPrefix.length));
}

/** `matchesAt[i]` is true if the tokens so far match exactly the first `i` characters of `text`. */
function isTokenSequenceMatch(tokens: string[], text: string): boolean {
  const characters = [...text];
  let matchesAt = [true, ...characters.map(() => false)];
  for (const token of tokens) {
    const nextMatchesAt = [token.includes('*') && matchesAt[0] === true];
    let isInSubtree = false;
    characters.forEach((character, index) => {
      const canStart = matchesAt[index] === true;
      const canSkip = matchesAt[index + 1] === true;
      const canExtend = nextMatchesAt[index] === true;
      if (token === SUBTREE_TOKEN) {
        isInSubtree ||= canStart && character === '/';
        nextMatchesAt.push(canSkip || isInSubtree);
      } else if (token.includes('*')) {
        nextMatchesAt.push(canSkip || (canExtend && (token === '**' || character !== '/')));
      } else {
        nextMatchesAt.push(canStart && (token === '?' ? character !== '/' : token === character));
      }
    });
    if (!nextMatchesAt.includes(true)) return false;
    matchesAt = nextMatchesAt;
  }
  return matchesAt.at(-1) === true;
}
