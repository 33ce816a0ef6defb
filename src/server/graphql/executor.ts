import { HeaderMap } from '@apollo/server';
import { type DocumentNode, execute, type FormattedExecutionResult } from 'graphql';
import { LRUCache } from 'lru-cache';
import { formatError, startApolloServer } from './apollo-server.ts';
import type { ResolverContext } from './context.ts';
import { schema } from './schema.ts';

const MAX_DOCUMENT_CACHE_BYTES = 16 * 2 ** 20;
/** An estimate of the syntax tree's size for each character of a query. */
const DOCUMENT_BYTES_PER_CHARACTER = 100;

/** The response is always JSON. Without `accept`, Apollo would parse a default on each request. */
const APOLLO_HTTP_REQUEST = {
  method: 'POST',
  headers: new HeaderMap([['accept', '']]),
  search: '',
  body: null,
};

export interface GraphqlRequest {
  query: string;
  variables?: Record<string, unknown>;
  operationName?: string;
}

export type GraphqlExecutor = (
  request: GraphqlRequest,
  contextValue: ResolverContext,
) => Promise<{ status: number; result: FormattedExecutionResult }>;

/**
 * Apollo parses and validates each new query, and reports every invalid request. A query that it
 * has validated is then executed directly, which skips Apollo's query hash and plugin pipeline.
 */
export async function createGraphqlExecutor(): Promise<GraphqlExecutor> {
  const validDocuments = new LRUCache<string, DocumentNode>({
    maxSize: MAX_DOCUMENT_CACHE_BYTES,
    sizeCalculation: (_, query) => query.length * DOCUMENT_BYTES_PER_CHARACTER,
  });
  const apollo = await startApolloServer((query, document) => validDocuments.set(query, document));

  return async (request, contextValue) => {
    const { query, variables: variableValues, operationName } = request;
    const document = validDocuments.get(query);
    const result =
      document &&
      (await execute({ schema, document, contextValue, variableValues, operationName }));
    // Without `data`, the variables or the operation name were invalid, and no resolver has run.
    if (result?.data !== undefined) {
      const errors = result.errors?.map((error) => formatError(error.toJSON(), error));
      return { status: 200, result: { errors, data: result.data } };
    }
    const { body, http } = await apollo.executeOperation(
      { ...request, http: APOLLO_HTTP_REQUEST },
      { contextValue },
    );
    if (body.kind !== 'single') {
      throw new Error('unexpected incremental response; the schema defines no @defer or @stream');
    }
    return { status: http.status ?? 200, result: body.singleResult };
  };
}
