import { batchPerTurn } from '../lifecycle/index.js';
import { type RedisConnection, RedisScript } from '../redis/index.js';
import { BudgetedKeys, type RedisBudget, tidyScript, USAGE_INDEX } from '../redis-budget/index.js';
import { allowanceOf, type RateLimitRule } from './define-rate-limit.js';

/** One caller's current window. */
export interface Usage {
  /**
   * With this request. One that is past the limit is not stored: if the requests before it end in
   * 503s and are refunded, refusals alone could otherwise keep the allowance used up.
   */
  readonly requests: number;
  readonly msLeft: number;
}

/** A count is never discarded, or a flood of made-up callers would renew a guesser's allowance. */
const TIDY = tidyScript('local function discard() return false end');

/**
 * Counts a request for each key, and replies with two numbers for each: its `Usage`. The count is 0
 * if the caller has none, and there is no room for one. The index's writes stay off the disk and
 * replicas.
 *
 * KEYS: a usage index, then counts of its bucket, which may repeat.
 * ARGV: the rule's limit, its window in milliseconds, and the index's limit.
 */
const COUNT = new RedisScript<number[]>(`${USAGE_INDEX}
local limit, window, room = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local reply, index = {}

local function openWindow(key)
  redis.set_repl(redis.REPL_NONE)
  if not index then
    index = openIndex(KEYS[1])
    index.forgetExpired(#KEYS)
  end
  local hasRoom = index.bytes < room
  if hasRoom then index.add(key, 0, window) end
  redis.set_repl(redis.REPL_ALL)
  if not hasRoom then return 0 end
  redis.call('SET', key, 1, 'PX', ARGV[2])
  return 1
end

for i = 2, #KEYS do
  local key = KEYS[i]
  local msLeft, requests = redis.call('PTTL', key)
  if msLeft < 0 then
    requests, msLeft = openWindow(key), window
  else
    requests = redis.call('GET', key) + 1
    if requests <= limit then redis.call('INCR', key) end
  end
  reply[2 * i - 3], reply[2 * i - 2] = requests, msLeft
end
redis.set_repl(redis.REPL_NONE)
if index then index.close() end
return reply`);

/** KEYS: counts of one bucket, which may have expired meanwhile. */
const REFUND = new RedisScript<never[]>(`
for _, key in ipairs(KEYS) do
  if redis.call('EXISTS', key) == 1 then redis.call('DECR', key) end
end
return {}`);

/** What can be done to the counts of one hash slot. Each takes one script for a turn's requests. */
interface Bucket {
  readonly count: (key: string) => Promise<Usage | undefined>;
  readonly refund: (key: string) => Promise<void>;
}

/** One rule's counts in Redis, for all instances. */
export class SharedCounts {
  private readonly keys: BudgetedKeys;
  private readonly buckets: ReadonlyMap<string, Bucket>;

  constructor(
    private readonly rule: RateLimitRule,
    private readonly redis: RedisConnection,
    budget: RedisBudget,
  ) {
    this.keys = new BudgetedKeys(redis, budget, {
      family: 'rate',
      name: allowanceOf(rule),
      kind: 'rate-limits',
      tidy: TIDY,
    });
    const bucketOf = (index: string): Bucket => ({
      count: batchPerTurn((keys) => this.countAll(index, keys)),
      refund: batchPerTurn((keys) => redis.script(REFUND, keys)),
    });
    this.buckets = new Map(this.keys.share.spec.indexes.map((index) => [index, bucketOf(index)]));
  }

  /** `undefined` if Redis fails, or the rule's share of the budget has no room for another caller. */
  count(id: string): Promise<Usage | undefined> {
    const [key, index] = this.keys.keysOf(id);
    return this.buckets.get(index)!.count(key);
  }

  /** If Redis fails, the request stays counted. */
  refund(id: string): void {
    const [key, index] = this.keys.keysOf(id);
    this.buckets
      .get(index)!
      .refund(key)
      .catch(() => {});
  }

  private async countAll(index: string, keys: string[]): Promise<(Usage | undefined)[]> {
    const { share } = this.keys;
    const args = [this.rule.limit, this.rule.windowSeconds * 1000, share.limit];
    const reply = await this.redis.script(COUNT, [index, ...keys], args).catch(() => undefined);
    if (!reply) return [];
    return keys.map((_, at) => {
      const requests = reply[2 * at]!;
      return requests > 0 ? { requests, msLeft: reply[2 * at + 1]! } : void share.overflows.add();
    });
  }
}
