import { z } from 'zod';

// A backup is in JSON Lines: a header, each tenant followed by its records and nodes, and an end
// marker.

export const BACKUP_FORMAT_VERSION = 1;

/** The labels of the records in a backup. The target of a relationship precedes its source. */
export const BACKUP_LABELS = [
  'Blob',
  'Version',
  'Archived',
  'Listing',
  'Run',
  'RunEntry',
  'RunUpload',
  'Usage',
  'DailyUsage',
  'Proposal',
  'Event',
  'Token',
  'Feed',
] as const;

/** Credentials are restored last, and never into a tenant with a different name. */
export const CREDENTIAL_LABELS: BackupLabel[] = ['Token', 'Feed'];

const labelSchema = z.enum(BACKUP_LABELS);
const propertyValuesSchema = z.record(z.string(), z.unknown());

const recordSchema = z.object({
  kind: z.literal('record'),
  label: labelSchema,
  values: propertyValuesSchema,
  /** The binary properties, in base64. */
  bytes: z.record(z.string(), z.string()),
  edges: z.array(z.object({ type: z.string(), key: z.string(), properties: propertyValuesSchema })),
});

export const backupHeaderSchema = z.object({
  kind: z.literal('skillgraph-backup'),
  format: z.int(),
  createdAt: z.string(),
  tenants: z.array(z.string()),
});

export const backupLineSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('tenant'), name: z.string(), values: propertyValuesSchema }),
  recordSchema,
  z.object({ kind: z.literal('node'), record: z.string() }),
  z.object({ kind: z.literal('end') }),
]);

export type BackupLabel = z.infer<typeof labelSchema>;
export type BackupHeader = z.infer<typeof backupHeaderSchema>;
export type BackupLine = z.infer<typeof backupLineSchema>;
export type BackupRecordLine = z.infer<typeof recordSchema>;

export interface RestoreReport {
  tenants: {
    name: string;
    nodes: number;
    versions: number;
    tokens: number;
    /** The number of tokens, feeds and run tokens that are suspended. */
    suspended: number;
  }[];
}
