import type { Application } from '../application.ts';
import type { Route } from '../route.ts';

/** The first request imports the SDK, so that it does not delay the start of the server. */
export function createMcpRoutes(app: Application): Route[] {
  let handler: Promise<Route['handle']> | undefined;
  return [
    {
      name: 'mcp',
      path: '/mcp',
      // The SDK responds to GET and DELETE with 405, after the caller is authenticated.
      methods: ['POST', 'GET', 'DELETE'],
      async handle(request, response) {
        handler ??= import('./handler.ts').then(({ createMcpRouteHandler }) =>
          createMcpRouteHandler(app),
        );
        await (await handler)(request, response);
      },
    },
  ];
}
