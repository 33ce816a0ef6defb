import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { getParentDirectory, joinPath, stripDirectoryPrefix } from '../common/relative-path.ts';
import { decodeText } from '../formats/text-decoding.ts';

interface GitIgnoreRules {
  patterns: Ignore;
  /** Converts a path relative to the source into one relative to the `.gitignore` file. */
  getRelativePath(path: string): string;
}

/** Returns a predicate that applies the `.gitignore` files under `root` and in its ancestors. */
export function createGitIgnoreMatcher(
  root: string,
): (path: string, isDirectory: boolean) => boolean {
  const rulesByDirectory = new Map<string, GitIgnoreRules[]>();

  function loadRules(directory: string): GitIgnoreRules[] {
    return rulesByDirectory.getOrInsertComputed(directory, () => {
      const inheritedRules =
        directory === '' ? loadAncestorRules(root) : loadRules(getParentDirectory(directory));
      const patterns = readIgnorePatterns(join(root, directory));
      const getRelativePath = (path: string): string => stripDirectoryPrefix(directory, path);
      return patterns ? [...inheritedRules, { patterns, getRelativePath }] : inheritedRules;
    });
  }

  return (path, isDirectory) =>
    loadRules(getParentDirectory(path)).reduce((isIgnored, { patterns, getRelativePath }) => {
      const { ignored, unignored } = patterns.test(
        getRelativePath(path) + (isDirectory ? '/' : ''),
      );
      return ignored || (isIgnored && !unignored);
    }, false);
}

/** Loads the rules of the enclosing repository, except those files that ignore `root` itself. */
function loadAncestorRules(root: string): GitIgnoreRules[] {
  const rules: GitIgnoreRules[] = [];
  let relativeRoot = '';
  for (let directory = root; !existsSync(join(directory, '.git')); directory = dirname(directory)) {
    if (directory === dirname(directory)) return [];
    relativeRoot = joinPath(basename(directory), relativeRoot);
    const prefix = relativeRoot;
    const patterns = readIgnorePatterns(dirname(directory));
    if (patterns && !patterns.ignores(`${prefix}/`)) {
      rules.unshift({ patterns, getRelativePath: (path) => joinPath(prefix, path) });
    }
  }
  return rules;
}

function readIgnorePatterns(directory: string): Ignore | undefined {
  const file = join(directory, '.gitignore');
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const text = decodeText(readFileSync(file));
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
}
