import type { onResponseHookHandler } from 'fastify';
import type { Distribution, Metrics, Tally } from '../observability/index.js';

/** Counts and times requests by route pattern. Requests that match no route share one series. */
export function requestMetrics(metrics: Metrics): onResponseHookHandler {
  const routes = new WeakMap<object, RouteMetrics>();
  const unmatched = new RouteMetrics(metrics, 'any', 'unmatched');
  return (request, reply, done) => {
    const { config, url } = request.routeOptions;
    let route = url === undefined ? unmatched : routes.get(config);
    if (!route) routes.set(config, (route = new RouteMetrics(metrics, request.method, url!)));
    route.record(reply.statusCode, reply.elapsedTime / 1000);
    done();
  };
}

class RouteMetrics {
  private readonly labels: { method: string; route: string };
  private readonly byStatus = new Map<number, Tally>();
  private readonly durations: Distribution;

  constructor(
    private readonly metrics: Metrics,
    method: string,
    route: string,
  ) {
    this.labels = { method, route };
    this.durations = metrics.histogram({
      name: 'http_request_duration_seconds',
      help: 'Time from the start of a request to the end of its answer.',
      labels: this.labels,
    });
  }

  record(status: number, seconds: number): void {
    let requests = this.byStatus.get(status);
    if (!requests) {
      const labels = { ...this.labels, status: String(status) };
      requests = this.metrics.counter({
        name: 'http_requests_total',
        help: 'Requests answered.',
        labels,
      });
      this.byStatus.set(status, requests);
    }
    requests.add();
    this.durations.observe(seconds);
  }
}
