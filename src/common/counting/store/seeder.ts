import { Injectable, Logger } from '@nestjs/common';
import { Metrics, type Tally } from '../../observability/index.js';
import {
  type RedisConnection,
  RedisConnections,
  RedisScript,
  type ScriptArgument,
} from '../../redis/index.js';
import { expiryOf, oldestDayKept } from '../cells.js';
import { CounterTables } from './counter-tables.js';
import { CounterKeys, PRELUDE } from './keys.js';

/** After this long without a step, another instance may start the seeding again. */
export const SEED_LEASE_SECONDS = 4;

/** ARGV[1], ARGV[2]: the seeding's mark, and how many steps it has made. Nil if either differs. */
const seedStep = (body: string) =>
  new RedisScript<number | null>(`${PRELUDE}
local seed, step = unpack(redis.call('HMGET', state, 'seed', 'step'))
if seed ~= ARGV[1] or step ~= ARGV[2] then return false end
redis.call('HSET', state, 'step', step + 1, 'until', now() + ${SEED_LEASE_SECONDS})
${body}`);

/** Removes some of the old keys, and gives how many. */
const CLEAR = seedStep(`
local old = redis.call('SPOP', registry, 1000)
if #old > 0 then redis.call('UNLINK', unpack(old)) end
return #old`);

/** KEYS[3…]: what the command writes. ARGV[3…]: when that expires, then the command. */
const WRITE = seedStep(`
redis.call('SADD', registry, unpack(KEYS, 3))
redis.call(unpack(ARGV, 4))
if ARGV[3] ~= '0' then redis.call('PEXPIREAT', KEYS[3], ARGV[3]) end
return 1`);

const FINISH = seedStep(`
redis.call('HDEL', state, 'seed', 'step')
return redis.call('HSET', state, 'is', seed)`);

type Step = (
  script: RedisScript<number | null>,
  keys?: string[],
  args?: ScriptArgument[],
) => Promise<number>;

/**
 * Copies the counts from MySQL to Redis, a page at a time. The tables stand still meanwhile,
 * since a checkpoint needs a Redis with MySQL's mark, and this one gets it last.
 */
@Injectable()
export class Seeder {
  private readonly logger = new Logger(Seeder.name);
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;
  private readonly seeds: Tally;

  constructor(
    { main }: RedisConnections,
    private readonly tables: CounterTables,
    metrics: Metrics,
  ) {
    this.redis = main;
    this.keys = new CounterKeys(main);
    this.seeds = metrics.counter({
      name: 'counter_seeds_total',
      help: 'Times that Redis was given the counts from MySQL.',
    });
  }

  async seed(mark: string): Promise<void> {
    let steps = 0;
    const step: Step = async (script, keys = [], args = []) => {
      const allKeys = [...this.keys.fixed, ...keys];
      const reply = await this.redis.script(script, allKeys, [mark, steps++, ...args]);
      if (reply === null) throw new Error('Redis lost the counts again while they were seeded.');
      return reply;
    };
    while ((await step(CLEAR)) > 0);
    const totals = await this.copyTotals(step);
    await this.copyVisitors(step);
    await step(FINISH);
    this.seeds.add();
    if (totals > 0) this.logger.log(`Restored ${totals} totals to Redis from MySQL.`);
  }

  private async copyTotals(step: Step): Promise<number> {
    let copied = 0;
    for await (const [board, rows] of this.tables.totals(oldestDayKept())) {
      const key = this.keys.board(board);
      const scores = rows.flatMap(({ total, item }) => [total, item]);
      await step(WRITE, [key], [expiryOf(board), 'ZADD', key, ...scores]);
      copied += rows.length;
    }
    return copied;
  }

  private async copyVisitors(step: Step): Promise<void> {
    for await (const [counter, rows] of this.tables.visitors()) {
      const hash = this.keys.recent(counter);
      const fields = rows.flatMap(({ item, recent }) => [item, recent]);
      await step(WRITE, [hash], [0, 'HSET', hash, ...fields]);
      const sketches = rows.flatMap(({ item, sketch }) =>
        sketch ? [[this.keys.sketch(counter, item.toString()), sketch] as const] : [],
      );
      const keys = sketches.map(([key]) => key);
      if (keys.length > 0) await step(WRITE, keys, [0, 'MSET', ...sketches.flat()]);
    }
  }
}
