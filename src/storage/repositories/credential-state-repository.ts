import type { QueryRunner } from '../database.ts';
import { loadStatement } from '../statement.ts';

/** The keys under which a credential is stored, if it exists. */
export interface CredentialLookup {
  /** Identifies the lookup, and is returned with its row. */
  id: string;
  tenant?: string;
  tokenKey?: string;
  runKey?: string;
  feedHash?: string;
}

/** Also has the other columns of the statement, which callers only compare as a whole. */
interface CredentialStateRow {
  id: string;
  record: string;
}

const READ_STATES = loadStatement<CredentialStateRow>('credentials/read-states');

/** Returns a row for each of `credentials` that exists. */
export function readCredentialStates(
  runner: QueryRunner,
  credentials: CredentialLookup[],
): Promise<CredentialStateRow[]> {
  return runner.runStatement(READ_STATES, { credentials });
}
