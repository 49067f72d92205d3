import type { Settings, Shutdown, TimeLimits } from '../lifecycle/index.js';
import { type Health, measureBreaker, type Metrics, Outage } from '../observability/index.js';
import { RedisConnection } from './redis-connection.js';
import { parseRedisUrl, type RedisAddress } from './redis-url.js';

/** Opens the app's Redis connections, reports on them, and closes them at shutdown. */
export class RedisConnections {
  /** For what must last: buffered writes, counts. */
  readonly main: RedisConnection;
  /** For what may be evicted. The same connection, unless the cache has a Redis of its own. */
  readonly cache: RedisConnection;

  constructor(
    private readonly settings: Settings,
    private readonly shutdown: Shutdown,
    private readonly metrics: Metrics,
    private readonly health: Health,
    private readonly limits: TimeLimits,
  ) {
    const { redisUrl, cacheRedisUrl } = settings;
    this.main = this.open('redis', redisUrl);
    this.cache = cacheRedisUrl ? this.open('redis-cache', cacheRedisUrl) : this.main;
  }

  /** Connects to another server, which health and metrics then show under `name`. */
  open(name: string, url: string): RedisConnection {
    const connection = this.connect(parseRedisUrl(url), true);
    const outage = new Outage(name);
    const begin = (cause: unknown) => !this.shutdown.signal.aborted && outage.begin(cause);
    connection.client
      .on('error', begin)
      .on('close', () => begin('the connection closed'))
      .on('ready', () => outage.end());
    this.health.register(name, () => ({ status: connection.isUp ? 'up' : 'down' }));
    measureBreaker(this.metrics, name, () => !connection.isUp);
    return connection;
  }

  /** A second connection to the same Redis, for commands that block theirs: XREAD BLOCK, WAIT. */
  dedicated(like: RedisConnection): RedisConnection {
    return this.connect(like.address, false);
  }

  private connect(address: RedisAddress, autoPipelining: boolean): RedisConnection {
    const calls = this.metrics.counter({ name: 'redis_calls_total', help: 'Calls sent to Redis.' });
    const connection = new RedisConnection(
      address,
      this.settings.keyPrefix,
      calls,
      autoPipelining,
      this.limits.redisCommandMs,
    );
    this.shutdown.on('close', () => connection.close());
    return connection;
  }
}
