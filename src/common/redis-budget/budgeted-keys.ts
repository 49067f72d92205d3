import { crc32 } from 'node:zlib';
import type { RedisConnection } from '../redis/index.js';
import type { RedisBudget } from './redis-budget.js';
import type { Share, ShareSpec } from './share.js';

/** On Cluster the keys lie in this many hash slots: enough to spread, few enough to measure. */
const CLUSTER_BUCKETS = 16;

/** Plain keys named `<family>:{<name>:<bucket>}:<id>`, which have one share of the budget. */
export class BudgetedKeys {
  readonly share: Share;
  private readonly buckets: readonly string[];

  constructor(
    redis: RedisConnection,
    budget: RedisBudget,
    { family, name, ...spec }: Omit<ShareSpec, 'indexes'> & { family: string; name: string },
  ) {
    const length = redis.address.topology === 'cluster' ? CLUSTER_BUCKETS : 1;
    this.buckets = Array.from({ length }, (_, at) => redis.key(`${family}:{${name}:${at}}`));
    this.share = budget.open({ ...spec, indexes: this.buckets.map(indexOf) });
  }

  keysOf(id: string): [key: string, index: string] {
    const { buckets, share } = this;
    const at = buckets.length === 1 ? 0 : crc32(id) % buckets.length;
    return [`${buckets[at]}:${id}`, share.spec.indexes[at]!];
  }
}

const indexOf = (bucket: string) => `${bucket}/usage`;
