import { Injectable } from '@nestjs/common';
import { type RedisConnection, RedisConnections, RedisScript } from '../../redis/index.js';
import { totalsUnknown } from './redis-reads.js';
import { CounterKeys, PRELUDE } from './keys.js';
import { SEED_LEASE_SECONDS } from './seeder.js';
import type { VisitorsRow } from './counter-tables.js';

/** How long readers wait for a writer that may be dead to send its flushes again. */
const CATCH_UP_SECONDS = 6;

/** ARGV: MySQL's mark, the next mark, the writer, its number in MySQL, every writer. */
const ADVANCE = new RedisScript<number | 'seeding' | 'lost'>(`${PRELUDE}
local stored, field = ARGV[1], 'w:' .. ARGV[3]
local was, is, seed, deadline, verified, taken =
  unpack(redis.call('HMGET', state, 'was', 'is', 'seed', 'until', 'server', field))

-- The last checkpoint left both marks, since it could not know whether it would commit.
if stored ~= was and stored ~= is then
  if seed == stored and now() < tonumber(deadline) then return 'seeding' end
  redis.call('DEL', state)
  redis.call('HSET', state, 'seed', ARGV[2], 'step', 0, 'until', now() + ${SEED_LEASE_SECONDS})
  return 'lost'
end

taken = math.max(tonumber(taken or 0), tonumber(ARGV[4]))
redis.call('HSET', state, 'was', stored, 'is', ARGV[2], field, taken)
local current = server()
if verified ~= current then
  redis.call('HSET', state, 'server', current, 'awaited', ARGV[5], 'until', now() + ${CATCH_UP_SECONDS})
end
for _, name in ipairs(redis.call('HKEYS', state)) do
  if name:sub(1, 2) == 'w:' and not ARGV[5]:find(name:sub(3)) then redis.call('HDEL', state, name) end
end
return taken`);

/** KEYS[3]: recent visitors; then the sketches. ARGV: the mark, then the keys. */
const COPY_VISITORS = new RedisScript<[(Buffer | null)[], (Buffer | null)[]] | null>(`${PRELUDE}
if redis.call('HGET', state, 'is') ~= ARGV[1] or not intact({unpack(KEYS, 3)}) then return false end
return {redis.call('HMGET', KEYS[3], unpack(ARGV, 2)), redis.call('MGET', unpack(KEYS, 4))}`);

export interface Advance {
  readonly mark: string;
  readonly nextMark: string;
  readonly writer: string;
  /** The number of the writer's last flush in MySQL. */
  readonly stored: number;
  /** Every writer. Redis forgets the others. */
  readonly writers: readonly string[];
}

/**
 * Redis's side of a checkpoint. Each one leaves a random mark in Redis and then in MySQL, so a
 * Redis that shows MySQL's mark holds all that MySQL does, and any other has to be seeded.
 */
@Injectable()
export class RedisMarks {
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;

  constructor({ main }: RedisConnections) {
    this.redis = main;
    this.keys = new CounterKeys(main);
  }

  /**
   * Gives the number of the writer's last flush in Redis; or `lost`, and the caller is to seed
   * Redis under the next mark; or `seeding`, while another instance does so.
   */
  advance({ mark, nextMark, writer, stored, writers }: Advance) {
    const list = writers.map((each) => `${each},`).join('');
    return this.redis.script(ADVANCE, this.keys.fixed, [mark, nextMark, writer, stored, list]);
  }

  async copyVisitors(mark: string, counter: string, keys: string[]): Promise<VisitorsRow[]> {
    const sketches = keys.map((key) => this.keys.sketch(counter, key));
    const reply = await this.redis.scriptBuffers(
      COPY_VISITORS,
      [...this.keys.fixed, this.keys.recent(counter), ...sketches],
      [mark, ...keys],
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
