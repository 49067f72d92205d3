import type { Metrics } from './metrics.js';

/** Every breaker is a series of one gauge, so that one alert covers them all. */
export function measureBreaker(metrics: Metrics, target: string, isOpen: () => boolean): void {
  metrics.gauge(
    { name: 'breaker_open', help: '1 while calls to it fail at once.', labels: { target } },
    () => Number(isOpen()),
  );
}
