import { crc32 } from 'node:zlib';
import type { RedisConnection } from '../redis/index.js';
import type { DurableRedis } from './durable-redis.js';
import { Shard } from './shard.js';

/**
 * Hash tags whose slots lie evenly over the range. They are part of the stored format: a count
 * that was a setting, or followed the number of masters, would strand entries when it changed.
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
  return tags.map(
    (tag) => new Shard(redis.key(`buffer:${name}:{${tag}}`), capacity, redis, durable),
  );
}

export function shardFor(shards: readonly Shard[], owner: string): Shard {
  return shards[shards.length === 1 ? 0 : crc32(owner) % shards.length]!;
}
