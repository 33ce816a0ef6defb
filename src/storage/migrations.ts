import { readdirSync } from 'node:fs';
import { ApplicationError } from '../common/errors.ts';
import type { Database } from './database.ts';
import { CYPHER_DIRECTORY, loadStatement, loadUnfilteredStatement } from './statement.ts';

const READ_FORMAT = loadStatement<{ format: number }>('store/read-format');
const CREATE_STORE_CONSTRAINT = loadStatement('store/create-constraint');
const LOCK_STORE = loadStatement<{ format: number }>('store/lock-store');
const SET_FORMAT = loadStatement('store/set-format');

const MIGRATION_TIMEOUT_MS = 110_000;

/**
 * Migrates the store to the current storage format. The lock on the `Store` node serializes servers
 * that start together. Every migration statement is idempotent, so the next start completes an
 * interrupted migration.
 */
export async function applyMigrations(database: Database): Promise<void> {
  const fileNames = readdirSync(new URL('migrations/', CYPHER_DIRECTORY)).sort();
  const [unlockedStore] = await database.runStatement(READ_FORMAT);
  if (listPendingMigrations(fileNames, unlockedStore?.format).length === 0) return;

  await database.runStatement(CREATE_STORE_CONSTRAINT);
  await database.runTransaction(async (transaction) => {
    const [store] = await transaction.runStatement(LOCK_STORE);
    for (const name of listPendingMigrations(fileNames, store?.format)) {
      const { text } = loadUnfilteredStatement(`migrations/${name.replace(/\.cypher$/, '')}`);
      const statementTexts = text.split(/;\s*$/m).filter((part) => part.trim());
      for (const statementText of statementTexts) {
        await database.runStatement({ name, text: statementText }, {}, MIGRATION_TIMEOUT_MS);
      }
    }
    await transaction.runStatement(SET_FORMAT, { format: fileNames.length });
  });
}

function listPendingMigrations(fileNames: string[], format = 0): string[] {
  if (format > fileNames.length) {
    throw new ApplicationError(
      'CONFLICT',
      `the database has storage format ${format}, and this Skillgraph supports formats up to ${fileNames.length}; upgrade Skillgraph`,
    );
  }
  return fileNames.slice(format);
}
