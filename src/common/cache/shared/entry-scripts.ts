import { RedisScript } from '../../redis/index.js';
import { PRELUDE } from './prelude.js';

/** How long others wait for the holder of a fill lease. */
export const FILL_LEASE_MS = 3_000;
/** How long a token lasts where there is no value beside it, and so the slowest load that is kept. */
const TOKEN_MS = 60_000;

export type ClaimReply = [value: Buffer | null, ttl: number, fresh: number, token: Buffer | null];

/**
 * Reads entries, and takes the fill lease of those that are missing or due for a refresh.
 * Whoever takes over from a slow holder shares its token, so the first to finish fills.
 *
 * KEYS: the generation, then entries. ARGV: a unique holder, then for each entry 1 to insist.
 */
export const CLAIM = new RedisScript<ClaimReply[]>(`${PRELUDE}
local generation = redis.call('GET', KEYS[1])
if not generation or generation:sub(1, 12) ~= server:sub(1, 12) then
  generation = server:sub(1, 12) .. ARGV[1]
  redis.call('SET', KEYS[1], generation, 'PX', ${TOKEN_MS})
end
local replies, leased = {}, false
for i = 2, #KEYS do
  local key, insists = KEYS[i], ARGV[i] == '1'
  local entry = redis.pcall('HMGET', key, 'generation', 'value', 'refreshAt', 'token', 'heldUntil')
  if entry[1] ~= generation then
    redis.call('DEL', key)
    entry = {}
  end
  local value, token = not insists and entry[2] or false, false
  local fresh = value and (tonumber(entry[3]) or 0) - now or 0
  if insists or (fresh <= 0 and (tonumber(entry[5]) or 0) <= now) then
    token, leased = entry[4] or ARGV[1], true
    redis.call('HSET', key, 'generation', generation, 'token', token,
      'holder', ARGV[1], 'heldUntil', now + ${FILL_LEASE_MS})
    if not entry[2] then redis.call('PEXPIRE', key, ${TOKEN_MS}) end
  end
  replies[i - 1] = { value, value and redis.call('PTTL', key) or 0, fresh, token }
end
if leased then redis.call('PEXPIRE', KEYS[1], ${TOKEN_MS}, 'GT') end
return replies`);

/**
 * Stores each value whose token is still there, which an eviction would have removed. An empty
 * value gives the lease up instead. Replies 1 for each that it stored.
 *
 * KEYS: the generation, then entries. ARGV: for each entry token, holder, value, ttl, refresh after.
 */
export const FILL = new RedisScript<number[]>(`${PRELUDE}
local generation = redis.call('GET', KEYS[1]) or ''
local isCurrent = generation:sub(1, 12) == server:sub(1, 12)
local replies, longest = {}, 0
for i = 2, #KEYS do
  local key = KEYS[i]
  local token, holder, value, ttl, refreshAfter = unpack(ARGV, i * 5 - 9, i * 5 - 5)
  local entry = redis.pcall('HMGET', key, 'generation', 'token', 'holder')
  replies[i - 1] = 0
  if isCurrent and entry[1] == generation and entry[2] == token then
    if value ~= '' then
      redis.call('DEL', key)
      redis.call('HSET', key, 'generation', generation, 'value', value, 'refreshAt', now + refreshAfter)
      redis.call('PEXPIRE', key, ttl)
      replies[i - 1], longest = 1, math.max(longest, tonumber(ttl))
    elseif entry[3] == holder then
      redis.call('HDEL', key, 'holder', 'heldUntil')
    end
  end
end
if longest > 0 then redis.call('PEXPIRE', KEYS[1], longest, 'GT') end
return replies`);

/** KEYS: entries, each of which goes with its lease; or a generation, which voids its entries. */
export const REMOVE = new RedisScript<number>(`${PRELUDE}
return redis.call('DEL', unpack(KEYS))`);
