import { buildIndexedFields } from '../analysis/indexed-fields.ts';
import type { NodeDraft } from '../model/draft.ts';
import { SKILL, type StoredNode } from '../model/node.ts';

export function buildFulltextBody({ nodeType, body }: NodeDraft): string | undefined {
  if (nodeType !== SKILL) return undefined;
  return buildIndexedFields({ id: '', name: '', properties: {}, body }).textBody;
}

/** Returns the full-text fields of a skill, reusing `textBody` if it is already computed. */
export function buildFulltextFields(
  node: StoredNode,
  body: string,
  textBody?: string,
): Record<string, string> | undefined {
  if (node.nodeType !== SKILL) return undefined;
  if (textBody === undefined) return buildIndexedFields({ ...node, body });
  return { ...buildIndexedFields({ ...node, body: '' }), textBody };
}
