import { Injectable, Logger } from '@nestjs/common';
import { Clock } from '../../lifecycle/index.js';
import { groupBy } from '../../lists/index.js';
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
import { ADD_TO_SKETCH } from './redis-flushes.js';
import { VisitorTables } from './visitor-tables.js';

/** If a reload makes no progress for this long, another instance may start a new one. */
export const RELOAD_LEASE_SECONDS = 4;

/**
 * Builds a script for one step of a reload, which also renews the reload's lease.
 * ARGV[1]: the reload's token. ARGV[2]: how many steps it has made. If Redis has other values, it
 * has lost data again or another reload has taken over, and the script returns nil.
 */
const reloadStep = (body: string) =>
  new RedisScript<number | null>(`${PRELUDE}
local token, step = unpack(redis.call('HMGET', state, 'seed', 'step'))
if token ~= ARGV[1] or step ~= ARGV[2] then return false end
redis.call('HSET', state, 'step', step + 1, 'until', now() + ${RELOAD_LEASE_SECONDS})
${body}`);

/** Deletes up to 1,000 of the counters' old keys, and returns how many. */
const CLEAR = reloadStep(`
local old = redis.call('SPOP', registry, 1000)
if #old > 0 then redis.call('UNLINK', unpack(old)) end
return #old`);

/**
 * Runs one write command. KEYS[3…]: the keys that it writes.
 * ARGV[3]: when KEYS[3] expires, or 0 for never. ARGV[4…]: the command and its arguments.
 */
const WRITE = reloadStep(`
redis.call('SADD', registry, unpack(KEYS, 3))
redis.call(unpack(ARGV, 4))
if ARGV[3] ~= '0' then redis.call('PEXPIREAT', KEYS[3], ARGV[3]) end
return 1`);

/** Adds visitors to sketches. KEYS[3…]: the sketches. ARGV[3…]: the hashes for each. */
const ADD_VISITORS = reloadStep(`${ADD_TO_SKETCH}
if not intact({unpack(KEYS, 3)}) then return false end
redis.call('SADD', registry, unpack(KEYS, 3))
for i = 3, #KEYS do addToSketch(KEYS[i], ARGV[i]) end
return 1`);

/** Makes the reload's token Redis's checkpoint token, which lets checkpoints run again. */
const FINISH = reloadStep(`
redis.call('HDEL', state, 'seed', 'step')
return redis.call('HSET', state, 'is', token)`);

type Step = (
  script: RedisScript<number | null>,
  keys?: string[],
  args?: ScriptArgument[],
) => Promise<number>;

/**
 * Copies the totals and visitors from MySQL to Redis, a page at a time. The tables cannot change
 * meanwhile: a checkpoint adds to them only if Redis has MySQL's token, and the reload stores that
 * token as its last step.
 */
@Injectable()
export class Reloader {
  private readonly logger = new Logger(Reloader.name);
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;
  private readonly reloads: Tally;

  constructor(
    { main }: RedisConnections,
    private readonly tables: CounterTables,
    private readonly visitors: VisitorTables,
    metrics: Metrics,
    private readonly clock: Clock,
  ) {
    this.redis = main;
    this.keys = new CounterKeys(main);
    this.reloads = metrics.counter({
      name: 'counter_seeds_total',
      help: 'Times that Redis was given the counts from MySQL.',
    });
  }

  async reload(token: string): Promise<void> {
    let steps = 0;
    const step: Step = async (script, keys = [], args = []) => {
      const allKeys = [...this.keys.fixed, ...keys];
      const reply = await this.redis.script(script, allKeys, [token, steps++, ...args]);
      if (reply === null) throw new Error('Redis lost the counts again while they were reloaded.');
      return reply;
    };
    while ((await step(CLEAR)) > 0);
    const totals = await this.copyTotals(step);
    await this.copySnapshots(step);
    await this.replayJournal(step);
    await this.copyRemovals(step);
    await step(FINISH);
    this.reloads.add();
    if (totals > 0) this.logger.log(`Restored ${totals} totals to Redis from MySQL.`);
  }

  private async copyTotals(step: Step): Promise<number> {
    let copied = 0;
    for await (const [setName, rows] of this.tables.totals(oldestDayKept(this.clock.now()))) {
      const key = this.keys.sortedSet(setName);
      const scores = rows.flatMap(({ total, item }) => [total, item]);
      await step(WRITE, [key], [expiryOf(setName), 'ZADD', key, ...scores]);
      copied += rows.length;
    }
    return copied;
  }

  private async copyRemovals(step: Step): Promise<void> {
    for await (const [counter, rows] of this.tables.removals()) {
      const key = this.keys.removed(counter);
      await step(WRITE, [key], [0, 'SADD', key, ...rows.map(({ item }) => item)]);
    }
  }

  private async copySnapshots(step: Step): Promise<void> {
    for await (const [counter, rows] of this.visitors.snapshots()) {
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

  private async replayJournal(step: Step): Promise<void> {
    for await (const [counter, rows] of this.visitors.journal()) {
      const bySketch = groupBy(rows, ({ item }) => this.keys.sketch(counter, item.toString()));
      const lists = [...bySketch.values()].map((some) => some.map(({ hashes }) => hashes));
      await step(
        ADD_VISITORS,
        [...bySketch.keys()],
        lists.map((list) => Buffer.concat(list)),
      );
    }
  }
}
