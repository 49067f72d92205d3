import type { RedisConnection } from '../../redis/index.js';

/** The counters' keys. They share a hash slot, so that a flush takes effect whole or not at all. */
export class CounterKeys {
  /** KEYS[1] and KEYS[2] of every script: the state, and the set of all the other keys. */
  readonly fixed: readonly string[];
  private readonly prefix: string;

  constructor(redis: RedisConnection) {
    this.prefix = redis.key('{counters}:v1:');
    this.fixed = [`${this.prefix}state`, `${this.prefix}keys`];
  }

  board(board: string): string {
    return `${this.prefix}totals:${board}`;
  }

  /** A hash: for each key, the tokens of the visitors that its sketch may lack. */
  recent(counter: string): string {
    return `${this.prefix}recent:${counter}`;
  }

  sketch(counter: string, key: string): string {
    return `${this.prefix}sketch:${counter}:${key}`;
  }
}

/** Lua that the scripts share. */
export const PRELUDE = `
local state, registry = KEYS[1], KEYS[2]

-- Changes when Redis restarts or a replica is promoted: whenever it may have gone back in time.
local function server()
  return string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
end

local function now()
  return tonumber(redis.call('TIME')[1])
end

-- A key that was written and is gone was evicted or deleted, which is treated as a wipe.
local function intact(keys)
  if #keys == 0 then return true end
  local written = {}
  for i, member in ipairs(redis.call('SMISMEMBER', registry, unpack(keys))) do
    if member == 1 then written[#written + 1] = keys[i] end
  end
  if #written == 0 or redis.call('EXISTS', unpack(written)) == #written then return true end
  redis.call('DEL', state)
  return false
end
`;
