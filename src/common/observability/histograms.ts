export interface Distribution {
  observe(value: number): void;
}

/** One series of a histogram. Like a `Tally`, it only updates plain numbers until it is scraped. */
class Buckets implements Distribution {
  private readonly counts: Float64Array;
  private sum = 0;

  /** @param bounds Ascending, and the last is `Infinity`. */
  constructor(
    private readonly labels: object,
    private readonly bounds: readonly number[],
  ) {
    this.counts = new Float64Array(bounds.length);
  }

  observe(value: number): void {
    let index = 0;
    while (value > this.bounds[index]!) index++;
    this.counts[index]!++;
    this.sum += value;
  }

  samples(name: string) {
    const { labels, sum } = this;
    let count = 0;
    const buckets = this.bounds.map((bound, index) => ({
      metricName: `${name}_bucket`,
      labels: { le: bound === Infinity ? '+Inf' : bound, ...labels },
      value: (count += this.counts[index]!),
    }));
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: sum },
      { metricName: `${name}_count`, labels, value: count },
    ];
  }
}

/**
 * All the series of one histogram, in the shape that prom-client's registry collects. prom-client's
 * `Histogram` validates and hashes the labels on every observation, which is too slow for a cached
 * read.
 */
export class HistogramFamily {
  readonly type = 'histogram';
  private readonly series: Buckets[] = [];

  constructor(
    readonly name: string,
    readonly help: string,
    private readonly bounds: readonly number[],
  ) {}

  add(labels: object): Distribution {
    const buckets = new Buckets(labels, [...this.bounds, Infinity]);
    this.series.push(buckets);
    return buckets;
  }

  get() {
    const { name, help, type } = this;
    const values = this.series.flatMap((buckets) => buckets.samples(name));
    return Promise.resolve({ name, help, type, values });
  }
}
