import { requireInstallationAdmin } from '../../library/tenants.ts';
import { computeSha256 } from '../../platform/hash.ts';
import type { Application } from '../application.ts';
import { authenticateRequest, type Route } from '../route.ts';
import { metricsRegistry } from './metrics.ts';

/**
 * `GET /metrics` accepts the admin token or SKILLGRAPH_METRICS_TOKEN. The latter is valid for no
 * other route, and is verified without the database.
 */
export function createMetricsRoutes(app: Application): Route[] {
  const token = app.config.metricsToken;
  const metricsHeaderHash = token ? computeSha256(`Bearer ${token}`) : undefined;
  return [
    {
      name: 'metrics',
      path: '/metrics',
      methods: ['GET'],
      async handle(request, response) {
        if (computeSha256(request.headers.authorization ?? '') !== metricsHeaderHash) {
          requireInstallationAdmin(await authenticateRequest(app, request), 'read the metrics');
        }
        const text = await metricsRegistry.metrics();
        response.writeHead(200, {
          'content-type': metricsRegistry.contentType,
          'cache-control': 'no-store',
        });
        response.end(text);
      },
    },
  ];
}
