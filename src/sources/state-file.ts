import { z } from 'zod';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import { isDirectoryDefinitionFile } from '../formats/import/item.ts';
import { decodeText } from '../formats/text-decoding.ts';
import { isAlias, parseAddress, parseLocation } from '../model/address.ts';
import { computeManifestDigest } from '../model/draft.ts';
import type { Reference, StoredVersion } from '../model/node.ts';
import type { SourceFile } from './source.ts';

// An export writes installation state, which no node's files contain, to one file at its root.

export const STATE_FILE_NAME = 'skillgraph-state.json';
const STATE_FORMAT = 1;
const MAX_STATE_FILE_BYTES = 16 * 2 ** 20;

const addressSchema = z.string().refine(isValidTarget, {
  error: ({ input }) =>
    `${JSON.stringify(String(input).slice(0, 80))} is not an address such as "functions:/library/a"`,
});

const referenceSchema = z.strictObject({
  property: z.enum(['skills', 'tools', 'agent_ref']),
  step: z.string().optional(),
  target: addressSchema,
});

const effectiveReferenceSchema = referenceSchema.extend({
  /** The node's own file declares this reference, so only its index in the list is state. */
  declared: z.literal(true).optional(),
  /** The target's path within the export, by which it follows the import's destination. */
  exportedPath: z.string().optional(),
  /** Version numbers differ between libraries, so `digest` identifies the pinned content. */
  pin: z.strictObject({ version: z.int(), digest: z.string().optional() }).optional(),
});

const nodeStateSchema = z.strictObject({
  /** Relative to the state file: the node's directory, or its file without the extension. */
  path: z.string(),
  enabled: z.boolean().optional(),
  /** All effective references, in order. Absent if they equal the declared ones. */
  references: z.array(effectiveReferenceSchema).optional(),
  /** Declared references that are no longer effective. */
  removedReferences: z.array(referenceSchema).optional(),
});

const stateFileSchema = z.strictObject({
  format: z.literal(STATE_FORMAT),
  nodes: z.array(nodeStateSchema),
});

export type NodeState = z.infer<typeof nodeStateSchema>;
export type EffectiveReference = z.infer<typeof effectiveReferenceSchema>;

export function formatStateFile(nodes: NodeState[]): Buffer {
  return Buffer.from(`${JSON.stringify({ format: STATE_FORMAT, nodes }, null, 2)}\n`);
}

export async function readStateFile({
  path,
  size,
  read,
}: SourceFile): Promise<{ path: string; text: string }> {
  if (size > MAX_STATE_FILE_BYTES) {
    const cause = `its ${size} bytes exceed the limit of ${MAX_STATE_FILE_BYTES}`;
    throw createStateFileError(path, cause);
  }
  const bytes = await read().catch((error: unknown) => {
    throw createStateFileError(path, `it cannot be read: ${getErrorMessage(error)}`);
  });
  return { path, text: decodeText(bytes) };
}

/** Throws `BAD_INPUT` if `text`, the content of the state file at `path`, is malformed. */
export function parseStateFile(path: string, text: string): NodeState[] {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw createStateFileError(path, `invalid JSON: ${getErrorMessage(error)}`);
  }
  const { data, error } = stateFileSchema.safeParse(json);
  if (data) return data.nodes;
  const [issue] = error.issues;
  throw createStateFileError(path, `${issue?.path.join('.') || 'top level'}: ${issue?.message}`);
}

export function createStateFileError(path: string, cause: string): ApplicationError {
  const message = `the state file ${path} is not valid (${cause}); correct the file or export again`;
  return new ApplicationError('BAD_INPUT', message);
}

/** Builds a key that identifies the list and the target of a reference, and ignores its pin. */
export function buildReferenceKey({ property, step, target }: Omit<Reference, 'version'>): string {
  return JSON.stringify([property, step, target]);
}

/** Computes the digest of a skill as an export writes it, where a flat skill is a directory. */
export function computeExportedDigest({
  entry,
  files,
}: Pick<StoredVersion, 'entry' | 'files'>): string {
  if (isDirectoryDefinitionFile(entry)) return computeManifestDigest(files);
  const exportedFileName = /\.md$/i.test(entry) ? 'SKILL.md' : '.node.yaml';
  return computeManifestDigest(
    files.map((file) => (file.path === entry ? { ...file, path: exportedFileName } : file)),
  );
}

function isValidTarget(target: string): boolean {
  if (isAlias(target)) return /^@(skill|bundle|id|tool):\/.{0,1024}$/s.test(target);
  const { workspace, path } = parseLocation(target);
  try {
    return parseAddress(path, workspace) === target;
  } catch {
    return false;
  }
}
