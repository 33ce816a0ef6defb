import { joinPath } from '../common/relative-path.ts';
import { isCodexMetadataPath, parseCodexPolicy } from '../formats/codex-metadata.ts';
import type { Diagnostic } from '../formats/diagnostic.ts';
import type { SourceItem } from './group-files-by-node.ts';

/** Returns the warnings for the `agents/openai.yaml` of `item`. */
export async function validateCodexMetadata(item: SourceItem): Promise<Diagnostic[]> {
  if (item.error) return [];
  const diagnostics: Diagnostic[] = [];
  for (const file of item.files.filter(({ path }) => isCodexMetadataPath(path))) {
    const bytes = await file.read();
    diagnostics.push(...parseCodexPolicy(bytes, joinPath(item.directory, file.path)).diagnostics);
  }
  return diagnostics;
}
