import { Redis as Client } from 'ioredis';
import { DURABLE, prepareRedis, redisUrl } from '../servers/redis.js';
import { generateSecret } from '../servers/secrets.js';
import { claimPlace, Throwaway } from './throwaway.js';

class Redis extends Throwaway {
  /** @type {Client | undefined} */
  #client;

  constructor(launch, place, password) {
    super(launch, place);
    this.password = password;
    this.url = redisUrl({ port: this.port, password });
  }

  /**
   * Sends one command, such as `call('XLEN', key)`, and gives its plain RESP2 reply.
   * @returns {Promise<any>}
   */
  call(command, ...args) {
    if (!this.#client || this.#client.status === 'end') {
      this.#client = new Client(this.url, {
        protocol: 2,
        retryStrategy: null,
        enableReadyCheck: false,
      });
      // The failed command reports it.
      this.#client.on('error', () => {});
    }
    return this.#client.call(command, ...args);
  }

  async kill() {
    await super.kill();
    if (this.#client?.status !== 'end') this.#client?.disconnect();
    this.#client = undefined;
  }
}

/**
 * A throw-away Redis: append-only, synced at every write and never evicting, unless `durable` is
 * false, when it keeps nothing on disk.
 * @param {{ args?: string[], durable?: boolean, password?: string, config?: string[] }} [options]
 */
export function startRedis({ durable = true, config = [], ...options } = {}) {
  return startRedisProcess({
    ...options,
    config: ['save ""', ...(durable ? DURABLE : []), ...config],
  });
}

/** A `redis-server` with no settings but these, an address and a password. */
export async function startRedisProcess({ password = generateSecret(), config, args }) {
  const place = await claimPlace('redis', process.env.TEST_REDIS_DIR);
  const launch = await prepareRedis({ ...place, password, config, args });
  return new Redis(launch, place, password).open();
}
