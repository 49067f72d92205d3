import {
  type Distribution,
  measureBreaker,
  type Metrics,
  type Tally,
} from '../observability/index.js';

const REASONS = ['timeout', 'breaker', 'overloaded', 'unavailable', 'error'] as const;

export type FallbackReason = (typeof REASONS)[number];

export class PartMetrics {
  private readonly durations: Distribution;
  private readonly fallbacks = new Map<FallbackReason, Tally>();

  constructor(metrics: Metrics, labels: { page: string; part: string }, isOpen: () => boolean) {
    this.durations = metrics.histogram({
      name: 'page_part_duration_seconds',
      help: 'Time that a page waited for one of its parts.',
      labels,
    });
    for (const reason of REASONS) {
      const tally = metrics.counter({
        name: 'page_part_fallbacks_total',
        help: 'Page parts that were answered with their fallback.',
        labels: { ...labels, reason },
      });
      this.fallbacks.set(reason, tally);
    }
    measureBreaker(metrics, `${labels.page}.${labels.part}`, isOpen);
  }

  record(milliseconds: number, fellBack: FallbackReason | undefined): void {
    this.durations.observe(milliseconds / 1000);
    if (fellBack) this.fallbacks.get(fellBack)?.add();
  }
}
