import type { IndexedField } from '../../analysis/indexed-fields.ts';
import type { ParsedQuery } from '../parse-query.ts';
import type { DocumentFrequency } from './document-frequency.ts';

/** `indexedField` is searched only if the caller may read the skill's `requiredField`. */
export interface LuceneField {
  indexedField: IndexedField;
  boost: number;
  requiredField?: string;
}

// Boosting the name and the description above the body makes results worse.
export const LUCENE_FIELDS: readonly LuceneField[] = [
  { indexedField: 'textName', boost: 0.5 },
  { indexedField: 'textDescription', boost: 0.75, requiredField: 'description' },
  { indexedField: 'textTrigger', boost: 0.75, requiredField: 'trigger' },
  { indexedField: 'textWhenToUse', boost: 0.75, requiredField: 'when_to_use' },
  { indexedField: 'textBody', boost: 1, requiredField: 'body' },
];

/** Lucene allows 1,024 clauses, which must cover the terms in each field and the id filter. */
const MAX_TERMS = 96;
export const MAX_LUCENE_FILTER_IDS = 500;
/** Above `MAX_TERMS`, this many terms from each end are used, plus the most frequent ones. */
const BOUNDARY_TERM_COUNT = 20;
/** Bounds the fraction of bodies that a query visits. `minTermCount` terms are always used. */
const BODY_TERM_BUDGET = { maxDocumentFrequencySum: 0.5, minTermCount: 2 };

interface WeightedTerm {
  term: string;
  weight: number;
}

/**
 * Builds a Lucene query. Terms contain only lowercase letters and digits, so none needs escaping.
 * With `documentFrequency`, bodies are searched only for the rarest terms: Lucene scores every
 * skill that contains any term, so frequent terms cost the most and affect the ranking least.
 */
export function buildLuceneQuery(
  query: ParsedQuery,
  fields: readonly LuceneField[],
  documentFrequency?: DocumentFrequency,
): string {
  const terms = selectTopTerms(query);
  const bodyTerms = documentFrequency ? selectRarestTerms(terms, documentFrequency) : terms;
  const formatClause = ({ term, weight }: WeightedTerm): string =>
    weight === 1 ? term : `${term}^${weight.toFixed(2)}`;
  return fields
    .map(({ indexedField, boost }) => {
      const clauses = (indexedField === 'textBody' ? bodyTerms : terms).map(formatClause);
      return `${indexedField}:(${clauses.join(' ')})^${boost}`;
    })
    .join(' ');
}

/** Restricts `luceneQuery` to at most `MAX_LUCENE_FILTER_IDS` skills without changing scores. */
export function addIdFilter(luceneQuery: string, ids: readonly string[]): string {
  return `+textKey:(${ids.join(' ')})^0 +(${luceneQuery})`;
}

/** Returns the terms that retrieval uses, at most `MAX_TERMS`. */
export function selectTopTerms({ terms, weights }: ParsedQuery): WeightedTerm[] {
  return terms
    .map((term, termIndex) => {
      const isBoundary = Math.min(termIndex, terms.length - 1 - termIndex) < BOUNDARY_TERM_COUNT;
      return { term, weight: weights[termIndex] ?? 1, isBoundary };
    })
    .sort((a, b) => Number(b.isBoundary) - Number(a.isBoundary) || b.weight - a.weight)
    .slice(0, MAX_TERMS);
}

function selectRarestTerms(
  terms: readonly WeightedTerm[],
  documentFrequency: DocumentFrequency,
): WeightedTerm[] {
  let frequencySum = 0;
  return terms
    .map((term) => ({ ...term, frequency: documentFrequency(term.term) }))
    .sort((a, b) => a.frequency - b.frequency)
    .filter(({ frequency }, rank) => {
      frequencySum += frequency;
      return (
        frequencySum <= BODY_TERM_BUDGET.maxDocumentFrequencySum ||
        rank < BODY_TERM_BUDGET.minTermCount
      );
    });
}
