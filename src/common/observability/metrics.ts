import { Injectable } from '@nestjs/common';
import { Counter, Gauge, type Metric, Registry } from 'prom-client';
import { type Distribution, HistogramFamily } from './histograms.js';

/**
 * Take values from code, such as a cache's name. Values from requests would add series endlessly.
 */
export type Labels = Readonly<Record<string, string>>;

export interface MetricSpec {
  /** Without the `breakwater_` prefix. */
  readonly name: string;
  readonly help: string;
  readonly labels?: Labels;
}

/**
 * One series of a Prometheus counter. It is a plain number until scraped, so `add` is very cheap.
 */
export class Tally {
  value = 0;

  add(amount = 1): void {
    this.value += amount;
  }
}

type Reading = () => number | undefined | Promise<number | undefined>;

export const SECONDS_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5];

/**
 * The app's Prometheus registry. A series is bound to its labels once, when it is created, and
 * asking for the same one again returns it.
 */
@Injectable()
export class Metrics {
  readonly registry = new Registry();
  private readonly tallies = new Map<string, Map<string, [Labels, Tally]>>();
  private readonly readings = new Map<string, Map<string, [Labels, Reading]>>();
  private readonly histograms = new Map<string, HistogramFamily>();
  private readonly distributions = new Map<string, Distribution>();

  counter(spec: MetricSpec): Tally {
    const series = lookUp(this.tallies, spec.name, () => {
      const all = new Map<string, [Labels, Tally]>();
      new Counter({
        ...this.describe(spec),
        collect() {
          this.reset();
          for (const [labels, tally] of all.values()) this.inc(labels, tally.value);
        },
      });
      return all;
    });
    return lookUp(series, seriesId(spec), (): [Labels, Tally] => [
      spec.labels ?? {},
      new Tally(),
    ])[1];
  }

  /** `read` runs at each scrape. If it throws or returns `undefined`, the series is left out. */
  gauge(spec: MetricSpec, read: Reading): void {
    const series = lookUp(this.readings, spec.name, () => {
      const all = new Map<string, [Labels, Reading]>();
      new Gauge({
        ...this.describe(spec),
        async collect() {
          const current = [...all.values()];
          const results = await Promise.allSettled(current.map(async ([, reading]) => reading()));
          current.forEach(([labels], index) => {
            const result = results[index];
            const value = result?.status === 'fulfilled' ? result.value : undefined;
            if (value === undefined) this.remove(labels);
            else this.set(labels, value);
          });
        },
      });
      return all;
    });
    series.set(seriesId(spec), [spec.labels ?? {}, read]);
  }

  histogram(spec: MetricSpec, buckets: number[] = SECONDS_BUCKETS): Distribution {
    const family = lookUp(this.histograms, spec.name, () => {
      const created = new HistogramFamily(this.describe(spec).name, spec.help, buckets);
      this.registry.registerMetric(created as unknown as Metric);
      return created;
    });
    return lookUp(this.distributions, seriesId(spec), () => family.add(spec.labels ?? {}));
  }

  private describe({ name, help, labels = {} }: MetricSpec) {
    const labelNames = Object.keys(labels);
    return { name: `breakwater_${name}`, help, labelNames, registers: [this.registry] };
  }
}

const seriesId = ({ name, labels }: MetricSpec): string => JSON.stringify([name, labels]);

function lookUp<V>(map: Map<string, V>, key: string, create: () => V): V {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
