import { ApolloServer } from '@apollo/server';
import { unwrapResolverError } from '@apollo/server/errors';
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginInlineTraceDisabled,
  ApolloServerPluginLandingPageDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from '@apollo/server/plugin/disabled';
import { type DocumentNode, GraphQLError, type GraphQLFormattedError } from 'graphql';
import { ApplicationError } from '../../common/errors.ts';
import { logger } from '../../platform/logger.ts';
import { formatClientError } from '../error-response.ts';
import {
  findQueryLimitError,
  PARSE_OPTIONS,
  VALIDATION_RULES,
} from '../limits/document-validation.ts';
import { createQueryLimitError } from '../limits/query-limits.ts';
import type { ResolverContext } from './context.ts';
import { schema } from './schema.ts';

/** Starts Apollo Server without the plugins that contact other hosts or add time to a request. */
export async function startApolloServer(
  onValidDocument: (query: string, document: DocumentNode) => void,
): Promise<ApolloServer<ResolverContext>> {
  const apollo = new ApolloServer<ResolverContext>({
    schema,
    parseOptions: PARSE_OPTIONS,
    validationRules: VALIDATION_RULES,
    nodeEnv: 'production',
    introspection: true,
    validationOptions: { hideSuggestions: true },
    persistedQueries: false,
    // Cookies are never credentials, so a cross-site request cannot be authenticated.
    csrfPrevention: false,
    stopOnTerminationSignals: false,
    logger,
    formatError,
    plugins: [
      {
        requestDidStart: async () => ({
          didResolveOperation: async ({ source, document }) =>
            void onValidDocument(source, document),
        }),
      },
      ApolloServerPluginCacheControlDisabled(),
      ApolloServerPluginInlineTraceDisabled(),
      ApolloServerPluginLandingPageDisabled(),
      ApolloServerPluginSchemaReportingDisabled(),
      ApolloServerPluginUsageReportingDisabled(),
    ],
  });
  await apollo.start();
  return apollo;
}

export function formatError(
  formatted: GraphQLFormattedError,
  error: unknown,
): GraphQLFormattedError {
  const cause = formatted.path ? unwrapResolverError(error) : unwrapRequestError(error, formatted);
  return { ...formatted, ...formatClientError(cause) };
}

/** An error without a path concerns the whole request, and graphql-js provides its message. */
function unwrapRequestError(error: unknown, { message }: GraphQLFormattedError): unknown {
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  // The parser is recursive, so a deeply nested query overflows the stack.
  if (cause instanceof RangeError) return createQueryLimitError('depth');
  if (!(cause instanceof GraphQLError)) return cause;
  return findQueryLimitError(cause) ?? new ApplicationError('BAD_INPUT', message);
}
