import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { splitIntoChunks } from '../../common/chunks.ts';
import { type Connection, SkillgraphError } from '../connection.ts';
import { fetchAllNodes } from '../pagination.ts';
import { computeFileDigest, getSkillNameFromPath, isSafeSkillFilePath } from './file-system.ts';
import type { GrantedFile } from './plan-pull.ts';

const MAX_FILES_PER_REQUEST = 200;
const MAX_BYTES_PER_REQUEST = 8 * 2 ** 20;

const SKILL_DIRECTORIES_QUERY = /* GraphQL */ `query ($after: String) {
  skillFolders(after: $after) {
    nodes { name files { path sha256 size executable } }
    pageInfo { hasNextPage endCursor }
  }
}`;

/** Lists every file of the credential's grant. The server returns up to 20,000 per request. */
export async function listGrantedFiles(connection: Connection): Promise<GrantedFile[]> {
  const skillDirectories = await fetchAllNodes(async ({ after }) => {
    const { skillFolders } = await connection.executeQuery(SKILL_DIRECTORIES_QUERY, { after });
    if (skillFolders) return skillFolders;
    const hint = 'use a token from "skillgraph token create --agent"';
    throw new SkillgraphError('FORBIDDEN', `the token does not belong to an agent; ${hint}`);
  });
  const grantedFiles = skillDirectories.flatMap(({ name, files }) =>
    files.map((file) => ({ ...file, path: `${name}/${file.path}` })),
  );
  const unsafeFile = grantedFiles.find(({ path }) => !isSafeSkillFilePath(path));
  if (unsafeFile) {
    const cause = `the grant has a file at ${JSON.stringify(unsafeFile.path)}, which is not safe to write`;
    throw new SkillgraphError('BAD_INPUT', `${cause}; nothing was changed; check the server's URL`);
  }
  return grantedFiles;
}

/** Downloads and verifies `files`, and writes each to `temporaryDirectory` under its index. */
export async function downloadFiles(
  connection: Connection,
  files: GrantedFile[],
  temporaryDirectory: string,
): Promise<void> {
  const batches = splitIntoChunks(files, MAX_BYTES_PER_REQUEST, (file) => file.size).flatMap(
    (chunk) => splitIntoChunks(chunk, MAX_FILES_PER_REQUEST),
  );
  let fileIndex = 0;
  for (const batch of batches) {
    const { skillFolderFiles } = await connection.executeQuery(
      /* GraphQL */ `query ($files: [FolderFileInput!]!) { skillFolderFiles(files: $files) }`,
      {
        files: batch.map(({ path }) => ({
          skill: getSkillNameFromPath(path),
          path: path.slice(path.indexOf('/') + 1),
        })),
      },
    );
    for (const [index, { path, sha256, executable }] of batch.entries()) {
      const bytes = Buffer.from(skillFolderFiles[index] ?? '', 'base64');
      if (skillFolderFiles[index] === null || computeFileDigest(bytes) !== sha256) {
        const cause = `${path} does not match its digest, perhaps because it changed during the pull`;
        throw new SkillgraphError('CONFLICT', `${cause}; nothing was changed; pull again`);
      }
      writeFileSync(join(temporaryDirectory, String(fileIndex++)), bytes, {
        mode: executable ? 0o777 : 0o666,
      });
    }
  }
}
