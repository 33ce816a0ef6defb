import { z } from 'zod';
import { ApplicationError } from '../../common/errors.ts';
import type { Application } from '../application.ts';
import { validateQueryText } from '../limits/document-validation.ts';
import { type Route, readAuthenticatedRequest } from '../route.ts';
import { createResolverContext } from './context.ts';
import { encodeResult } from './encode-result.ts';
import { createGraphqlExecutor, type GraphqlRequest } from './executor.ts';

const requestSchema = z.object({
  query: z.string().min(1),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

export async function createGraphqlRoute(app: Application): Promise<Route> {
  const executeRequest = await createGraphqlExecutor();
  return {
    name: 'graphql',
    path: '/graphql',
    methods: ['POST'],
    async handle(request, response) {
      const { caller, body } = await readAuthenticatedRequest(app, request);
      const { status, result } = await executeRequest(
        parseGraphqlRequest(body),
        createResolverContext(app, caller),
      );
      const bytes = encodeResult(result);
      response.writeHead(status, {
        'content-type': 'application/json; charset=utf-8',
        'content-length': bytes.length,
      });
      response.end(bytes, 'latin1');
    },
  };
}

function parseGraphqlRequest(body: unknown): GraphqlRequest {
  const { data } = requestSchema.safeParse(body);
  if (!data) {
    const shape = '{"query": "…", "variables": {…}}';
    throw new ApplicationError('BAD_INPUT', `the body is not one GraphQL request; send ${shape}`);
  }
  const { query, variables, operationName } = data;
  validateQueryText(query);
  return {
    query,
    variables: variables ?? undefined,
    operationName: operationName ?? undefined,
  };
}
