import type { Caller } from '../access/caller.ts';
import { splitIntoChunks } from '../common/chunks.ts';
import { ApplicationError } from '../common/errors.ts';
import { buildPage, type Page } from '../common/page.ts';
import type { Grant } from '../grants/grant.ts';
import {
  getSkillsByName,
  loadSkillDirectories,
  loadSkillFileBytes,
  type SkillDirectory,
} from './skill-directory.ts';

/** Keeps a page within the cost limit of one request. */
const MAX_FILES_PER_PAGE = 20_000;
const MAX_DOWNLOAD_FILES = 500;
const MAX_DOWNLOAD_BYTES = 16 * 2 ** 20;

/**
 * Returns the directories of the skills whose names sort after `after`. A page has at most
 * `maxFiles` files, or else a single directory.
 */
export async function listSkillDirectories(
  caller: Caller,
  grant: Grant,
  after = '',
  maxFiles = MAX_FILES_PER_PAGE,
): Promise<Page<SkillDirectory>> {
  const remainingSkills = [...getSkillsByName(grant).values()].filter(({ name }) => name > after);
  const [firstChunk = []] = splitIntoChunks(
    remainingSkills,
    maxFiles,
    ({ skill }) => 1 + skill.fileCount,
  );
  const { nodes, pageInfo } = buildPage(remainingSkills, firstChunk.length, ({ name }) => name);
  return { nodes: await loadSkillDirectories(caller, nodes), pageInfo };
}

/**
 * Returns the bytes of each of `requests`, or null if the file is not in `grant`. The size limit
 * does not apply to a single file.
 */
export async function downloadSkillFiles(
  caller: Caller,
  grant: Grant | null,
  requests: readonly { skill: string; path: string }[],
): Promise<(Buffer | null)[]> {
  if (requests.length > MAX_DOWNLOAD_FILES) {
    throw createDownloadLimitError(`${requests.length} files`, `${MAX_DOWNLOAD_FILES} files`);
  }
  const names = [...new Set(requests.map(({ skill }) => skill))];
  const skills = names.flatMap((name) => getSkillsByName(grant).get(name) ?? []);
  const directories = await loadSkillDirectories(caller, skills);
  const directoriesByName = new Map(directories.map((directory) => [directory.name, directory]));
  const locations = requests.map(({ skill, path }) => {
    const directory = directoriesByName.get(skill);
    const file = directory?.files.find((fileRef) => fileRef.path === path);
    return directory && file && { directory, file };
  });
  const existingFiles = locations.filter((location) => location !== undefined);
  const totalBytes = existingFiles.reduce((sum, { file }) => sum + file.size, 0);
  if (existingFiles.length > 1 && totalBytes > MAX_DOWNLOAD_BYTES) {
    throw createDownloadLimitError(`${totalBytes} bytes`, '16 MiB');
  }
  const contents = (await loadSkillFileBytes(caller, existingFiles)).values();
  return locations.map((location) => (location && contents.next().value) ?? null);
}

function createDownloadLimitError(actual: string, limit: string): ApplicationError {
  const cause = `"files" selects ${actual}, and one request reads at most ${limit}`;
  return new ApplicationError('LIMIT_EXCEEDED', `${cause}; request fewer files`);
}
