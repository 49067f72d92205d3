import { crc32 } from 'node:zlib';
import type { RedisConnection } from '../redis/index.js';
import type { DurableRedis } from './durable-redis.js';
import { ShardKeys } from './shard-keys.js';
import { Shard } from './shard.js';

/**
 * One hash tag for each shard, chosen to spread evenly over Cluster's slots. They are part of the
 * stored format. If their number could change, entries in the dropped shards would never drain.
 */
const TAGS = [18, 3, 65, 223, 19, 2, 64, 222, 265, 23, 218, 49, 264, 22, 219, 48];

export function createShards(
  { name, maxBacklog }: { name: string; maxBacklog: number },
  redis: RedisConnection,
  durable: DurableRedis,
): Shard[] {
  // On one master, more shards would only mean smaller batches.
  const tags = redis.address.topology === 'cluster' ? TAGS : TAGS.slice(0, 1);
  const capacity = Math.ceil(maxBacklog / tags.length);
  return tags.map((tag) => {
    const keys = new ShardKeys(redis.key(`buffer:${name}:{${tag}}`));
    return new Shard(keys, capacity, redis, durable);
  });
}

export function shardFor(shards: readonly Shard[], owner: string): Shard {
  return shards[shards.length === 1 ? 0 : crc32(owner) % shards.length]!;
}
