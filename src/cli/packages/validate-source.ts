import { getErrorMessage } from '../../common/errors.ts';
import { getFileName } from '../../common/relative-path.ts';
import { createErrorDiagnostic, type Diagnostic } from '../../formats/diagnostic.ts';
import { isEnabledByProperties } from '../../formats/flags.ts';
import { getDefinitionFilePath, NO_SKILL_FOUND_MESSAGE } from '../../formats/import/item.ts';
import { checkConflictingDefinition, parseItem } from '../../formats/import/parse-item.ts';
import { lintSkill, listSpecificationViolations } from '../../formats/lint-skill.ts';
import { validateCodexMetadata } from '../../sources/codex-warnings.ts';
import {
  groupFilesByNode,
  readDefinitionFile,
  type SourceItem,
} from '../../sources/group-files-by-node.ts';
import { validatePackageLocation } from '../../sources/import-location.ts';
import type { ImportSource } from '../../sources/source.ts';

export interface SourceValidationResult {
  /** The number of skills and other nodes that were validated. */
  checked: number;
  diagnostics: Diagnostic[];
}

/** Validates every skill in `source` against the Agent Skills specification, without a server. */
export async function validateSource(source: ImportSource): Promise<SourceValidationResult> {
  const { items, diagnostics } = await groupFilesByNode(source.files);
  const inPackage = items[0]?.kind === 'manifest';
  diagnostics.unshift(...source.diagnostics);
  for (const item of items) {
    const file = getDefinitionFilePath(item);
    const itemError = item.error ?? (inPackage ? validatePackageLocation(item) : undefined);
    if (itemError) {
      diagnostics.push(createErrorDiagnostic(file, 1, itemError));
      continue;
    }
    try {
      diagnostics.push(
        ...validateItem(item, await readDefinitionFile(item), source.name, inPackage),
      );
      diagnostics.push(...(await validateCodexMetadata(item)));
    } catch (error) {
      const message = `the file cannot be read (${getErrorMessage(error)}); check its permissions`;
      diagnostics.push(createErrorDiagnostic(file, 1, message));
    }
  }
  if (items.length === 0) diagnostics.push(createErrorDiagnostic('.', 1, NO_SKILL_FOUND_MESSAGE));
  return { checked: items.length, diagnostics };
}

function validateItem(
  item: SourceItem,
  definitionBytes: Uint8Array,
  sourceName: string,
  inPackage: boolean,
): Diagnostic[] {
  const file = getDefinitionFilePath(item);
  if (item.kind === 'skill') {
    const conflicts = checkConflictingDefinition(item, inPackage);
    return [
      ...lintSkill(definitionBytes, file, getFileName(item.directory) || sourceName),
      ...conflicts,
    ];
  }
  const { content, diagnostics } = parseItem(item, definitionBytes, inPackage);
  if (content?.nodeType !== 'raisin:Skill') return diagnostics;
  const { properties } = content;
  const violations = listSpecificationViolations(properties, String(properties.name))
    .filter(([key]) => key !== 'description' || isEnabledByProperties(properties))
    .map(([, message]) => createErrorDiagnostic(file, 1, message));
  return [...diagnostics, ...violations];
}
