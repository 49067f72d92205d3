import { batchPerTurn } from '../lifecycle/index.js';
import { chunks } from '../lists/index.js';
import { type RedisConnection, RedisScript } from '../redis/index.js';
import type { Address } from './address.js';
import type { Backlog } from './drain-plan.js';
import type { DurableRedis } from './durable-redis.js';
import type { Entry } from './entry.js';
import { ENTRIES_PER_SCRIPT, type ShardKeys } from './shard-keys.js';
import { ShardReader } from './shard-reader.js';
import { StaleMarkers } from './stale-markers.js';
import { packRecords, parseEntry } from './stream-format.js';
import { PRECEDES } from './stream-id.js';

/**
 * Adds entries to the stream, and points each one's pending marker at it. An entry is merged
 * instead if its marker points at an equal entry that no drain has read.
 *
 * KEYS: the stream, the read positions, then each entry's pending markers.
 * ARGV: the stream's capacity, one character for each entry's version, and the output of
 * `packRecords`.
 *
 * Returns the stream's length, then the indexes of the entries for which there was no room.
 */
const APPEND = new RedisScript<[depth: number, ...refused: number[]]>(`${PRECEDES}
  local positions
  local function isUnread(id)
    positions = positions or redis.call('HVALS', KEYS[2])
    for _, position in ipairs(positions) do
      if not precedes(position, id) then return false end
    end
    return true
  end
  local depth, reply, offset = redis.call('XLEN', KEYS[1]), {0}, 1
  for i = 3, #KEYS do
    local version, record = ARGV[2]:sub(i - 2, i - 2)
    record, offset = struct.unpack('>I4c0', ARGV[3], offset)
    local _, key = struct.unpack('Bc0Bc0', record, 9)
    local id = redis.call('HGET', KEYS[i], key)
    local waiting = id and isUnread(id) and redis.call('XRANGE', KEYS[1], id, id)[1]
    if waiting and waiting[2][1] == version and waiting[2][2]:sub(9) == record:sub(9) then
      -- A repeat. Write anyway, so that WAIT also covers the earlier entry.
      redis.call('HSET', KEYS[i], key, id)
    elseif depth < tonumber(ARGV[1]) then
      redis.call('HSET', KEYS[i], key, redis.call('XADD', KEYS[1], '*', version, record))
      depth = depth + 1
    else
      reply[#reply + 1] = i - 3
    end
  end
  reply[1] = depth
  return reply`);

/** KEYS: the stream. Returns its length and, if it is not empty, its first entry's id and age. */
const PEEK = new RedisScript<[depth: number, firstId?: string, ageMs?: number]>(`
  local depth = redis.call('XLEN', KEYS[1])
  if depth == 0 then return {0} end
  local id, now = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1][1], redis.call('TIME')
  return {depth, id, now[1] * 1000 + now[2] / 1000 - string.match(id, '%d+')}`);

/**
 * KEYS: the stream, an owner's pending markers. Returns the fields of the entries they point at.
 */
const LIST = new RedisScript<Buffer[][]>(`
  local entries = {}
  for _, id in ipairs(redis.call('HVALS', KEYS[2])) do
    local entry = redis.call('XRANGE', KEYS[1], id, id)[1]
    if entry then entries[#entries + 1] = entry[2] end
  end
  return entries`);

/**
 * KEYS: the stream, then the pending markers of each item's owner. ARGV: each item's key.
 * Returns the id in each item's marker, or nil unless the stream still has that entry.
 */
const FIND = new RedisScript<(string | null)[]>(`
  local ids = {}
  for i, key in ipairs(ARGV) do
    local id = redis.call('HGET', KEYS[i + 1], key)
    ids[i] = id and redis.call('XRANGE', KEYS[1], id, id)[1] and id or false
  end
  return ids`);

/** KEYS: the stream. ARGV: entry ids. Returns the ids that the stream does not have. */
const MISSING = new RedisScript<string[]>(`
  local missing = {}
  for _, id in ipairs(ARGV) do
    if not redis.call('XRANGE', KEYS[1], id, id)[1] then missing[#missing + 1] = id end
  end
  return missing`);

/**
 * The part of a buffer that lies in one hash slot: a stream of entries, and their pending markers.
 * A pending marker maps an item's owner and key to the id of its newest entry. A drain removes both
 * together, but an operator can delete an entry alone, so a marker is valid only while its entry
 * exists.
 *
 * An append is merged into an equal entry only if no drain has read that entry. An entry that has
 * been read may already be committed, and the app may since have changed or deleted its row.
 */
export class Shard {
  /** The stream's length in Redis's latest reply. Other instances may have changed it since. */
  depth = 0;
  readonly reader: ShardReader;
  readonly staleMarkers: StaleMarkers;
  /** The id of the newest entry that waits at this address. */
  readonly idAt = batchPerTurn((addresses: Address[]) => this.idsAt(addresses));

  constructor(
    private readonly keys: ShardKeys,
    private readonly capacity: number,
    private readonly redis: RedisConnection,
    private readonly durable: DurableRedis,
  ) {
    this.reader = new ShardReader(keys, redis);
    this.staleMarkers = new StaleMarkers(redis, keys.stream, keys.markersOf(''));
  }

  /** Returns the indexes of the entries for which there was no room. */
  async append(entries: readonly Entry[]): Promise<Set<number>> {
    const [depth, ...refused] = await this.durable.write(APPEND, this.keys.forEntries(entries), [
      this.capacity,
      entries.map(({ version }) => version).join(''),
      packRecords(entries),
    ]);
    this.depth = depth;
    return new Set(refused);
  }

  async peek(): Promise<Backlog> {
    const [depth, firstId, ageMs = 0] = await this.redis.script(PEEK, [this.keys.stream]);
    this.depth = depth;
    return { depth, firstId, oldestAgeMs: Math.max(ageMs, 0) };
  }

  /** Returns the ids whose entries are no longer in the stream. */
  async missingAmong(ids: readonly string[]): Promise<Set<string>> {
    const missing: string[] = [];
    for (const part of chunks(ids, ENTRIES_PER_SCRIPT)) {
      missing.push(...(await this.redis.script(MISSING, [this.keys.stream], part)));
    }
    return new Set(missing);
  }

  async pendingOf(owner: string): Promise<Entry[]> {
    const entries = await this.redis.scriptBuffers(LIST, [
      this.keys.stream,
      this.keys.markersOf(owner),
    ]);
    return entries.map(parseEntry);
  }

  private idsAt(addresses: readonly Address[]): Promise<(string | null)[]> {
    const markers = addresses.map(({ owner }) => this.keys.markersOf(owner));
    const keys = addresses.map(({ key }) => key);
    return this.redis.script(FIND, [this.keys.stream, ...markers], keys);
  }
}
