import { RedisScript } from '../../redis/index.js';
import { PRELUDE } from '../shared/prelude.js';
import { LOCAL_LEASE_MS } from './local-lease.js';

const KEPT_ENTRIES = 2_000;
const KEPT_MS = 24 * 60 * 60 * 1000;

/**
 * KEYS of each script: the registry of instances, a hash; and the log, a stream numbered 1, 2, 3
 * and so on. If the registry is missing, or was written by another Redis server, a new epoch
 * begins. An instance that sees a new epoch drops all of its L1.
 */
const OPEN = `${PRELUDE}
local registry, log = KEYS[1], KEYS[2]
local storedBy, born, last = unpack(redis.call('HMGET', registry, 'server', 'born', 'last'))
if storedBy ~= server then
  born, last = time[1] .. string.format('%06d', time[2]), 0
  redis.call('DEL', registry, log)
  redis.call('HSET', registry, 'server', server, 'born', born, 'last', last)
  redis.call('PEXPIRE', registry, ${KEPT_MS})
end
local epoch = server .. born
last = tonumber(last)
`;

/** ARGV: the entries. */
export const APPEND = new RedisScript<[epoch: string, last: number]>(`${OPEN}
redis.call('HSET', registry, 'last', last + #ARGV)
for i, entry in ipairs(ARGV) do
  redis.call('XADD', log, 'MAXLEN', '~', ${KEPT_ENTRIES}, last + i, 'evict', entry)
end
redis.call('PEXPIRE', log, ${KEPT_MS})
return { epoch, last + #ARGV }`);

/**
 * Renews an instance's lease, and records how far it has applied the log.
 * ARGV: the instance, its epoch, its position, and the binlog follower whose heartbeat it wants.
 */
export const REGISTER = new RedisScript<
  [epoch: string, last: number, now: number, heartbeat: string | null]
>(
  `${OPEN}
local position = ARGV[2] == epoch and ARGV[3] or last
redis.call('HSET', registry, 'instance:' .. ARGV[1], position .. ' ' .. (now + ${LOCAL_LEASE_MS}))
if redis.call('PTTL', registry) < ${KEPT_MS / 2} then redis.call('PEXPIRE', registry, ${KEPT_MS}) end
return { epoch, last, now, redis.call('HGET', registry, 'binlog:' .. ARGV[4]) }`,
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
