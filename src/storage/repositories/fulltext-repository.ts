import { type Address, buildStorageKey } from '../../model/address.ts';
import type { QueryRunner } from '../database.ts';
import { buildSearchLabel } from '../save-changes.ts';
import { loadStatement } from '../statement.ts';

export interface FulltextHit {
  address: Address;
  score: number;
}

type FulltextResultRow = { keys: string[]; scores: number[] };

const QUERY_FULLTEXT = loadStatement<FulltextResultRow>('search/query-fulltext');
const QUERY_FULLTEXT_BY_IDS = loadStatement<FulltextResultRow>('search/query-fulltext-by-ids');

/**
 * Returns the top `limit` hits of the Lucene `query`, among the skills with `ids` if those are
 * given. The hits are not authorized: the caller must discard those outside its search scope.
 */
export async function queryFulltextIndex(
  runner: QueryRunner & { tenant: string },
  parameters: { query: string; limit: number; ids?: string[] },
): Promise<FulltextHit[]> {
  const statement = parameters.ids ? QUERY_FULLTEXT_BY_IDS : QUERY_FULLTEXT;
  const index = buildSearchLabel(runner.tenant);
  const [row] = await runner.runStatement(statement, { ...parameters, index });
  const prefixLength = buildStorageKey(runner.tenant, '').length;
  return (row?.keys ?? []).map((key, rank) => ({
    address: key.slice(prefixLength),
    score: row?.scores[rank] ?? 0,
  }));
}
