import {
  type DocumentNode,
  GraphQLError,
  type GraphQLSchema,
  Kind,
  type ParseOptions,
  type ValidationRule,
  visit,
} from 'graphql';
import { ApplicationError } from '../../common/errors.ts';
import { type CostContext, CostEstimator } from './cost-estimator.ts';
import { createQueryLimitError, enforceQueryLimit, QUERY_LIMITS } from './query-limits.ts';

export const PARSE_OPTIONS: ParseOptions = { maxTokens: QUERY_LIMITS.token.max };

/** Rejects a query that is too long, before it is parsed. */
export function validateQueryText(query: string): void {
  if (query.length <= QUERY_LIMITS.line.max) return;
  enforceQueryLimit('length', query.length);
  enforceQueryLimit('line', query.split(/\r\n?|\n/, QUERY_LIMITS.line.max + 1).length);
}

/** Enforces the limits that depend only on the query text. Apollo caches a valid document. */
const QueryLimitsRule: ValidationRule = (context) => ({
  Document(document) {
    try {
      validateDocumentLimits(context.getSchema(), document);
      return undefined;
    } catch (error) {
      if (!(error instanceof ApplicationError)) throw error;
      context.reportError(new GraphQLError(error.message, { originalError: error }));
      // Returning null ends the visit, so the standard rules do not traverse the document.
      return null;
    }
  },
});

export const VALIDATION_RULES = [QueryLimitsRule];

/** Returns the limit error that caused a parse error or validation error, if there is one. */
export function findQueryLimitError(error: unknown): ApplicationError | undefined {
  if (!(error instanceof GraphQLError)) return undefined;
  if (error.originalError instanceof ApplicationError) return error.originalError;
  // graphql-js has no error code for `maxTokens`.
  const isTokenLimit = error.message.startsWith('Syntax Error: Document contains more than');
  return isTokenLimit ? createQueryLimitError('token') : undefined;
}

function validateDocumentLimits(schema: GraphQLSchema, document: DocumentNode): void {
  const context: CostContext = { schema, fragments: Object.create(null) };
  for (const definition of document.definitions) {
    if (definition.kind !== Kind.FRAGMENT_DEFINITION) continue;
    context.fragments[definition.name.value] = definition;
  }
  const estimator = new CostEstimator(context);
  for (const definition of document.definitions) {
    if (definition.kind !== Kind.OPERATION_DEFINITION) continue;
    enforceQueryLimit('cost', estimator.estimateOperation(definition));
  }

  // The standard rules also visit fragments that no operation uses.
  const countsByResponseKey = new Map<string, number>();
  let fieldCount = 0;
  let fragmentCount = 0;
  const countFragment = (): void => enforceQueryLimit('fragment', ++fragmentCount);
  visit(document, {
    Field({ alias, name }) {
      const key = (alias ?? name).value;
      const count = (countsByResponseKey.get(key) ?? 0) + 1;
      countsByResponseKey.set(key, count);
      enforceQueryLimit('field', ++fieldCount);
      enforceQueryLimit('repeated field', count);
    },
    FragmentSpread: countFragment,
    FragmentDefinition: countFragment,
  });
}
