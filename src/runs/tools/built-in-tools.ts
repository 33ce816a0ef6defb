import { z } from 'zod';
import type { Caller } from '../../access/caller.ts';
import {
  getMaxBodyLength,
  type LoadFailure,
  truncateBody,
} from '../../delivery/load-granted-skill.ts';
import type { SkillLoader } from '../../delivery/skill-loader.ts';
import type { Json } from '../../formats/properties.ts';
import type { Grant } from '../../grants/grant.ts';
import type { RunGrantResolver } from '../../grants/run-grant-resolver.ts';
import { LOAD_SKILL_TOOL } from '../../grants/tool-definition.ts';
import { decodeTextContent } from '../../library/files.ts';
import { getDescription } from '../../model/node.ts';
import type { AttachedDirectory } from '../../model/run-upload.ts';
import type { SearchService } from '../../search/search-service.ts';
import { getLoadableNodes } from '../turn-index.ts';
import type { DocumentBucket } from './buckets.ts';
import { ACTIVATE_SKILL, LIST_SKILLS, READ_SKILL_FILE, SEARCH_SKILLS } from './tool-definitions.ts';

const MAX_SKILL_HITS = 10;
const MAX_PASSAGE_HITS = 5;
const MAX_BINARY_BYTES = 64 * 1024;

const OFFSET_SCHEMA = z
  .int()
  .min(0)
  .nullish()
  .transform((value) => value ?? 0);
const SKILL_ARGUMENTS_SCHEMA = z.object({ name: z.string(), offset: OFFSET_SCHEMA });
const FILE_ARGUMENTS_SCHEMA = SKILL_ARGUMENTS_SCHEMA.extend({ path: z.string() });
const QUERY_ARGUMENTS_SCHEMA = z.object({ query: z.string() });

interface ToolCallContext {
  caller: Caller;
  grant: Grant;
  args: unknown;
}

export type ToolHandler = (call: ToolCallContext) => Promise<Json>;

/** Executes the read-only tools. A handler throws a `ZodError` for invalid arguments. */
export class BuiltInTools {
  readonly #skillLoader: SkillLoader;
  readonly #grants: RunGrantResolver;
  readonly #search: SearchService;
  readonly handlersByName = new Map<string, ToolHandler>([
    [LOAD_SKILL_TOOL.name, (call) => this.#loadSkill(call)],
    [READ_SKILL_FILE.name, (call) => this.#readSkillFile(call)],
    [SEARCH_SKILLS.name, (call) => this.#searchSkills(call)],
    [LIST_SKILLS.name, (call) => this.#listSkills(call)],
    [ACTIVATE_SKILL.name, (call) => this.#activateSkill(call)],
  ]);

  constructor(skillLoader: SkillLoader, grants: RunGrantResolver, search: SearchService) {
    this.#skillLoader = skillLoader;
    this.#grants = grants;
    this.#search = search;
  }

  async searchBucket(
    { caller, args }: ToolCallContext,
    { documents }: DocumentBucket,
  ): Promise<Json> {
    const { query } = QUERY_ARGUMENTS_SCHEMA.parse(args);
    const hits = await this.#search.searchPassages(
      caller.withoutGrantScope(),
      documents,
      query,
      MAX_PASSAGE_HITS,
    );
    return hits.map(({ text, score, document }) => ({ text, score, path: document.path }));
  }

  async #loadSkill({ caller, args }: ToolCallContext): Promise<Json> {
    const { name, offset } = SKILL_ARGUMENTS_SCHEMA.parse(args);
    const result = await this.#skillLoader.loadSkill(caller, name, offset, true);
    if (!result.success) return formatLoadFailure(result);
    return { ...result, files: result.files.map(({ path, size }) => ({ path, size })) };
  }

  async #readSkillFile({ caller, grant, args }: ToolCallContext): Promise<Json> {
    const { name, path, offset } = FILE_ARGUMENTS_SCHEMA.parse(args);
    const result = await this.#skillLoader.readSkillFile(caller, name, path);
    if (!result.success) return formatLoadFailure(result);
    const { bytes, size } = result.file;
    const file = { name: result.name, path: result.file.path, size };
    const text = decodeTextContent(bytes);
    if (text !== null) {
      return { success: true, ...file, text: truncateBody(text, getMaxBodyLength(grant), offset) };
    }
    if (size <= MAX_BINARY_BYTES) {
      return { success: true, ...file, base64: bytes.toString('base64') };
    }
    const message = `the file is binary and over the limit of ${MAX_BINARY_BYTES} bytes; the host can fetch it with readSkillFile`;
    return { success: false, reason: 'too_large', ...file, message };
  }

  async #searchSkills({ caller, grant, args }: ToolCallContext): Promise<Json> {
    const { query } = QUERY_ARGUMENTS_SCHEMA.parse(args);
    const skills = getLoadableNodes(grant);
    const hits = await this.#search.searchSkills(caller, {
      query,
      first: MAX_SKILL_HITS,
      within: skills,
    });
    return hits.map(({ skill, score }) => ({
      name: skill.name,
      description: getDescription(skill),
      score,
    }));
  }

  async #listSkills({ caller, grant }: ToolCallContext): Promise<Json> {
    const invalidSkills = (await this.#loadAttachedDirectories(caller)).flatMap(
      ({ folder: name, error }) => (error === undefined ? [] : { name, error }),
    );
    const skills = getLoadableNodes(grant).map((skill) => ({
      name: skill.name,
      description: getDescription(skill),
    }));
    return [...skills, ...invalidSkills];
  }

  async #activateSkill({ caller, grant, args }: ToolCallContext): Promise<Json> {
    const { name: rawName, offset } = SKILL_ARGUMENTS_SCHEMA.parse(args);
    const requestedName = rawName.trim();
    const attachedDirectory = grant.loadableSkills.has(requestedName)
      ? undefined
      : (await this.#loadAttachedDirectories(caller)).find(
          ({ folder }) => folder === requestedName,
        );
    const isPath = /[/\\]|\.\./.test(requestedName);
    const result = await this.#skillLoader.loadSkill(
      caller,
      (!isPath && attachedDirectory?.node?.name) || requestedName,
      offset,
      true,
    );
    if (result.success) {
      const files = result.files.map(({ path }) => path);
      return { success: true, name: result.name, instructions: result.body, files };
    }
    const message = isPath
      ? 'name must not contain a path separator or ".."; pass a name from list_skills'
      : attachedDirectory?.error;
    return { ...formatLoadFailure(result), ...(message ? { message } : {}) };
  }

  #loadAttachedDirectories(caller: Caller): Promise<AttachedDirectory[]> {
    return this.#grants.loadAttachedDirectories(caller.activeRun?.uploadKeys ?? []);
  }
}

function formatLoadFailure({ reason, name, available }: LoadFailure): { [key: string]: Json } {
  return {
    success: false,
    reason,
    ...(name === undefined ? {} : { name }),
    ...(available ? { available } : {}),
  };
}
