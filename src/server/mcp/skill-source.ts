import type { Resource } from '@modelcontextprotocol/server';
import {
  DIRECTORY_MIME_TYPE,
  type Skill,
  type SkillSource,
} from '@modelcontextprotocol/server/ext/skills';
import { memoizeByObject } from '../../common/memoize-by-object.ts';
import {
  findSkillDirectory,
  getSkillsByName,
  loadSkillDirectories,
  loadSkillFileBytes,
  type SkillDirectory,
} from '../../delivery/skill-directory.ts';
import { SKILL_FILE_NAME, truncateUtf16Text } from '../../delivery/skill-file.ts';
import { MAX_DESCRIPTION_LENGTH } from '../../formats/lint-skill.ts';
import { decodeTextContent } from '../../library/files.ts';
import { getDescription } from '../../model/node.ts';
import { type McpRequestContext, paginateByName, wrapMcpHandler } from './request-context.ts';
import { formatSkillUri, getMediaType, parseSkillUri } from './skill-uri.ts';

/** Serves the caller's grant to the Skills extension. A skill outside it is reported as unknown. */
export function createMcpSkillSource({
  skillLoader,
  caller,
  grant,
}: McpRequestContext): SkillSource {
  const skills = getSkillsByName(grant);
  const resolveUri = async (uri: string) => {
    const location = parseSkillUri(uri);
    const directory = location && (await findSkillDirectory(caller, grant, location.name));
    return location && directory && { directory, path: location.path };
  };

  return {
    list: wrapMcpHandler(async ({ cursor }) => {
      const { items, ...pageInfo } = paginateByName([...skills.values()], cursor);
      return {
        skills: (await loadSkillDirectories(caller, items)).map(getSkillEntry),
        ...pageInfo,
      };
    }),
    get: wrapMcpHandler(async (uri) => {
      const target = await resolveUri(uri);
      return target?.path === SKILL_FILE_NAME ? getSkillEntry(target.directory) : undefined;
    }),
    read: wrapMcpHandler(async (uri) => {
      const { directory, path } = (await resolveUri(uri)) ?? {};
      const file = directory?.files.find((candidate) => candidate.path === path);
      if (!directory || !file) return undefined;
      const [bytes] = await loadSkillFileBytes(caller, [{ directory, file }]);
      if (!bytes) return undefined;
      const grantedSkill = skills.get(directory.name);
      if (grantedSkill && path === SKILL_FILE_NAME)
        await skillLoader.recordLoad(caller, grantedSkill);
      const mimeType = getMediaType(file.path);
      const text = decodeTextContent(bytes);
      return text === null ? { bytes, mimeType } : { text, mimeType };
    }),
    readDirectory: wrapMcpHandler(async (uri) => {
      const target = await resolveUri(uri);
      const resources = target ? listDirectoryResources(target.directory, target.path) : [];
      return resources.length > 0 ? { resources } : undefined;
    }),
    listResources: async () =>
      [...skills.values()].map(({ name, skill }) => ({
        uri: formatSkillUri(name, SKILL_FILE_NAME),
        name,
        description: truncateUtf16Text(getDescription(skill), MAX_DESCRIPTION_LENGTH),
        mimeType: getMediaType(SKILL_FILE_NAME),
      })),
  };
}

const getSkillEntry = memoizeByObject(
  ({ name, frontmatter, files }: SkillDirectory): Skill => ({
    uri: formatSkillUri(name, SKILL_FILE_NAME),
    frontmatter,
    resources: files.map(({ path, sha256, size }) => ({
      uri: formatSkillUri(name, path),
      digest: `sha256:${sha256}`,
      size,
    })),
  }),
);

function listDirectoryResources(
  { name: skillName, files }: SkillDirectory,
  directory: string,
): Resource[] {
  const prefix = directory === '' ? '' : `${directory}/`;
  const children = new Map<string, Resource>();
  for (const { path, size } of files.filter((file) => file.path.startsWith(prefix))) {
    const [name = '', ...nestedSegments] = path.slice(prefix.length).split('/');
    const metadata =
      nestedSegments.length > 0
        ? { mimeType: DIRECTORY_MIME_TYPE }
        : { mimeType: getMediaType(name), size };
    children.set(name, { uri: formatSkillUri(skillName, prefix + name), name, ...metadata });
  }
  return [...children.values()];
}
