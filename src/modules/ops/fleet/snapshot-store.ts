import { Injectable } from '@nestjs/common';
import {
  type RedisConnection,
  RedisConnections,
  RedisScript,
} from '../../../common/redis/index.js';
import type { PostedSnapshot, Snapshot } from './snapshot.js';

const WATCH_MS = 15_000;
const FORGET_AFTER_MS = 30_000;

/** Ages are measured by Redis's clock, since the instances' clocks may disagree. */
const NOW = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** KEYS: the hash. ARGV: instance id, snapshot. Does nothing if the hash has expired. */
const POST = new RedisScript<null>(`
  if redis.call('EXISTS', KEYS[1]) == 0 then return end
  ${NOW}
  redis.call('HSET', KEYS[1], ARGV[1], cjson.encode({ now, ARGV[2] }))`);

/**
 * KEYS: the hash. Creates the hash or renews its expiry. Returns the age of the hash, and each
 * snapshot with its age.
 */
const WATCH = new RedisScript<[number, [number, string][]]>(`
  ${NOW}
  redis.call('HSETNX', KEYS[1], 'since', now)
  redis.call('PEXPIRE', KEYS[1], ${WATCH_MS})
  local posted = {}
  for _, id in ipairs(redis.call('HKEYS', KEYS[1])) do
    if id ~= 'since' then
      local at, snapshot = unpack(cjson.decode(redis.call('HGET', KEYS[1], id)))
      if now - at > ${FORGET_AFTER_MS} then
        redis.call('HDEL', KEYS[1], id)
      else
        posted[#posted + 1] = { now - at, snapshot }
      end
    end
  end
  return { now - redis.call('HGET', KEYS[1], 'since'), posted }`);

/**
 * The Redis hash in which instances publish their snapshots. It exists only while someone polls the
 * fleet's routes, because Redis syncs each write to disk, and requests would wait behind those
 * writes.
 */
@Injectable()
export class SnapshotStore {
  private readonly redis: RedisConnection;
  private readonly key: string;

  constructor(connections: RedisConnections) {
    this.redis = connections.cache;
    this.key = this.redis.key('fleet');
  }

  async isWatched(): Promise<boolean> {
    return (await this.redis.run((client) => client.exists(this.key))) === 1;
  }

  async post(snapshot: Snapshot): Promise<void> {
    await this.redis.script(POST, [this.key], [snapshot.id, JSON.stringify(snapshot)]);
  }

  async withdraw(instanceId: string): Promise<void> {
    await this.redis.run((client) => client.hdel(this.key, instanceId));
  }

  async watch(): Promise<{ upForMs: number; posted: PostedSnapshot[] }> {
    const [upForMs, entries] = await this.redis.script(WATCH, [this.key]);
    const posted = entries.map(([ageMs, json]) => ({
      ageMs,
      snapshot: JSON.parse(json) as Snapshot,
    }));
    return { upForMs, posted };
  }
}
