import { Counter, collectDefaultMetrics, Histogram, Registry } from 'prom-client';

// No label contains a tenant, a path or a name, so the metrics disclose no content.

export const metricsRegistry = new Registry();

collectDefaultMetrics({ register: metricsRegistry, eventLoopMonitoringPrecision: 100 });

const requestCounter = new Counter({
  name: 'skillgraph_requests_total',
  help: 'HTTP requests, by route and response status',
  labelNames: ['route', 'status'],
  registers: [metricsRegistry],
});

const requestDurationHistogram = new Histogram({
  name: 'skillgraph_request_duration_seconds',
  help: 'Duration of HTTP requests, by route',
  labelNames: ['route'],
  buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
  registers: [metricsRegistry],
});

const errorCounter = new Counter({
  name: 'skillgraph_errors_total',
  help: 'Errors returned to clients, by code',
  labelNames: ['code'],
  registers: [metricsRegistry],
});

/** `route` must come from a fixed set and never from the request, to bound the number of series. */
export function recordRequest(route: string, status: number, durationMs: number): void {
  requestCounter.inc({ route, status });
  requestDurationHistogram.observe({ route }, durationMs / 1000);
}

export function recordError(code: string): void {
  errorCounter.inc({ code });
}
