import { Injectable } from '@nestjs/common';
import { MetricReader, type Series } from '../metrics/metric-reader.js';
import { type CountName, type Counts, SLOW_BOUNDS, tally } from './counts.js';
import { SELLING, shouldBeQuick, type Work, workOf } from './work.js';

type Amount = [CountName, number];

export const methodAndRoute = ({ method, route }: Series['labels']): string => `${method} ${route}`;

/** Reads the sale's counts from the metrics, so that the console and `/metrics` cannot disagree. */
@Injectable()
export class CountReader {
  constructor(private readonly reader: MetricReader) {}

  /** The counts since this process started. */
  async read(): Promise<Counts> {
    const read = (name: string) => this.reader.read(name);
    const [requests, durations, abandoned, refusals, changes, passedOver] = await Promise.all([
      read('http_requests_total'),
      read('http_request_duration_seconds'),
      read('http_abandoned_total'),
      read('http_refusals_total'),
      read('order_changes_total'),
      read('line_passed_over_total'),
    ]);
    return tally([
      ...byWork(requests, (work, { labels, value }) => [
        [`${work} requests`, value],
        [`${work} failed`, Number(labels.status) >= 500 ? value : 0],
      ]),
      ...byWork(abandoned, (work, { value }) => [
        [`${work} requests`, value],
        [`${work} failed`, value],
      ]),
      ...byWork(durations.filter(isSlowBucket), slowAnswers),
      ...byWork(refusals, (work, { labels, value }) =>
        SELLING.includes(work) ? [[`${work} refused ${labels.code}`, value]] : [],
      ),
      ...passedOver.map(({ value }): Amount => ['ordering refused passed_over', value]),
      ...changes.flatMap(({ labels: { type }, value }): Amount[] => [
        ['orders', type === 'placed' ? value : 0],
        ['payments', type === 'confirmed' ? value : 0],
      ]),
    ]);
  }
}

function byWork(all: Series[], amountsOf: (work: Work, series: Series) => Amount[]): Amount[] {
  return all.flatMap((series) => {
    const work = workOf(methodAndRoute(series.labels));
    return work ? amountsOf(work, series) : [];
  });
}

const isSlowBucket = ({ labels }: Series): boolean =>
  (labels.le === '+Inf' || SLOW_BOUNDS.some((bound) => bound === labels.le)) &&
  shouldBeQuick(methodAndRoute(labels));

/** Buckets are cumulative: the answers over a bound are all of them, less those within it. */
function slowAnswers(work: Work, { labels: { le }, value }: Series): Amount[] {
  if (le === '+Inf') return SLOW_BOUNDS.map((bound) => [`${work} over ${bound}`, value]);
  return [[`${work} over ${Number(le)}`, -value]];
}
