import { Injectable } from '@nestjs/common';
import {
  type RedisConnection,
  RedisConnections,
  RedisScript,
  SERVER_ID,
} from '../../redis/index.js';
import { Timeline } from '../../timeline/index.js';
import { totalsUnknown } from './redis-reads.js';
import { CounterKeys, PRELUDE } from './keys.js';
import { RELOAD_LEASE_SECONDS } from './reloader.js';
import type { Snapshot } from './visitor-tables.js';

/**
 * After Redis may have lost data, reads fail until every log writer has resent its flushes, but for
 * no longer than this, since a log writer's process may be dead.
 */
const CATCH_UP_SECONDS = 6;

/**
 * Checks that Redis has MySQL's token, stores the next token, and registers the log writer.
 * `CounterKeys` describes the fields of `state`.
 * ARGV: MySQL's token, the next token, the log writer's id, the number of its last flush in MySQL,
 * the ids of all log writers, and the database's timeline.
 */
const ADVANCE = new RedisScript<number | 'reloading' | 'lost'>(`${PRELUDE}${SERVER_ID}
local token, field = ARGV[1], 'w:' .. ARGV[3]
local was, is, reloadToken, deadline, verified, lastInRedis, timeline =
  unpack(redis.call('HMGET', state, 'was', 'is', 'seed', 'until', 'server', field, 'timeline'))
local isRestored = tonumber(ARGV[6]) > tonumber(timeline or 0)

-- Either token is valid: MySQL has the new one if the last checkpoint committed, or else the old.
-- A backup from before that checkpoint has the old token too, so a new timeline always reloads.
if isRestored or (token ~= was and token ~= is) then
  if not isRestored and reloadToken == token and now() < tonumber(deadline) then return 'reloading' end
  redis.call('DEL', state)
  redis.call('HSET', state, 'seed', ARGV[2], 'step', 0, 'until', now() + ${RELOAD_LEASE_SECONDS})
  redis.call('HSET', state, 'timeline', isRestored and ARGV[6] or timeline or 0)
  return 'lost'
end

lastInRedis = math.max(tonumber(lastInRedis or 0), tonumber(ARGV[4]))
redis.call('HSET', state, 'was', token, 'is', ARGV[2], field, lastInRedis)
if verified ~= server then
  redis.call('HSET', state, 'server', server, 'awaited', ARGV[5], 'until', now() + ${CATCH_UP_SECONDS})
end
for _, name in ipairs(redis.call('HKEYS', state)) do
  if name:sub(1, 2) == 'w:' and not ARGV[5]:find(name:sub(3)) then redis.call('HDEL', state, name) end
end
return lastInRedis`);

/**
 * Returns the recent visitors and the sketches of some keys, or nil if Redis has lost data.
 * KEYS[3]: the hash of recent visitors. KEYS[4…]: the sketches. ARGV: the token, then the keys.
 */
const COPY_VISITORS = new RedisScript<[(Buffer | null)[], (Buffer | null)[]] | null>(`${PRELUDE}
if redis.call('HGET', state, 'is') ~= ARGV[1] or not intact({unpack(KEYS, 3)}) then return false end
return {redis.call('HMGET', KEYS[3], unpack(ARGV, 2)), redis.call('MGET', unpack(KEYS, 4))}`);

export interface Advance {
  readonly token: string;
  readonly nextToken: string;
  readonly writer: string;
  /** The number of the log writer's last flush in MySQL. */
  readonly lastInMysql: number;
  /** The ids of all log writers that MySQL knows, and this one's. Redis forgets any other. */
  readonly writers: readonly string[];
}

/**
 * Detects that Redis has lost data. Each checkpoint writes one random token to Redis and then to
 * MySQL. If Redis has MySQL's token, it has every flush that MySQL has. If not, its totals must be
 * reloaded from MySQL.
 */
@Injectable()
export class CheckpointTokens {
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;

  constructor(
    { main }: RedisConnections,
    private readonly timeline: Timeline,
  ) {
    this.redis = main;
    this.keys = new CounterKeys(main);
  }

  /**
   * Returns one of:
   * - the number of the log writer's last flush in Redis, if Redis has MySQL's token;
   * - `lost`, if it does not. The caller must then reload Redis, using `nextToken`;
   * - `reloading`, if another instance is already reloading Redis.
   */
  advance({ token, nextToken, writer, lastInMysql, writers }: Advance) {
    const list = writers.map((each) => `${each},`).join('');
    return this.redis.script(ADVANCE, this.keys.fixed, [
      token,
      nextToken,
      writer,
      lastInMysql,
      list,
      this.timeline.firstId,
    ]);
  }

  async copyVisitors(token: string, counter: string, keys: string[]): Promise<Snapshot[]> {
    const sketches = keys.map((key) => this.keys.sketch(counter, key));
    const reply = await this.redis.scriptBuffers(
      COPY_VISITORS,
      [...this.keys.fixed, this.keys.recent(counter), ...sketches],
      [token, ...keys],
    );
    if (!reply) throw totalsUnknown();
    return keys.map((key, index) => ({
      name: counter,
      item: Buffer.from(key),
      recent: reply[0][index] ?? Buffer.alloc(0),
      sketch: reply[1][index] ?? null,
    }));
  }
}
