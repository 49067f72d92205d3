import { RedisScript } from '../../redis/index.js';
import { PRELUDE } from './prelude.js';

/** How long others wait for a holder of a fill lease that has stopped renewing it. */
export const FILL_LEASE_MS = 3_000;
/** How long a fill token lasts after its last renewal, in an entry that has no value yet. */
const TOKEN_MS = 60_000;

export type ClaimReply = [
  value: Buffer | null,
  ttl: number,
  fresh: number,
  token: Buffer | null,
  holder: Buffer | null,
];

/**
 * A generation is a Redis key with a random value, which an entry records when it is stored. The
 * entry is valid only while each of its generations still has that value, so deleting one
 * generation invalidates any number of entries at once.
 *
 * KEYS of each script: the generation that all its entries share; then each entry, followed by
 * ARGV[1] generations of its own. `entryAt(n)` is the index of the nth entry.
 */
const ENTRIES = `${PRELUDE}
local own = tonumber(ARGV[1])
local count = (#KEYS - 1) / (own + 1)
local function entryAt(n) return 2 + (n - 1) * (own + 1) end
local function joinOwn(n, generationAt)
  local joined = ''
  for i = 1, own do joined = joined .. generationAt(KEYS[entryAt(n) + i]) end
  return joined
end
local function keepOwn(n, ms)
  for i = 1, own do redis.call('PEXPIRE', KEYS[entryAt(n) + i], ms, 'GT') end
end
`;

/**
 * Reads entries, and takes the fill lease of those that are missing or due for a refresh. A caller
 * that takes a lease over gets the same token as the slow holder, so whichever of them finishes
 * first stores its value.
 *
 * ARGV from 2: a unique name for the holder; then for each entry 0, or 1 to take the lease by
 * force, or the SHA-1 of a value to discard if the entry still has it.
 */
export const CLAIM = new RedisScript<ClaimReply[]>(`${ENTRIES}
local holder = ARGV[2]
local function generationAt(key)
  local generation = redis.call('GET', key)
  if not generation or generation:sub(1, 12) ~= server:sub(1, 12) then
    generation = server:sub(1, 12) .. holder
    redis.call('SET', key, generation, 'PX', ${TOKEN_MS})
  end
  return generation
end
local common, replies, leased = generationAt(KEYS[1]), {}, false
for n = 1, count do
  local key, insists = KEYS[entryAt(n)], ARGV[n + 2] == '1'
  local generation = common .. joinOwn(n, generationAt)
  local entry = redis.pcall('HMGET', key, 'generation', 'value', 'refreshAt', 'token', 'heldUntil', 'holder')
  if entry[1] ~= generation then
    redis.call('DEL', key)
    entry = {}
  end
  if #ARGV[n + 2] > 1 and entry[2] and redis.sha1hex(entry[2]) == ARGV[n + 2] then
    redis.call('HDEL', key, 'value', 'refreshAt')
    entry[2], entry[3] = false, false
  end
  local value, token = not insists and entry[2] or false, false
  local fresh = value and (tonumber(entry[3]) or 0) - now or 0
  if insists or (fresh <= 0 and (tonumber(entry[5]) or 0) <= now) then
    token, leased = entry[4] or holder, true
    redis.call('HSET', key, 'generation', generation, 'token', token,
      'holder', holder, 'heldUntil', now + ${FILL_LEASE_MS})
    if not entry[2] then redis.call('PEXPIRE', key, ${TOKEN_MS}) end
    keepOwn(n, ${TOKEN_MS})
  end
  replies[n] = { value, value and redis.call('PTTL', key) or 0, fresh, token, entry[6] or false }
end
if leased then redis.call('PEXPIRE', KEYS[1], ${TOKEN_MS}, 'GT') end
return replies`);

/** Extends each lease that its holder still has, and replies 1 for it. ARGV from 2: the holders. */
export const RENEW = new RedisScript<number[]>(`${ENTRIES}
local replies = {}
for n = 1, count do
  local key = KEYS[entryAt(n)]
  replies[n] = redis.pcall('HGET', key, 'holder') == ARGV[n + 1] and 1 or 0
  if replies[n] == 1 then
    redis.call('HSET', key, 'heldUntil', now + ${FILL_LEASE_MS})
    if redis.call('HEXISTS', key, 'value') == 0 then redis.call('PEXPIRE', key, ${TOKEN_MS}) end
    keepOwn(n, ${TOKEN_MS})
  end
end
redis.call('PEXPIRE', KEYS[1], ${TOKEN_MS}, 'GT')
return replies`);

/**
 * Stores each value whose token is still there, which an eviction would have removed. An empty
 * value gives the lease up instead, and with a ttl of -1 also removes the entry's older value.
 * Replies 1 for each entry that still had its token.
 *
 * ARGV from 2: for each entry token, holder, value, ttl, refresh after.
 */
export const FILL = new RedisScript<number[]>(`${ENTRIES}
local function generationAt(key) return redis.call('GET', key) or '' end
local common, replies, longest = generationAt(KEYS[1]), {}, 0
local isCurrent = common:sub(1, 12) == server:sub(1, 12)
for n = 1, count do
  local key, generation = KEYS[entryAt(n)], common .. joinOwn(n, generationAt)
  local token, holder, value, ttl, refreshAfter = unpack(ARGV, n * 5 - 3, n * 5 + 1)
  local entry = redis.pcall('HMGET', key, 'generation', 'token', 'holder')
  replies[n] = 0
  if isCurrent and entry[1] == generation and entry[2] == token then
    replies[n] = 1
    if value ~= '' then
      redis.call('DEL', key)
      redis.call('HSET', key, 'generation', generation, 'value', value, 'refreshAt', now + refreshAfter)
      redis.call('PEXPIRE', key, ttl)
      keepOwn(n, ttl)
      longest = math.max(longest, tonumber(ttl))
    elseif entry[3] == holder then
      redis.call('HDEL', key, 'holder', 'heldUntil')
      if ttl == '-1' then redis.call('HDEL', key, 'value', 'refreshAt') end
    end
  end
end
if longest > 0 then redis.call('PEXPIRE', KEYS[1], longest, 'GT') end
return replies`);

/**
 * KEYS: entries, whose fill leases go with them; or generations, which invalidates their entries.
 */
export const REMOVE = new RedisScript<number>(`${PRELUDE}
return redis.call('DEL', unpack(KEYS))`);
