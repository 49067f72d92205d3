import type { Settings } from '../lifecycle/index.js';
import type { RedisConnection } from './redis-connection.js';
import type { RedisConnector } from './redis-connector.js';

/** The app's Redis connections, for a pattern of your own. They are closed at shutdown. */
export class RedisConnections {
  /** For data that must not be evicted, such as buffered writes and counters. */
  readonly main: RedisConnection;
  /** For data that may be evicted. It is `main`, unless `cacheRedisUrl` is set. */
  readonly cache: RedisConnection;

  constructor(
    private readonly connector: RedisConnector,
    { redisUrl, cacheRedisUrl }: Settings,
  ) {
    this.main = connector.open('redis', redisUrl);
    this.cache = cacheRedisUrl ? connector.open('redis-cache', cacheRedisUrl) : this.main;
  }

  /** Opens a second connection to the same Redis, for blocking commands such as XREAD BLOCK. */
  dedicated(like: RedisConnection): RedisConnection {
    return this.connector.dedicated(like);
  }
}
