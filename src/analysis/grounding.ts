import { type CodeReference, extractCodeReferences } from './code-references.ts';
import { type Finding, limitFindings } from './findings.ts';

export interface SourceText {
  path: string;
  text: string;
}

/** Texts are compared as token sequences, so that `--force` does not match `--force-all`. */
const TOKEN_PATTERN = /[\w-]+/g;
/** Separates excerpts, so that no reference can match across two of them. */
const EXCERPT_SEPARATOR = '\n\f\n';
const MAX_UNSUPPORTED_FINDINGS = 200;

/** Reports each command, flag, path and API name in `draft` that none of `sources` contains. */
export function findUnsupportedReferences(
  file: string,
  draft: string,
  sources: readonly SourceText[],
): Finding[] {
  const references = extractCodeReferences(draft);
  const sourceByReference = findSupportingSources(references, sources);
  const unsupportedReferences = references.filter((reference) => !sourceByReference.has(reference));
  return limitFindings(
    unsupportedReferences.map(({ kind, text, line }) => ({
      kind: 'NOT_IN_SOURCES',
      file,
      line,
      message: `the ${kind} "${text}" is not in the sources; check that it exists`,
    })),
    MAX_UNSUPPORTED_FINDINGS,
  );
}

/**
 * Reduces `sources` to the text that supports `draft`. `findUnsupportedReferences` returns the same
 * findings for the result as for `sources`.
 */
export function extractSupportingExcerpts(
  draft: string,
  sources: readonly SourceText[],
): SourceText[] {
  const excerpts = new Map(sources.map((source) => [source, new Set<string>()]));
  for (const [{ text }, source] of findSupportingSources(extractCodeReferences(draft), sources)) {
    excerpts.get(source)?.add(text);
  }
  return [...excerpts].map(([{ path }, referenceTexts]) => ({
    path,
    text: [...referenceTexts].join(EXCERPT_SEPARATOR),
  }));
}

interface TokenTrieNode {
  references: CodeReference[];
  children: Map<string, TokenTrieNode>;
}

/** Maps each reference to a source that contains its tokens, in one pass over `sources`. */
function findSupportingSources(
  references: CodeReference[],
  sources: readonly SourceText[],
): Map<CodeReference, SourceText> {
  const root: TokenTrieNode = { references: [], children: new Map() };
  for (const reference of references) {
    let trieNode = root;
    for (const token of reference.text.match(TOKEN_PATTERN) ?? []) {
      trieNode = trieNode.children.getOrInsert(token, { references: [], children: new Map() });
    }
    trieNode.references.push(reference);
  }

  const sourceByReference = new Map<CodeReference, SourceText>();
  for (const source of sources) {
    for (const passage of [source.path, ...source.text.split(EXCERPT_SEPARATOR)]) {
      const tokens = passage.match(TOKEN_PATTERN) ?? [];
      for (let start = 0; start < tokens.length; start++) {
        let trieNode = root.children.get(tokens[start] ?? '');
        for (let index = start + 1; trieNode; index++) {
          for (const reference of trieNode.references.splice(0))
            sourceByReference.set(reference, source);
          trieNode = trieNode.children.get(tokens[index] ?? '');
        }
      }
    }
  }
  return sourceByReference;
}
