import ignore, { type Ignore } from 'ignore';
import {
  getFileName,
  getParentDirectory,
  stripDirectoryPrefix,
} from '../../common/relative-path.ts';
import { createWarningDiagnostic, type Diagnostic } from '../../formats/diagnostic.ts';
import type { FileListing } from './file-selection.ts';

/** Omits `.git`, `node_modules` and files that match `.gitignore`. Warns of each, except `.git`. */
export async function filterUploadFiles(
  listing: FileListing,
): Promise<{ files: Map<string, File>; warnings: Diagnostic[] }> {
  const rulesByDirectory = new Map<string, Ignore>();
  for (const [path, file] of listing) {
    if (!file || getFileName(path) !== '.gitignore') continue;
    rulesByDirectory.set(
      getParentDirectory(path),
      ignore({ ignorecase: false, allowRelativePaths: true }).add(await file.text()),
    );
  }
  // The nearest .gitignore with a matching pattern takes precedence.
  function isIgnored(path: string, directory = getParentDirectory(path)): boolean {
    const testResult = rulesByDirectory.get(directory)?.test(stripDirectoryPrefix(directory, path));
    if (testResult?.ignored || testResult?.unignored) return testResult.ignored;
    return directory !== '' && isIgnored(path, getParentDirectory(directory));
  }

  const files = new Map<string, File>();
  const warnings: Diagnostic[] = [];
  for (const [path, file] of listing) {
    if (getFileName(path) === '.git') continue;
    if (file && !isIgnored(path)) files.set(path, file);
    else {
      const reason = file
        ? 'it matches .gitignore; remove the pattern to import it'
        : 'it contains installed packages; put it in an archive to import it';
      warnings.push(createWarningDiagnostic(path, 1, `skipped because ${reason}`));
    }
  }
  return { files, warnings };
}
