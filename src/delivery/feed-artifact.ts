import { buffer } from 'node:stream/consumers';
import type { Caller } from '../access/caller.ts';
import { MAX_DESCRIPTION_LENGTH } from '../formats/lint-skill.ts';
import type { Grant } from '../grants/grant.ts';
import { computeSha256 } from '../platform/hash.ts';
import {
  findSkillDirectory,
  loadSkillDirectories,
  loadSkillFileBytes,
  type SkillDirectory,
} from './skill-directory.ts';
import { SKILL_FILE_NAME, truncateUtf16Text } from './skill-file.ts';

const DISCOVERY_SCHEMA_URL = 'https://schemas.agentskills.io/discovery/0.2.0/schema.json';

const MAX_INSTALLABLE_FILES = 1000;
const MAX_INSTALLABLE_BYTES = 50 * 2 ** 20;

const ZIP_DIGESTS = new WeakMap<SkillDirectory, string>();

/** One of the documents that a feed serves. */
export interface FeedArtifact {
  contentType: string;
  bytes: Buffer;
}

/** Returns the document at `path`, which is relative to a feed's `.well-known/agent-skills/`. */
export async function findFeedArtifact(
  caller: Caller,
  grant: Grant,
  path: string,
): Promise<FeedArtifact | undefined> {
  if (path === 'index.json') {
    const skills = [];
    for (const directory of await loadSkillDirectories(caller, grant.skills)) {
      if (isInstallable(directory)) skills.push(await buildFeedIndexEntry(caller, directory));
    }
    const bytes = Buffer.from(JSON.stringify({ $schema: DISCOVERY_SCHEMA_URL, skills }));
    return { contentType: 'application/json', bytes };
  }
  const directory = await findSkillDirectory(caller, grant, path.replace(/[./].*/, ''));
  if (!directory || !isInstallable(directory) || path !== getArtifactPath(directory))
    return undefined;
  if (isServedAsArchive(directory)) {
    return { contentType: 'application/zip', bytes: await buildZipArchive(caller, directory) };
  }
  const [bytes] = await loadSkillFileBytes(caller, [{ directory, file: directory.files[0] }]);
  return bytes && { contentType: 'text/markdown; charset=utf-8', bytes };
}

async function buildFeedIndexEntry(
  caller: Caller,
  directory: SkillDirectory,
): Promise<Record<string, string>> {
  const digest = isServedAsArchive(directory)
    ? await computeZipDigest(caller, directory)
    : directory.files[0].sha256;
  return {
    name: directory.name,
    type: isServedAsArchive(directory) ? 'archive' : 'skill-md',
    description: truncateUtf16Text(directory.frontmatter.description, MAX_DESCRIPTION_LENGTH),
    url: getArtifactPath(directory),
    digest: `sha256:${digest}`,
  };
}

/** Whether the `skills` command accepts the directory. It discards a larger one after download. */
function isInstallable({ files }: SkillDirectory): boolean {
  return (
    files.length <= MAX_INSTALLABLE_FILES &&
    files.reduce((sum, { size }) => sum + size, 0) <= MAX_INSTALLABLE_BYTES
  );
}

function isServedAsArchive({ files }: SkillDirectory): boolean {
  return files.length > 1;
}

function getArtifactPath(directory: SkillDirectory): string {
  return isServedAsArchive(directory)
    ? `${directory.name}.zip`
    : `${directory.name}/${SKILL_FILE_NAME}`;
}

async function computeZipDigest(caller: Caller, directory: SkillDirectory): Promise<string> {
  const digest =
    ZIP_DIGESTS.get(directory) ?? computeSha256(await buildZipArchive(caller, directory));
  ZIP_DIGESTS.set(directory, digest);
  return digest;
}

/**
 * Builds a reproducible archive, since one server may serve the digest and another the download. It
 * is uncompressed, because zlib output differs between builds, and its timestamps do not depend on
 * the time zone.
 */
async function buildZipArchive(caller: Caller, directory: SkillDirectory): Promise<Buffer> {
  const { ZipFile } = await import('yazl');
  const contents = await loadSkillFileBytes(
    caller,
    directory.files.map((file) => ({ directory, file })),
  );
  const zip = new ZipFile();
  for (const [index, { path, executable }] of directory.files.entries()) {
    zip.addBuffer(contents[index] ?? Buffer.alloc(0), path, {
      compress: false,
      mtime: new Date(2000, 0, 1, 12),
      forceDosTimestamp: true,
      mode: executable ? 0o100755 : 0o100644,
    });
  }
  zip.end();
  return buffer(zip.outputStream);
}
