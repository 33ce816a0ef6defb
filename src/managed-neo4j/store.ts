import { createHash, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ApplicationError } from '../common/errors.ts';

/** The database's only user. */
export const MANAGED_USERNAME = 'neo4j';

const HASH_ROUNDS = 1024;

/** A store whose files are ready for a launch. */
export interface PreparedStore {
  password: string;
  isNew: boolean;
  /** Call when Neo4j has started. After that, the store is never recreated. */
  markInitialized(): Promise<void>;
}

/** Opens the store, and creates it if it is absent or its first start never finished. */
export async function prepareStore(homeDirectory: string): Promise<PreparedStore> {
  const storeDirectory = join(homeDirectory, 'data');
  const passwordFile = join(homeDirectory, 'password');
  // Only the presence of this file allows deleting a store, so a missing file never causes data loss.
  const unfinishedMarkerFile = join(homeDirectory, 'first-start-unfinished');
  const isNew = existsSync(unfinishedMarkerFile) || !existsSync(storeDirectory);

  if (isNew) {
    await writeFile(unfinishedMarkerFile, '');
    await rm(storeDirectory, { recursive: true, force: true });
    await mkdir(join(storeDirectory, 'dbms'), { recursive: true });
    const password = randomBytes(24).toString('hex');
    await writeFile(passwordFile, `${password}\n`, { mode: 0o600, flush: true });
    const authFile = join(storeDirectory, 'dbms', 'auth.ini');
    await writeFile(authFile, formatInitialUserRecord(password), { mode: 0o600 });
  } else if (!existsSync(passwordFile)) {
    throw new ApplicationError(
      'UNAVAILABLE',
      `The password of the database in ${homeDirectory} is missing; restore ${passwordFile} from a backup`,
    );
  }
  return {
    password: (await readFile(passwordFile, 'utf8')).trim(),
    isNew,
    markInitialized: () => rm(unfinishedMarkerFile, { force: true }),
  };
}

/**
 * Formats the record that `neo4j-admin dbms set-initial-password` writes. With it, the database
 * never accepts the default password, not even during its first start.
 */
function formatInitialUserRecord(password: string): string {
  const salt = randomBytes(32);
  let hash = Buffer.concat([salt, Buffer.from(password)]);
  for (let round = 0; round < HASH_ROUNDS; round++) {
    hash = createHash('sha256').update(hash).digest();
  }
  return `${MANAGED_USERNAME}:SHA-256,${hash.toString('hex')},${salt.toString('hex')},${HASH_ROUNDS}:\n`;
}
