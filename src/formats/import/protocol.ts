import { z } from 'zod';
import type { Diagnostic } from '../diagnostic.ts';
import { IMPORT_ITEM_KINDS } from './item.ts';

// An import takes two requests. `POST /import/plan` receives an `ImportRequest` and responds with
// an `ImportPlan`, which lists the files to upload. `POST /import` receives an `ImportUpload` as
// one line of JSON, followed by the concatenated bytes of those files in list order, and responds
// with an `ImportReport`.

/** Increment it when a request or a response changes. Release 0.1.0 sent none, and counts as 1. */
export const IMPORT_PROTOCOL_VERSION = 2;

export const protocolVersionSchema = z.object({
  protocolVersion: z.int().default(1),
  sources: z.array(z.unknown()),
});

const boundedStringSchema = z.string().min(1).max(2048);

const fileSchema = z.object({
  path: boundedStringSchema,
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  size: z.int().nonnegative(),
  executable: z.boolean(),
});

const itemSchema = z
  .object({
    kind: z.enum(IMPORT_ITEM_KINDS),
    directory: z.string().max(4096),
    definitionFile: boundedStringSchema,
    files: z.array(fileSchema),
    error: z.string().optional(),
  })
  .refine(
    ({ definitionFile, files, error }) => error !== undefined || files[0]?.path === definitionFile,
    '"definitionFile" is not the path of the first item of "files"',
  );

const sourceSchema = z.object({
  id: boundedStringSchema,
  name: z.string().max(255),
  commit: z.string().max(64).optional(),
  items: z.array(itemSchema),
  /** Part of the source is unreadable, so a sync removes none of its nodes. */
  isListingIncomplete: z.boolean().optional(),
  /** For a sync: Markdown and YAML files that define no node. Each could be an invalid skill. */
  unassignedFiles: z.array(z.string()).optional(),
  /** The state files of the exports in this source. */
  stateFiles: z.array(z.object({ path: boundedStringSchema, text: z.string() })).optional(),
});

const importOptionsSchema = z.object({
  to: z.string().optional(),
  workspace: z.string().optional(),
  global: z.boolean().optional(),
  /** The paths of the agents that are granted the imported skills. */
  grant: z.array(z.string()).max(100).optional(),
  dryRun: z.boolean().optional(),
  strict: z.boolean().optional(),
  force: z.boolean().optional(),
  /**
   * The name of a sync. The first source takes precedence for a skill name, and nodes that no
   * source defines any longer are removed.
   */
  sync: boundedStringSchema.optional(),
  /** `sources` is incomplete, so the nodes of unlisted sources are retained. */
  partial: z.boolean().optional(),
});

const importRequestSchema = z.object({
  protocolVersion: z.literal(IMPORT_PROTOCOL_VERSION),
  sources: z.array(sourceSchema).max(1000),
  options: importOptionsSchema,
});

/** Locates a file in an `ImportRequest` as `[sourceIndex, itemIndex, fileIndex]`. */
const fileIndexSchema = z.tuple([z.int(), z.int(), z.int()]);

export const importUploadSchema = importRequestSchema.extend({
  sentFiles: z.array(fileIndexSchema).default([]),
});

export type HashedItem = z.infer<typeof itemSchema>;
export type ImportRequestSource = z.infer<typeof sourceSchema>;
export type ImportOptions = z.infer<typeof importOptionsSchema>;
export type ImportRequest = z.infer<typeof importRequestSchema>;
export type FileIndex = z.infer<typeof fileIndexSchema>;
export type ImportUpload = z.infer<typeof importUploadSchema>;

export interface ImportPlan {
  requestedFiles: FileIndex[];
}

export interface ImportReport {
  /** False if the whole import was rejected, found nothing, or left a conflict. */
  ok: boolean;
  created: number;
  updated: number;
  unchanged: number;
  removed: number;
  skipped: number;
  diagnostics: Diagnostic[];
  /** The applied changes, or in a dry run the planned ones. */
  changes: { action: 'created' | 'updated' | 'removed'; path: string }[];
  /** The paths that an agent must reference to be granted all imported skills. */
  grantable: string[];
  /** The agents that were granted the imported skills. */
  granted: string[];
  package?: { name: string; version: string };
}

// `GET /export` responds with JSON lines. Each `file` line is followed by the file's bytes.

export const exportLineSchema = z.discriminatedUnion('kind', [
  fileSchema.extend({ kind: z.literal('file') }),
  /** A node that is omitted, because the caller cannot read all of its fields. */
  z.object({ kind: z.literal('withheld'), path: z.string() }),
  z.object({ kind: z.literal('end'), nodes: z.int() }),
]);

export type ExportLine = z.infer<typeof exportLineSchema>;

export function encodeJsonLine(value: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(value)}\n`);
}
