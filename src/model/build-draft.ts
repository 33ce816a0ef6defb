import { ApplicationError } from '../common/errors.ts';
import { omitCodexPolicy } from '../formats/codex-metadata.ts';
import { type Diagnostic, formatDiagnostic, isErrorDiagnostic } from '../formats/diagnostic.ts';
import { parseNodeFile, renderNodeFile } from '../formats/node-file.ts';
import { parseSkill } from '../formats/parse-skill.ts';
import { coerceString, type Properties } from '../formats/properties.ts';
import { renderSkill } from '../formats/render-skill.ts';
import { isSkillName } from '../formats/skill-name.ts';
import { type Address, getLastSegment, parseLocation } from './address.ts';
import { createFileRef, type NodeDraft } from './draft.ts';
import { DOCUMENT, type FileRef, SKILL, type StoredVersion } from './node.ts';

const NODE_FILE_NAME = '.node.yaml';

/** A node's new content: either the complete definition file, or `properties` and `body`. */
export interface NodeEdit {
  content?: string;
  /** Merged into the current properties. A null value removes the key. */
  properties?: Properties;
  body?: string;
}

export interface DraftWithDefinition {
  draft: NodeDraft;
  /** The definition file, whose blob is not stored yet. */
  definitionBytes: Buffer;
}

/** Renders the definition file for `edit`, and parses it with the parser that import uses. */
export function buildDraft(
  address: Address,
  nodeType: string,
  edit: NodeEdit,
  base?: Pick<StoredVersion, 'properties' | 'body' | 'entry' | 'files'>,
): DraftWithDefinition {
  if (edit.content !== undefined && (edit.properties ?? edit.body) !== undefined) {
    throw new ApplicationError(
      'BAD_INPUT',
      '"content" cannot be combined with "properties" or "body"; omit one of them',
    );
  }
  const isMarkdown =
    nodeType === SKILL &&
    (edit.content === undefined
      ? !/\.ya?ml$/.test(base?.entry ?? '')
      : !/^node_type:/m.test(edit.content) || /^\s*---/.test(edit.content));
  const keepsDefinitionPath = isMarkdown ? /\.md$/i.test(base?.entry ?? '') : nodeType === DOCUMENT;
  const defaultDefinitionPath =
    nodeType === DOCUMENT ? getLastSegment(address) : isMarkdown ? 'SKILL.md' : NODE_FILE_NAME;
  const entry = (keepsDefinitionPath ? base?.entry : undefined) ?? defaultDefinitionPath;

  const { body: bodyProperty, ...properties } = omitCodexPolicy(
    mergeProperties(base?.properties ?? {}, edit.properties ?? {}),
  );
  const body = edit.body ?? coerceString(bodyProperty) ?? base?.body ?? '';
  const buildResult = (
    text: string,
    content: Pick<NodeDraft, 'properties' | 'body'>,
  ): DraftWithDefinition => {
    const definitionBytes = Buffer.from(text);
    const supportFiles: FileRef[] = (base?.files ?? []).filter(
      ({ path }) => path !== base?.entry && path !== entry,
    );
    const files = [createFileRef(entry, definitionBytes), ...supportFiles];
    return {
      draft: { ...parseLocation(address), nodeType, ...content, entry, files },
      definitionBytes,
    };
  };

  if (nodeType === DOCUMENT) {
    return buildResult(edit.content ?? body, { properties, body: edit.content ?? body });
  }
  if (isMarkdown) {
    const text =
      edit.content ?? renderSkill({ properties: ensureSkillName(address, properties), body });
    const { skill, diagnostics } = parseSkill(Buffer.from(text), entry, {
      defaultName: getLastSegment(address),
    });
    return buildResult(text, skill ?? throwDiagnosticErrors(diagnostics));
  }
  const inlineBody = nodeType === SKILL ? body : (edit.body ?? bodyProperty);
  const allProperties = inlineBody === undefined ? properties : { ...properties, body: inlineBody };
  const text = edit.content ?? renderNodeFile({ nodeType, properties: allProperties });
  return buildResult(text, parseNodeDefinition(text, nodeType));
}

function parseNodeDefinition(
  text: string,
  nodeType: string,
): Pick<NodeDraft, 'properties' | 'body'> {
  const parsed = parseNodeFile(Buffer.from(text), NODE_FILE_NAME);
  const node = parsed.node ?? throwDiagnosticErrors(parsed.diagnostics);
  if (node.nodeType !== nodeType) {
    throw new ApplicationError(
      'BAD_INPUT',
      `node_type is ${node.nodeType}, and an edit cannot change it; set it to ${nodeType}`,
    );
  }
  if (nodeType !== SKILL) return { properties: node.properties, body: '' };
  const { body, ...properties } = node.properties;
  return { properties, body: coerceString(body) ?? '' };
}

function mergeProperties(currentProperties: Properties, changes: Properties): Properties {
  const entries = Object.entries({ ...currentProperties, ...changes });
  return Object.fromEntries(entries.filter(([key, value]) => value !== null || !(key in changes)));
}

/** Import normalizes an invalid name because it is not interactive. An edit rejects it. */
function ensureSkillName(address: Address, properties: Properties): Properties {
  const name = coerceString(properties.name) ?? getLastSegment(address);
  if (isSkillName(name)) return { name, ...properties };
  throw new ApplicationError(
    'BAD_INPUT',
    `${JSON.stringify(name.slice(0, 80))} is not a valid skill name; use up to 64 lower-case letters, digits and single hyphens`,
  );
}

function throwDiagnosticErrors(diagnostics: Diagnostic[]): never {
  throw new ApplicationError(
    'BAD_INPUT',
    diagnostics.filter(isErrorDiagnostic).map(formatDiagnostic).join('\n'),
  );
}
