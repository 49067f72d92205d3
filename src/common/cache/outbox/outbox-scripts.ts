// KEYS of each script: the outbox, a sorted set of entries whose scores are when they are due.
import { RedisScript } from '../../redis/index.js';
import { PRELUDE } from '../shared/prelude.js';

/** ARGV: pairs of an entry and the milliseconds until it is due, or '' to remove it. */
export const UPDATE = new RedisScript<number>(`${PRELUDE}
for i = 1, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('ZREM', KEYS[1], ARGV[i])
  else
    redis.call('ZADD', KEYS[1], now + ARGV[i + 1], ARGV[i])
  end
end
return 0`);

/**
 * Replies with Redis's time and, as entries and scores in turn, those that are due by ARGV[1]
 * milliseconds from now. ARGV[2] is the lowest score to read, and ARGV[3] about how many. A page
 * ends with all entries of its last score, so that the next can begin above that score.
 */
export const READ = new RedisScript<[now: number, entries: string[]]>(`${PRELUDE}
local latest = ARGV[1] == 'inf' and '+inf' or now + ARGV[1]
local last = redis.call('ZRANGE', KEYS[1], ARGV[2], latest, 'BYSCORE', 'LIMIT', ARGV[3], 1, 'WITHSCORES')
return { now, redis.call('ZRANGE', KEYS[1], ARGV[2], last[2] or latest, 'BYSCORE', 'WITHSCORES') }`);

/** Removes entries, unless their writer has put them off since. ARGV: entries and scores in turn. */
export const REMOVE_UNCHANGED = new RedisScript<number>(`${PRELUDE}
for i = 1, #ARGV, 2 do
  if redis.call('ZSCORE', KEYS[1], ARGV[i]) == ARGV[i + 1] then redis.call('ZREM', KEYS[1], ARGV[i]) end
end
return 0`);
