import { ApplicationError } from '../../common/errors.ts';

/** The limits on one GraphQL request, each with the hint for its error message. */
export const QUERY_LIMITS = {
  // Comments and blank lines are not tokens, and each error scans the text to compute its line.
  length: { max: 131_072, hint: 'pass long values as variables' },
  line: { max: 2_000, hint: 'pass long values as variables' },
  token: { max: 3_000, hint: 'pass long values as variables' },
  depth: { max: 12, hint: 'select the nested fields in another request' },
  alias: { max: 50, hint: 'split it into several requests' },
  field: { max: 1_000, hint: 'select fewer fields' },
  // Validation of overlapping fields and fragments is quadratic in their number.
  'repeated field': { max: 100, hint: 'name each field once, or share a fragment' },
  fragment: { max: 64, hint: 'use fewer fragments' },
  cost: {
    max: 300_000,
    hint: 'request smaller pages or fewer nested lists, or repeat long arguments less often',
  },
} as const;

export type QueryLimitName = keyof typeof QUERY_LIMITS;

export function createQueryLimitError(limit: QueryLimitName): ApplicationError {
  const { max, hint } = QUERY_LIMITS[limit];
  return new ApplicationError(
    'LIMIT_EXCEEDED',
    `the query is over the ${limit} limit of ${max}; ${hint}`,
  );
}

/** Throws LIMIT_EXCEEDED if `amount` exceeds the maximum of `limit`. */
export function enforceQueryLimit(limit: QueryLimitName, amount: number): void {
  if (amount > QUERY_LIMITS[limit].max) throw createQueryLimitError(limit);
}
