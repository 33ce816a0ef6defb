import type { SkillFrontmatter } from '@modelcontextprotocol/server/ext/skills';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import { getEnforcedProperties, isFieldVisible, type VisibleNode } from '../access/visible-node.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { memoizeByObject } from '../common/memoize-by-object.ts';
import { buildCollisionKey, RelativePathSet } from '../common/path-validation.ts';
import { CODEX_METADATA_PATH, renderManualOnlyMetadata } from '../formats/codex-metadata.ts';
import { isModelInvocationDisabled } from '../formats/flags.ts';
import { OMITTED_FILES_PATH, renderOmittedFiles } from '../formats/omitted-files.ts';
import type { Grant } from '../grants/grant.ts';
import type { GrantedSkill } from '../grants/order-candidates.ts';
import { listBundledFiles } from '../library/files.ts';
import { type FileRef, getVersionId, type StoredVersion } from '../model/node.ts';
import { computeSha256 } from '../platform/hash.ts';
import { buildSkillFile, getInvocationFlags, SKILL_FILE_NAME } from './skill-file.ts';

const MAX_CACHED_BYTES = 96 * 2 ** 20;
const READ_BATCH_SIZE = 200;

/** A granted skill as a conformant Agent Skills directory, which MCP, feeds and `pull` serve. */
export interface SkillDirectory {
  name: string;
  version: number;
  frontmatter: SkillFrontmatter;
  /** `SKILL.md` comes first. */
  files: [FileRef, ...FileRef[]];
  /** The bytes of the files that are generated instead of read from a blob, by path. */
  renderings: Map<string, Buffer>;
}

const SKILL_DIRECTORY_CACHE = new LRUCache<string, SkillDirectory>({
  maxSize: MAX_CACHED_BYTES,
  sizeCalculation: ({ frontmatter, files, renderings }) =>
    [...renderings.values()].reduce(
      (sum, bytes) => sum + bytes.length,
      1_000 + JSON.stringify(frontmatter).length * 2 + files.length * 500,
    ),
});

const indexSkillsByName = memoizeByObject(({ skills }: Grant) => {
  const sortedSkills = skills.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return new Map(sortedSkills.map((granted) => [granted.name, granted]));
});

/** Returns all skills of `grant`, sorted by name, including those that only a user may invoke. */
export function getSkillsByName(grant: Grant | null): ReadonlyMap<string, GrantedSkill> {
  return grant ? indexSkillsByName(grant) : new Map();
}

/** Returns the directory of the skill `name`, or undefined if it is not in `grant`. */
export async function findSkillDirectory(
  caller: Caller,
  grant: Grant | null,
  name: string,
): Promise<SkillDirectory | undefined> {
  const granted = getSkillsByName(grant).get(name);
  return granted ? (await loadSkillDirectories(caller, [granted]))[0] : undefined;
}

/** Returns the directories of `skills` in the same order. They must be from the caller's grant. */
export async function loadSkillDirectories(
  caller: Caller,
  skills: readonly GrantedSkill[],
): Promise<SkillDirectory[]> {
  const directories = new Map(
    skills.map((granted) => [
      granted,
      SKILL_DIRECTORY_CACHE.get(buildDirectoryCacheKey(caller, granted)),
    ]),
  );
  const uncachedSkills = skills.filter((granted) => !directories.get(granted));
  for (const batch of splitIntoChunks(uncachedSkills, READ_BATCH_SIZE)) {
    const versions = await caller.loadVersions(batch.map(({ skill }) => skill));
    const sourceFiles = versions
      .flatMap((version) =>
        version ? [findMarkdownDefinitionFile(version), findCodexMetadata(version)] : [],
      )
      .filter((file) => file !== undefined);
    const blobs = await caller.loadBlobs(sourceFiles);
    const storedBytes = new Map(sourceFiles.map((file, index) => [file, blobs[index]]));
    for (const [index, granted] of batch.entries()) {
      const version = versions[index];
      if (!version) continue;
      const directory = await buildSkillDirectory(granted, version, storedBytes);
      directories.set(granted, directory);
      SKILL_DIRECTORY_CACHE.set(buildDirectoryCacheKey(caller, granted), directory);
    }
  }
  return [...directories.values()].filter((directory) => directory !== undefined);
}

/**
 * Returns the bytes of each requested file. Its directory must be one that `loadSkillDirectories`
 * returned for `caller`, since no further access check is made.
 */
export async function loadSkillFileBytes(
  caller: Caller,
  requests: { directory: SkillDirectory; file: FileRef }[],
): Promise<Buffer[]> {
  const renderings = requests.map((request) => request.directory.renderings.get(request.file.path));
  const storedFiles = requests.filter((_, index) => !renderings[index]).map(({ file }) => file);
  const blobs = (await caller.loadBlobs(storedFiles)).values();
  return requests.map(({ file }, index) => {
    const bytes = renderings[index] ?? blobs.next().value;
    if (!bytes) throw new Error(`the blob ${file.sha256} is missing`);
    return bytes;
  });
}

async function buildSkillDirectory(
  { name, skill }: GrantedSkill,
  version: StoredVersion,
  storedBytes: Map<FileRef, Buffer | undefined>,
): Promise<SkillDirectory> {
  const definitionFile = findMarkdownDefinitionFile(version);
  const bytes = definitionFile && storedBytes.get(definitionFile);
  // The host enforces the invocation flags, so they are included even if a field mask hides them.
  const properties = { ...version.properties, ...getInvocationFlags(getEnforcedProperties(skill)) };
  const { frontmatter, rendering } = await buildSkillFile({
    name,
    properties,
    body: version.body,
    bytes,
  });
  const renderings = new Map(rendering ? [[SKILL_FILE_NAME, rendering]] : []);
  const files: SkillDirectory['files'] = [
    buildFileRef(SKILL_FILE_NAME, rendering ?? bytes ?? Buffer.alloc(0)),
  ];
  const addGeneratedFile = (path: string, content: Uint8Array | string): void => {
    const generatedBytes = Buffer.from(content);
    renderings.set(path, generatedBytes);
    files.push(buildFileRef(path, generatedBytes));
  };

  // Codex ignores disable-model-invocation, and reads the equivalent flag from its own file.
  const isManualOnly = isModelInvocationDisabled(properties);
  const codexFile = isManualOnly ? findCodexMetadata(version) : undefined;
  if (isManualOnly) {
    const codexBytes = codexFile && storedBytes.get(codexFile);
    addGeneratedFile(CODEX_METADATA_PATH, renderManualOnlyMetadata(codexBytes) ?? codexBytes ?? '');
  }

  // Release 0.1.0 stored paths that import now rejects. They must not fail a listing, feed or pull.
  const pathSet = new RelativePathSet();
  for (const { path } of files) pathSet.tryAdd(path);
  const errorsByPath = new Map<string, string>();
  for (const file of listBundledFiles(version).sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (file === codexFile) continue;
    const pathError = pathSet.tryAdd(file.path);
    if (pathError) errorsByPath.set(file.path, pathError);
    else files.push(file);
  }
  if (errorsByPath.size > 0) {
    let listPath = OMITTED_FILES_PATH;
    for (let count = 2; pathSet.tryAdd(listPath); count++) {
      listPath = `${count}-${OMITTED_FILES_PATH}`;
    }
    addGeneratedFile(listPath, renderOmittedFiles(errorsByPath));
  }
  return { name, version: version.number, frontmatter, files, renderings };
}

function buildFileRef(path: string, bytes: Buffer): FileRef {
  return { path, sha256: computeSha256(bytes), size: bytes.length, executable: false };
}

function findCodexMetadata({ files }: StoredVersion): FileRef | undefined {
  return (
    files.find(({ path }) => path === CODEX_METADATA_PATH) ??
    files.find(({ path }) => buildCollisionKey(path) === CODEX_METADATA_PATH)
  );
}

function findMarkdownDefinitionFile({ files, entry }: StoredVersion): FileRef | undefined {
  return /\.md$/i.test(entry) ? files.find(({ path }) => path === entry) : undefined;
}

/** A version is immutable, so two directories of one version differ only by the field mask. */
function buildDirectoryCacheKey(caller: Caller, { name, skill }: GrantedSkill): string {
  const variant = skill.mask ? serializeFieldMask(skill) : skill.digest;
  return `${caller.tenant}|${getVersionId(skill)}|${name}|${variant}`;
}

function serializeFieldMask(skill: VisibleNode): string {
  const fields = ['body', 'files'].map((field) => isFieldVisible(skill, field));
  return JSON.stringify([
    Object.keys(skill.properties),
    fields,
    getInvocationFlags(getEnforcedProperties(skill)),
  ]);
}
