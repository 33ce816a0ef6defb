import { join } from 'node:path';
import { CronPattern } from 'croner';
import envPaths from 'env-paths';
import { z } from 'zod';
import { ApplicationError } from '../common/errors.ts';
import { DEFAULT_TENANT } from '../common/tenant-name.ts';
import { DAY_MS, parseDuration } from '../common/time.ts';

export type Environment = Record<string, string | undefined>;

export const DEFAULT_EMBEDDING_MODEL = 'Xenova/all-MiniLM-L6-v2';
const DEFAULT_PROMOTION_SCHEDULE = '0 3 * * *';
/** Far above real use, and below the rate that one server can sustain. */
const DEFAULT_RATE_LIMIT_PER_SECOND = 5_000;
const MIN_RETENTION_MS = 60_000;
const MAX_RETENTION_MS = 100 * 365.25 * DAY_MS;

/** An ONNX model, identified by its name on the hub or by its directory. */
export interface LocalEmbeddingSettings {
  kind: 'local';
  model: string;
  hubUrl: string;
  cacheDirectory: string;
}

/** An OpenAI-compatible API; `url` is the part before `/embeddings`. */
export interface EndpointEmbeddingSettings {
  kind: 'endpoint';
  model: string;
  url: string;
  apiKey: string | undefined;
}

export type EmbeddingSettings =
  LocalEmbeddingSettings | EndpointEmbeddingSettings | { kind: 'off' };

/** An OpenAI-compatible API; `url` is the part before `/chat/completions`. */
export interface ChatEndpoint {
  url: string;
  model: string;
  apiKey: string | undefined;
  timeoutMs: number;
}

export interface OidcSettings {
  issuer: string;
  audience: string;
  jwksUrl: string | undefined;
  userClaim: string;
  groupsClaim: string;
  tenantClaim: string | undefined;
  /** The tenant of every JWT when `tenantClaim` is undefined. */
  tenant: string;
}

export interface ServerConfig {
  logLevel: string;
  adminToken: string | undefined;
  /** Undefined when the server runs a managed Neo4j. */
  externalDatabase:
    | { uri: string; username: string; password: string; database?: string }
    | undefined;
  /** For each credential; 0 disables the limit. */
  rateLimitPerSecond: number;
  metricsToken: string | undefined;
  /** Host names, besides localhost, whose pages may call MCP. */
  mcpOrigins: string[];
  runRetentionMs: number;
  /** A cron pattern in UTC; undefined disables scheduled promotion. */
  promotionSchedule: string | undefined;
  embedding: EmbeddingSettings;
  oidc: OidcSettings | undefined;
}

/** Signing keys that are fetched without TLS could be replaced in transit. */
export const secureUrlSchema = z
  .url({ protocol: /^https?$/, error: 'give a URL', abort: true })
  .refine(
    (url) => /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?\/)/.test(new URL(url).href),
    'use https (http is for localhost only)',
  );

const serverSchema = z.object({
  SKILLGRAPH_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['fatal', 'error', 'warn', 'info', 'debug', 'trace', 'silent']))
    .default('info'),
  SKILLGRAPH_ADMIN_TOKEN: z.string().optional(),
  SKILLGRAPH_METRICS_TOKEN: z.string().optional(),
  SKILLGRAPH_MCP_ORIGINS: z.string().default(''),
  SKILLGRAPH_RATE_LIMIT: z
    .string()
    .transform(Number)
    .refine((limit) => limit >= 0, 'give a number of requests a second, or 0 for no limit')
    .default(DEFAULT_RATE_LIMIT_PER_SECOND),
  SKILLGRAPH_RUN_RETENTION: z
    .string()
    .transform((text) => Math.round(parseDuration(text.trim()) ?? 0))
    .refine(
      (retentionMs) => retentionMs >= MIN_RETENTION_MS && retentionMs <= MAX_RETENTION_MS,
      'give 1m to 100y with a unit (m, h, d, w or y), such as 90d',
    )
    .default(90 * DAY_MS),
  SKILLGRAPH_PROMOTION_SCHEDULE: z
    .string()
    .refine(
      (schedule) => schedule === 'off' || isCronPattern(schedule),
      `give a cron pattern in UTC, such as "${DEFAULT_PROMOTION_SCHEDULE}", or "off"`,
    )
    .default(DEFAULT_PROMOTION_SCHEDULE),
  NEO4J_URI: z.string().optional(),
  NEO4J_USERNAME: z.string().default('neo4j'),
  NEO4J_PASSWORD: z.string().default(''),
  NEO4J_DATABASE: z.string().optional(),
});

const oidcSchema = z.object({
  SKILLGRAPH_OIDC_ISSUER: secureUrlSchema,
  SKILLGRAPH_OIDC_AUDIENCE: z.string('set it to the audience that the issuer gives this server'),
  SKILLGRAPH_OIDC_JWKS_URL: secureUrlSchema.optional(),
  SKILLGRAPH_OIDC_USER_CLAIM: z.string().default('sub'),
  SKILLGRAPH_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  SKILLGRAPH_OIDC_TENANT_CLAIM: z.string().optional(),
  SKILLGRAPH_OIDC_TENANT: z.string().default(DEFAULT_TENANT),
});

const embeddingEndpointSchema = z.object({
  SKILLGRAPH_EMBEDDING_URL: buildApiUrlSchema('/embeddings', 'SKILLGRAPH_EMBEDDING_KEY'),
  SKILLGRAPH_EMBEDDING_MODEL: z.string(
    'SKILLGRAPH_EMBEDDING_URL is set without a model; name a model of that endpoint',
  ),
  SKILLGRAPH_EMBEDDING_KEY: z.string().optional(),
});

const chatEndpointSchema = z.object({
  SKILLGRAPH_LLM_URL: buildApiUrlSchema('/chat/completions', 'SKILLGRAPH_LLM_KEY'),
  SKILLGRAPH_LLM_MODEL: z.string(),
  SKILLGRAPH_LLM_KEY: z.string().trim().optional(),
  SKILLGRAPH_LLM_TIMEOUT: z
    .string()
    .transform(Number)
    .refine((seconds) => seconds > 0 && seconds <= 86_400, 'give up to 86400 seconds, such as 600')
    .default(600),
});

/** Parses every setting of the server. Throws BAD_INPUT, naming each invalid variable. */
export function parseServerConfig(environment: Environment = process.env): ServerConfig {
  const variables = parseVariables(serverSchema, environment);
  const { NEO4J_URI: uri, SKILLGRAPH_PROMOTION_SCHEDULE: schedule } = variables;
  const databaseLogin = {
    username: variables.NEO4J_USERNAME,
    password: variables.NEO4J_PASSWORD,
    database: variables.NEO4J_DATABASE,
  };
  return {
    logLevel: variables.SKILLGRAPH_LOG_LEVEL,
    adminToken: variables.SKILLGRAPH_ADMIN_TOKEN,
    externalDatabase: uri === undefined ? undefined : { uri, ...databaseLogin },
    rateLimitPerSecond: variables.SKILLGRAPH_RATE_LIMIT,
    metricsToken: variables.SKILLGRAPH_METRICS_TOKEN,
    mcpOrigins: variables.SKILLGRAPH_MCP_ORIGINS.match(/[^\s,]+/g) ?? [],
    runRetentionMs: variables.SKILLGRAPH_RUN_RETENTION,
    promotionSchedule: schedule === 'off' ? undefined : schedule,
    embedding: parseEmbeddingSettings(environment),
    oidc: parseOidcSettings(environment),
  };
}

/** Returns undefined if no SKILLGRAPH_OIDC_* variable is set. */
export function parseOidcSettings(environment: Environment): OidcSettings | undefined {
  if (!Object.keys(oidcSchema.shape).some((name) => environment[name])) return undefined;
  const variables = parseVariables(oidcSchema, environment);
  return {
    issuer: variables.SKILLGRAPH_OIDC_ISSUER,
    audience: variables.SKILLGRAPH_OIDC_AUDIENCE,
    jwksUrl: variables.SKILLGRAPH_OIDC_JWKS_URL,
    userClaim: variables.SKILLGRAPH_OIDC_USER_CLAIM,
    groupsClaim: variables.SKILLGRAPH_OIDC_GROUPS_CLAIM,
    tenantClaim: variables.SKILLGRAPH_OIDC_TENANT_CLAIM,
    tenant: variables.SKILLGRAPH_OIDC_TENANT,
  };
}

export function parseEmbeddingSettings(environment: Environment): EmbeddingSettings {
  if (environment.SKILLGRAPH_EMBEDDING_MODEL === 'off') return { kind: 'off' };
  if (!environment.SKILLGRAPH_EMBEDDING_URL) {
    return {
      kind: 'local',
      model: environment.SKILLGRAPH_EMBEDDING_MODEL || DEFAULT_EMBEDDING_MODEL,
      hubUrl: (environment.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, ''),
      cacheDirectory: join(envPaths('skillgraph').cache, 'models'),
    };
  }
  const variables = parseVariables(embeddingEndpointSchema, environment);
  return {
    kind: 'endpoint',
    model: variables.SKILLGRAPH_EMBEDDING_MODEL,
    url: variables.SKILLGRAPH_EMBEDDING_URL,
    apiKey: variables.SKILLGRAPH_EMBEDDING_KEY,
  };
}

/** Parses the settings of the model with which `skillgraph learn` drafts a skill. */
export function parseChatEndpoint(environment: Environment = process.env): ChatEndpoint {
  if (!environment.SKILLGRAPH_LLM_URL || !environment.SKILLGRAPH_LLM_MODEL) {
    throw new ApplicationError(
      'BAD_INPUT',
      'no model is set to draft the skill; set SKILLGRAPH_LLM_URL to an OpenAI-compatible API (such as http://localhost:11434/v1), SKILLGRAPH_LLM_MODEL, and SKILLGRAPH_LLM_KEY if it needs one, or let an agent that is connected over MCP write the draft with skill_manage',
    );
  }
  const variables = parseVariables(chatEndpointSchema, environment);
  return {
    url: variables.SKILLGRAPH_LLM_URL,
    model: variables.SKILLGRAPH_LLM_MODEL,
    apiKey: variables.SKILLGRAPH_LLM_KEY,
    timeoutMs: Math.ceil(variables.SKILLGRAPH_LLM_TIMEOUT * 1_000),
  };
}

/** The command with which a reviewer edits a proposal. */
export function getEditorCommand(environment: Environment = process.env): string {
  return environment.VISUAL || environment.EDITOR || 'vi';
}

/** Parses `environment` with `schema`. A blank variable counts as unset. */
function parseVariables<Schema extends z.ZodObject>(
  schema: Schema,
  environment: Environment,
): z.infer<Schema> {
  const setVariables = Object.entries(environment).filter(([, value]) => value?.trim());
  const { data, error } = schema.safeParse(Object.fromEntries(setVariables));
  if (!error) return data;
  const messages = error.issues.map(({ path, message }) => {
    const name = String(path[0]);
    const value = environment[name];
    // A URL can contain a password, which must not reach a log.
    const quotedValue = value?.includes('@') ? 'invalid' : JSON.stringify(value);
    return `${name} is ${value?.trim() ? quotedValue : 'not set'}: ${message}`;
  });
  throw new ApplicationError('BAD_INPUT', messages.join('; '));
}

/** A schema for the base URL of an OpenAI-compatible API, which may end in `endpointPath`. */
function buildApiUrlSchema(endpointPath: string, keyVariable: string): z.ZodType<string, string> {
  return z
    .string()
    .refine(
      (url) => /^https?:\/\/[^@/]+(\/|$)/.test(url) && URL.canParse(url),
      `it is not an http(s) address without a password; use one like https://api.openai.com/v1, with the key in ${keyVariable}`,
    )
    .transform((url) => url.replace(new RegExp(`(${endpointPath})?/?$`), ''));
}

function isCronPattern(schedule: string): boolean {
  try {
    return Boolean(new CronPattern(schedule, 'UTC'));
  } catch {
    return false;
  }
}
