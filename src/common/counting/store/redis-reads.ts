import { Injectable } from '@nestjs/common';
import { type RedisConnection, RedisConnections, RedisScript } from '../../redis/index.js';
import { UnavailableError } from '../../resilience/index.js';
import { CounterKeys, PRELUDE } from './keys.js';
import { FOLD } from './redis-flushes.js';

/** KEYS[3…]: what `body` reads. Gives nil unless Redis is verified and its writers have caught up. */
const whenComplete = <Reply>(body: string) =>
  new RedisScript<Reply | null>(`${PRELUDE}${FOLD}
local verified, awaited, deadline = unpack(redis.call('HMGET', state, 'server', 'awaited', 'until'))
if verified ~= server() or not intact({unpack(KEYS, 3)}) then return false end
if awaited ~= '' and now() < tonumber(deadline) then return false end
${body}`);

/** KEYS[3]: a board. ARGV: keys. */
const TOTALS = whenComplete<(string | null)[]>(`
return redis.call('ZMSCORE', KEYS[3], unpack(ARGV))`);

/** KEYS[3]: a board. ARGV: the last rank. */
const TOP = whenComplete<string[]>(`
return redis.call('ZRANGE', KEYS[3], 0, ARGV[1], 'REV', 'WITHSCORES')`);

/** KEYS[3], KEYS[4]: recent visitors, and the key's sketch. ARGV: the key. */
const VISITORS = whenComplete<number>(`
local tokens = redis.call('HGET', KEYS[3], ARGV[1])
if tokens and tokens ~= '' then
  fold(KEYS[4], tokens)
  redis.call('SADD', registry, KEYS[4])
end
return redis.call('PFCOUNT', KEYS[4])`);

export interface Ranked {
  readonly key: string;
  readonly total: number;
}

export function totalsUnknown(): UnavailableError {
  return new UnavailableError('unavailable', 'The counts are being brought up to date.');
}

/** Reads counts from Redis, or says that they are not known. */
@Injectable()
export class RedisReads {
  private readonly redis: RedisConnection;
  private readonly keys: CounterKeys;

  constructor({ main }: RedisConnections) {
    this.redis = main;
    this.keys = new CounterKeys(main);
  }

  async totals(board: string, keys: string[]): Promise<number[]> {
    return (await this.read(TOTALS, [this.keys.board(board)], keys)).map(Number);
  }

  async top(board: string, limit: number): Promise<Ranked[]> {
    const reply = await this.read(TOP, [this.keys.board(board)], [String(limit - 1)]);
    return reply.flatMap((key, index) =>
      index % 2 ? [] : { key, total: Number(reply[index + 1]) },
    );
  }

  visitors(counter: string, key: string): Promise<number> {
    return this.read(VISITORS, [this.keys.recent(counter), this.keys.sketch(counter, key)], [key]);
  }

  private async read<Reply>(script: RedisScript<Reply | null>, keys: string[], args: string[]) {
    const reply = await this.redis.script(script, [...this.keys.fixed, ...keys], args);
    if (reply === null) throw totalsUnknown();
    return reply;
  }
}
