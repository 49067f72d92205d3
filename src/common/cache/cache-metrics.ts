import type { Metrics } from '../observability/index.js';

export type CacheMetrics = ReturnType<typeof cacheMetrics>;

/** Each counts keys, so a read of many adds one for each. */
export function cacheMetrics(metrics: Metrics, cache: string) {
  const count = (name: string, help: string, labels = {}) =>
    metrics.counter({ name: `cache_${name}_total`, help, labels: { cache, ...labels } });
  const hits = (tier: string) => count('hits', 'Reads answered by a tier.', { tier });
  return {
    localHits: hits('l1'),
    sharedHits: hits('l2'),
    joined: count('joined_reads', "Reads that shared another caller's look-up or load."),
    loads: count('loads', 'Keys that the method was asked for.'),
    rejectedFills: count(
      'rejected_fills',
      'Loads that were not kept, since an eviction or another load overtook them.',
    ),
    bloomRefusals: count('bloom_refusals', 'Reads of ids that the bloom filter knew to be absent.'),
    oversized: count('oversized', 'Values too large to cache.'),
    servedExpired: count('served_expired', 'Expired entries served because their loader failed.'),
    checks: count('checks', 'Hits that the checker compared with the loader.'),
    staleEntries: count('stale_entries', 'Outdated entries that the checker found and evicted.'),
    evictionWait: metrics.histogram({
      name: 'cache_eviction_wait_seconds',
      help: 'Time from a commit until every instance had evicted.',
      labels: { cache },
    }),
  };
}
