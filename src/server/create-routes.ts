import type { Application } from './application.ts';
import { createConsoleRoutes } from './console/routes.ts';
import { createFeedRoutes } from './feed/routes.ts';
import { createGraphqlRoute } from './graphql/route.ts';
import { createHealthRoutes } from './health-routes.ts';
import { createMcpRoutes } from './mcp/routes.ts';
import { createMetricsRoutes } from './metrics/routes.ts';
import type { Route } from './route.ts';
import { createTransferRoutes } from './transfer/routes.ts';

/** Returns every route in matching order. The console has the broadest pattern, so it is last. */
export async function createRoutes(app: Application): Promise<Route[]> {
  return [
    await createGraphqlRoute(app),
    ...createHealthRoutes(app),
    ...createMcpRoutes(app),
    ...createTransferRoutes(app),
    ...createFeedRoutes(app),
    ...createMetricsRoutes(app),
    ...createConsoleRoutes(app),
  ];
}
