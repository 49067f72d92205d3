import { RedisScript } from '../../redis/index.js';
import { PRELUDE } from '../shared/prelude.js';
import { LOCAL_LEASE_MS } from './local-lease.js';

const KEPT_ENTRIES = 2_000;
/** Five bytes each, so the table takes 5 MB. */
export const TAG_SLOTS = 2 ** 20 - 8;
const KEPT_MS = 24 * 60 * 60 * 1000;

/**
 * KEYS of each script: the registry of instances, a hash; the log, a stream numbered 1, 2, 3 and so
 * on; and the table of evicted tags, a string. If the registry is missing, or was written by
 * another Redis server, a new epoch begins. An instance that sees a new epoch drops all of its L1.
 */
const OPEN = `${PRELUDE}
local registry, log = KEYS[1], KEYS[2]
local storedBy, born, last = unpack(redis.call('HMGET', registry, 'server', 'born', 'last'))
if storedBy ~= server then
  born, last = time[1] .. string.format('%06d', time[2]), 0
  redis.call('DEL', unpack(KEYS))
  redis.call('HSET', registry, 'server', server, 'born', born, 'last', last)
  redis.call('PEXPIRE', registry, ${KEPT_MS})
end
local epoch = server .. born
last = tonumber(last)
`;

/**
 * Also opens the table of evicted tags. Slot 0 holds one more than the sequence number up to which
 * any tag may have been evicted. If the table is missing, that is true of all the log so far.
 */
const OPEN_TAGS = `${OPEN}
local tags = KEYS[3]
local function slot(n) return redis.call('BITFIELD', tags, 'GET', 'u40', '#' .. n)[1] end
local function setSlot(n, value) redis.call('BITFIELD', tags, 'SET', 'u40', '#' .. n, value) end
if slot(0) == 0 then setSlot(0, last + 1) end
redis.call('PEXPIRE', tags, ${KEPT_MS})
`;

/** ARGV: each entry, followed by the slots of the tags that it evicts, or by 'all'. */
export const APPEND = new RedisScript<[epoch: string, last: number]>(`${OPEN_TAGS}
redis.call('HSET', registry, 'last', last + #ARGV / 2)
for i = 1, #ARGV, 2 do
  last = last + 1
  if ARGV[i + 1] == 'all' then setSlot(0, last + 1) end
  for n in ARGV[i + 1]:gmatch('%d+') do setSlot(n, last) end
  redis.call('XADD', log, 'MAXLEN', '~', ${KEPT_ENTRIES}, last, 'evict', ARGV[i])
end
redis.call('PEXPIRE', log, ${KEPT_MS})
return { epoch, last }`);

/**
 * Replies 1 for each stamp none of whose tags has been evicted since its position.
 * ARGV: for each stamp its epoch, its sequence number, and the two slots of each of its tags.
 */
export const VALIDATE = new RedisScript<
  [epoch: string, last: number, valid: number[]]
>(`${OPEN_TAGS}
local function isValid(since, slots)
  if since + 1 < slot(0) then return false end
  for first, second in slots:gmatch('(%d+) (%d+)') do
    if slot(first) > since and slot(second) > since then return false end
  end
  return true
end
local replies = {}
for i = 1, #ARGV, 3 do
  table.insert(replies, ARGV[i] == epoch and isValid(tonumber(ARGV[i + 1]), ARGV[i + 2]) and 1 or 0)
end
return { epoch, last, replies }`);

/**
 * Renews an instance's lease, and records how far it has applied the log. It also replies with the
 * heartbeat of each binlog follower. ARGV: the instance, its epoch and its position.
 */
export const REGISTER = new RedisScript<
  [epoch: string, last: number, now: number, heartbeats: [follower: string, at: string][]]
>(
  `${OPEN}
local position = ARGV[2] == epoch and ARGV[3] or last
redis.call('HSET', registry, 'instance:' .. ARGV[1], position .. ' ' .. (now + ${LOCAL_LEASE_MS}))
if redis.call('PTTL', registry) < ${KEPT_MS / 2} then redis.call('PEXPIRE', registry, ${KEPT_MS}) end
local fields, heartbeats = redis.call('HGETALL', registry), {}
for i = 1, #fields, 2 do
  local follower = fields[i]:match('^binlog:(.*)')
  if follower then table.insert(heartbeats, { follower, fields[i + 1] }) end
end
return { epoch, last, now, heartbeats }`,
);

/** ARGV: the instance. */
export const DEREGISTER = new RedisScript<number>(`${OPEN}
return redis.call('HDEL', registry, 'instance:' .. ARGV[1])`);

/**
 * ARGV: the binlog follower; when it was last up to date, by Redis's clock; and how many
 * milliseconds ago that was. The earlier of the two times is stored, because just after a failover
 * the first was worked out from the old server's clock.
 */
export const HEARTBEAT = new RedisScript<number>(`${OPEN}
return redis.call('HSET', registry, 'binlog:' .. ARGV[1], math.min(ARGV[2], now - ARGV[3]))`);

/**
 * The position up to which every instance with a lease has applied the log. In an epoch's first
 * second it is 0, since instances may still hold leases from the previous epoch, and are not in
 * this registry.
 */
export const ACKNOWLEDGED = new RedisScript<[epoch: string, position: number]>(`${OPEN}
if now - born / 1000 < ${LOCAL_LEASE_MS} then return { epoch, 0 } end
local fields = redis.call('HGETALL', registry)
for i = 1, #fields, 2 do
  local position, leasedUntil = fields[i + 1]:match('^(%d+) (%d+)$')
  if position and tonumber(leasedUntil) < now then
    redis.call('HDEL', registry, fields[i])
  elseif position then
    last = math.min(last, tonumber(position))
  end
end
return { epoch, last }`);
