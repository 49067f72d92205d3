import { type CacheManagerStore, KeyvAdapter } from 'cache-manager';
import { redisInsStore } from 'cache-manager-ioredis-yet';
import { Keyv } from 'keyv';
import type { RedisConnection } from '../redis/index.js';

/**
 * The Redis store for cache-manager. This is the only use of cache-manager-ioredis-yet, which is
 * deprecated. It gets a client with only a few commands, because its `clear()` sends FLUSHDB, which
 * would also delete buffered writes. Keyv treats a failed command as a miss.
 */
export function redisStore(redis: RedisConnection): Keyv {
  const commands = {
    get: (key: string) => redis.run((client) => client.get(key)),
    set: (key: string, value: string, _unit: 'PX', ttlMs: number) =>
      redis.run((client) => client.set(key, value, 'PX', ttlMs)),
    del: (key: string) => redis.run((client) => client.del(key)),
    flushdb: () => Promise.reject(new Error('The display cache cannot be cleared; it expires.')),
  };
  const store = redisInsStore(commands as unknown as Parameters<typeof redisInsStore>[0]);
  return new Keyv({
    store: new KeyvAdapter(store as unknown as CacheManagerStore),
    namespace: redis.key('display'),
  });
}
