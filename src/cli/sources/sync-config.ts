import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { z } from 'zod';
import { ApplicationError } from '../../common/errors.ts';
import { formatDiagnostic } from '../../formats/diagnostic.ts';
import { parseYamlFile } from '../../formats/node-file.ts';
import { coerceList, type Json } from '../../formats/properties.ts';

/** Accepts a list of `item`, or a single value as a list of one. */
function createListSchema<Item extends z.ZodType>(item: Item): z.ZodType<z.infer<Item>[]> {
  return z.preprocess((value: Json | undefined) => coerceList(value), z.array(item)).default([]);
}

const nonEmptyStringSchema = z.string().min(1);
const gitRepositorySchema = z.preprocess(
  (value) => (typeof value === 'string' ? { url: value } : value),
  z.strictObject({ url: nonEmptyStringSchema, ref: nonEmptyStringSchema.optional() }),
);

const syncConfigSchema = z.strictObject({
  /** Identifies the sync across checkouts. Defaults to the file's path. */
  name: z
    .string()
    .regex(/^\w[\w.-]{0,63}$/, 'use letters, digits, ".", "_" and "-"')
    .optional(),
  paths: createListSchema(nonEmptyStringSchema),
  dirs: createListSchema(nonEmptyStringSchema),
  git: createListSchema(gitRepositorySchema),
  plugins: createListSchema(nonEmptyStringSchema),
  auto_discover: z.boolean().default(false),
  to: nonEmptyStringSchema.optional(),
  grant: createListSchema(nonEmptyStringSchema),
});

export type SyncConfig = z.infer<typeof syncConfigSchema> & {
  /** The real path of the file. Relative paths are resolved against its directory. */
  file: string;
};

/** Reads a `skillgraph.yaml`. Rejects unknown keys: ignoring a misspelt key would prune skills. */
export function readSyncConfig(file: string): SyncConfig {
  if (!existsSync(file)) {
    const hint = 'create it with a line such as "dirs: [./skills]", or pass --config';
    throw new ApplicationError('NOT_FOUND', `${file} does not exist; ${hint}`);
  }
  const { map, diagnostics, getKeyLine } = parseYamlFile(readFileSync(file), file, 'verbatim');
  if (!map) throw new ApplicationError('BAD_INPUT', diagnostics.map(formatDiagnostic).join('\n'));
  const { data, error } = syncConfigSchema.safeParse(map);
  if (error) {
    const hint = `the keys are ${Object.keys(syncConfigSchema.shape).join(', ')}`;
    const messages = error.issues.map((issue) => {
      const key = String(issue.path[0] ?? (issue.code === 'unrecognized_keys' && issue.keys[0]));
      return `${file}:${getKeyLine(key)}: ${issue.path.join('.') || key}: ${issue.message}; ${hint}`;
    });
    throw new ApplicationError('BAD_INPUT', messages.join('\n'));
  }
  const { paths, dirs, git, plugins, auto_discover } = data;
  if (!auto_discover && [paths, dirs, git, plugins].every((list) => list.length === 0)) {
    const hint = 'add paths, dirs, git, plugins or "auto_discover: true"';
    throw new ApplicationError('BAD_INPUT', `${file} lists no source; ${hint}`);
  }
  return { ...data, file: realpathSync(file) };
}
