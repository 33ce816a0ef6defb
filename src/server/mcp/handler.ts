import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  createMcpHandler,
  localhostAllowedOrigins,
  validateOriginHeader,
} from '@modelcontextprotocol/server';
import { ApplicationError } from '../../common/errors.ts';
import type { Application } from '../application.ts';
import { type Route, readAuthenticatedRequest } from '../route.ts';
import { validateMessageLimits } from './limits.ts';
import type { McpRequestContext } from './request-context.ts';
import { createMcpServer } from './server.ts';

/**
 * Serves Streamable HTTP without sessions: each request is authenticated and uses the current
 * grant.
 */
export function createMcpRouteHandler(app: Application): Route['handle'] {
  const allowedOrigins = [...localhostAllowedOrigins(), ...app.config.mcpOrigins];
  const contextsByAuthInfo = new WeakMap<AuthInfo, McpRequestContext>();
  const handleMcpRequest = toNodeHandler(
    createMcpHandler(({ authInfo, era }) => {
      const context = authInfo && contextsByAuthInfo.get(authInfo);
      if (!context) throw new Error('an MCP request was not authenticated');
      return createMcpServer(context, era);
    }),
  );

  return async (request, response) => {
    if (!validateOriginHeader(request.headers.origin, allowedOrigins).ok) {
      const origin = JSON.stringify(request.headers.origin?.slice(0, 200));
      const hint = 'add its host name to SKILLGRAPH_MCP_ORIGINS on the server';
      throw new ApplicationError('FORBIDDEN', `the origin ${origin} may not use MCP; ${hint}`);
    }
    const { caller, body } = await readAuthenticatedRequest(app, request);
    if (Array.isArray(body) && body.length > 1) {
      throw new ApplicationError(
        'BAD_INPUT',
        `the body is a batch of ${body.length} messages; send one message in each request`,
      );
    }
    response.setHeader('cache-control', 'no-store');
    const errorResponse = validateMessageLimits(Array.isArray(body) ? body[0] : body);
    if (errorResponse) {
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify(errorResponse));
      return;
    }
    const auth: AuthInfo = { token: '', clientId: caller.credentialId, scopes: [] };
    contextsByAuthInfo.set(auth, {
      skillLoader: app.skillLoader,
      toolExecutor: app.tools,
      caller,
      grant: await app.grants.resolveGrant(caller),
    });
    await handleMcpRequest(Object.assign(request, { auth }), response, body);
  };
}
