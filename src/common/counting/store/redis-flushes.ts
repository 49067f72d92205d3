import { Injectable } from '@nestjs/common';
import { type RedisConnection, RedisConnections, RedisScript } from '../../redis/index.js';
import { changesOf, type Entry, expiryOf, TOKEN_LENGTH } from '../cells.js';
import { CounterKeys, PRELUDE } from './keys.js';

/** Lua can pass about 8,000 values to a command, and an entry takes two. */
export const MAX_FLUSH_ENTRIES = 3_000;
/** PFADD takes one key at a time, so a key's visitors wait until they are worth a command. */
const VISITORS_PER_FOLD = 250;

export const FOLD = `
local function fold(sketch, tokens)
  local list = {}
  for at = 1, #tokens, ${TOKEN_LENGTH} do list[#list + 1] = tokens:sub(at, at + ${TOKEN_LENGTH - 1}) end
  redis.call('PFADD', sketch, unpack(list))
end
`;

/**
 * Applies a flush if it is the writer's next, in two commands for each board however many keys it
 * touches. ARGV: the writer, the number at which it has caught up, and the flush's number, boards
 * and visitors. Gives the writer's number, or nil if Redis does not know the writer or is unverified.
 */
const FLUSH = new RedisScript<number | null>(`${PRELUDE}${FOLD}
local writer = ARGV[1]
local verified, awaited, taken = unpack(redis.call('HMGET', state, 'server', 'awaited', 'w:' .. writer))
if not taken or verified ~= server() then return false end
taken = tonumber(taken)

if tonumber(ARGV[3]) == taken + 1 then
  local boards, visitors = cjson.decode(ARGV[4]), cjson.decode(ARGV[5])
  local touched = {unpack(KEYS, 3)}
  for _, group in ipairs(visitors) do
    for i, earlier in ipairs(redis.call('HMGET', group.hash, unpack(group.keys))) do
      group.tokens[i] = (earlier or '') .. group.tokens[i]
      if #group.tokens[i] >= ${VISITORS_PER_FOLD * TOKEN_LENGTH} then
        touched[#touched + 1] = group.sketches .. group.keys[i]
      end
    end
  end
  if not intact(touched) then return false end

  -- Only a script's first write can be refused for lack of memory, so none is left half done.
  taken = redis.call('HINCRBY', state, 'w:' .. writer, 1)
  if #touched > 0 then redis.call('SADD', registry, unpack(touched)) end
  for _, board in ipairs(boards) do
    local scores = {}
    for i, total in ipairs(redis.call('ZMSCORE', board.set, unpack(board.keys))) do
      scores[2 * i - 1], scores[2 * i] = (total or 0) + board.amounts[i], board.keys[i]
    end
    redis.call('ZADD', board.set, unpack(scores))
    if board.expiry > 0 then redis.call('PEXPIREAT', board.set, board.expiry) end
  end
  for _, group in ipairs(visitors) do
    local fields = {}
    for i, tokens in ipairs(group.tokens) do
      if #tokens >= ${VISITORS_PER_FOLD * TOKEN_LENGTH} then
        fold(group.sketches .. group.keys[i], tokens)
        tokens = ''
      end
      fields[2 * i - 1], fields[2 * i] = group.keys[i], tokens
    end
    redis.call('HSET', group.hash, unpack(fields))
  end
end

if taken >= tonumber(ARGV[2]) and awaited:find(writer) then
  redis.call('HSET', state, 'awaited', (awaited:gsub(writer .. ',', '')))
end
return taken`);

export interface Flush {
  readonly number: number;
  readonly entries: readonly Entry[];
}

/** Adds the writers' flushes to the counts in Redis, each once and in order. */
@Injectable()
export class RedisFlushes {
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;

  constructor({ main }: RedisConnections) {
    this.redis = main;
    this.keys = new CounterKeys(main);
  }

  /**
   * Gives the number of the writer's last flush in Redis, or null if the writer has to join first.
   * After a recovery, readers stop waiting for this writer once that number reaches `caughtUpAt`.
   */
  send(writer: string, flush: Flush | undefined, caughtUpAt: number): Promise<number | null> {
    const changes = changesOf(flush?.entries ?? []);
    const boards = [...changes.amounts].map(([board, amounts]) => ({
      set: this.keys.board(board),
      expiry: expiryOf(board),
      keys: [...amounts.keys()],
      amounts: [...amounts.values()],
    }));
    const visitors = [...changes.visitors].map(([counter, tokens]) => ({
      hash: this.keys.recent(counter),
      sketches: this.keys.sketch(counter, ''),
      keys: [...tokens.keys()],
      tokens: [...tokens.values()],
    }));
    return this.redis.script(
      FLUSH,
      [...this.keys.fixed, ...boards.map(({ set }) => set), ...visitors.map(({ hash }) => hash)],
      [writer, caughtUpAt, flush?.number ?? 0, JSON.stringify(boards), JSON.stringify(visitors)],
    );
  }
}
