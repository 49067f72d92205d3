import { Histogram, Registry } from 'prom-client';
import { Metrics } from './metrics.js';

it("scrapes a histogram just as prom-client's own would be", async () => {
  const buckets = [0.5, 1, 10];
  const metrics = new Metrics();
  const registry = new Registry();
  const reference = new Histogram({
    name: 'breakwater_wait',
    help: 'Waits.',
    labelNames: ['queue'],
    buckets,
    registers: [registry],
  });

  for (const queue of ['a', 'b "quoted"', 'a']) {
    const waits = metrics.histogram({ name: 'wait', help: 'Waits.', labels: { queue } }, buckets);
    for (const value of [0, 0.5, 0.75, 10, 11]) {
      waits.observe(value);
      reference.observe({ queue }, value);
    }
  }

  expect(await metrics.registry.metrics()).toBe(await registry.metrics());
});
