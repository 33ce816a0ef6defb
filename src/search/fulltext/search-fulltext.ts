import type { Caller } from '../../access/caller.ts';
import { isFieldVisible, type VisibleNode } from '../../access/visible-node.ts';
import { memoizeByObject } from '../../common/memoize-by-object.ts';
import {
  type FulltextHit,
  queryFulltextIndex,
} from '../../storage/repositories/fulltext-repository.ts';
import type { ParsedQuery } from '../parse-query.ts';
import { SearchScope } from '../search-scope.ts';
import type { DocumentFrequency } from './document-frequency.ts';
import {
  addIdFilter,
  buildLuceneQuery,
  LUCENE_FIELDS,
  type LuceneField,
  MAX_LUCENE_FILTER_IDS,
} from './lucene-query.ts';

/** The maximum number of hits to fetch before they are filtered to the scope. */
const MAX_FETCHED_HITS = 1_000;
/** Up to this scope size, a query with an id filter costs no more than one without. */
const MAX_ALWAYS_FILTERED_SCOPE_SIZE = 100;
/** Above this scope size, sending ids costs more than overfetching, which is then always tried. */
const MAX_ID_FILTER_SIZE = 5_000;

/** Skills with the same visible fields, which can share a Lucene query. */
interface FieldGroup {
  scope: SearchScope;
  fields: readonly LuceneField[];
  /** The observed number of index hits per hit in `scope`. */
  overfetchFactor: number;
}

const getFieldGroups = memoizeByObject(groupByVisibleFields);

/** Returns the top `count` index hits in `scope` with their scores, in descending order. */
export async function searchFulltext(
  caller: Caller,
  scope: SearchScope,
  query: ParsedQuery,
  count: number,
  documentFrequency?: DocumentFrequency,
): Promise<Map<VisibleNode, number>> {
  if (query.terms.length === 0) return new Map();
  const hitsByGroup = await Promise.all(
    getFieldGroups(scope).map(async (group) => {
      const prunedQuery = buildLuceneQuery(query, group.fields, documentFrequency);
      const fullQuery = buildLuceneQuery(query, group.fields);
      const hits = await queryFieldGroup(caller, group, prunedQuery, count);
      // With fewer than `count` hits, skills that contain only a frequent term are needed too.
      return hits.length >= count || prunedQuery.length === fullQuery.length
        ? hits
        : queryFieldGroup(caller, group, fullQuery, count);
    }),
  );
  const sortedHits = hitsByGroup.flat().sort(([, scoreA], [, scoreB]) => scoreB - scoreA);
  return new Map(sortedHits.slice(0, count));
}

/**
 * Returns at least `count` hits in `group`, or all if there are fewer. Uses the cheapest of three
 * strategies: overfetching, an id filter in the Lucene query, or an id filter in Cypher.
 */
async function queryFieldGroup(
  caller: Caller,
  group: FieldGroup,
  query: string,
  count: number,
): Promise<[VisibleNode, number][]> {
  const { scope } = group;
  const filterToScope = (indexHits: FulltextHit[]): [VisibleNode, number][] =>
    indexHits.flatMap(({ address, score }) => {
      const skill = scope.storedSkills[scope.findIndex(address) ?? -1];
      return skill ? [[skill, score]] : [];
    });

  const scopeSize = scope.storedSkills.length;
  const canUseLuceneFilter = scopeSize <= MAX_LUCENE_FILTER_IDS;
  const maxLimit = scopeSize <= MAX_ALWAYS_FILTERED_SCOPE_SIZE ? 0 : MAX_FETCHED_HITS;
  const maxFactor = scopeSize > MAX_ID_FILTER_SIZE ? MAX_FETCHED_HITS / count / 4 : Infinity;
  for (let limit = Math.ceil(count * group.overfetchFactor); limit <= maxLimit; limit *= 4) {
    const indexHits = await queryFulltextIndex(caller, { query, limit });
    const hits = filterToScope(indexHits);
    if (indexHits.length > hits.length) {
      const observedFactor = (1.5 * indexHits.length) / Math.max(1, hits.length);
      group.overfetchFactor = Math.min(Math.max(group.overfetchFactor, observedFactor), maxFactor);
    }
    if (hits.length >= count || indexHits.length < limit) return hits;
    if (canUseLuceneFilter) break;
  }

  const ids = scope.storedSkills.map(({ id }) => id);
  const filteredQuery = canUseLuceneFilter ? { query: addIdFilter(query, ids) } : { query, ids };
  return filterToScope(await queryFulltextIndex(caller, { ...filteredQuery, limit: count }));
}

function groupByVisibleFields(scope: SearchScope): FieldGroup[] {
  if (!scope.storedSkills.some((skill) => skill.mask)) {
    return [{ scope, fields: LUCENE_FIELDS, overfetchFactor: 1 }];
  }
  const groups = new Map<string, { fields: readonly LuceneField[]; skills: VisibleNode[] }>();
  for (const skill of scope.storedSkills) {
    const fields = LUCENE_FIELDS.filter(
      ({ requiredField }) => !requiredField || isFieldVisible(skill, requiredField),
    );
    const key = fields.map(({ indexedField }) => indexedField).join();
    groups.getOrInsert(key, { fields, skills: [] }).skills.push(skill);
  }
  return [...groups.values()].map(({ fields, skills }) => ({
    scope: SearchScope.create(skills),
    fields,
    overfetchFactor: 1,
  }));
}
