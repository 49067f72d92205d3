import { randomUUID } from 'node:crypto';
import { pack } from 'msgpackr';
import { chunks } from '../lists/index.js';
import { type RedisConnection, RedisScript } from '../redis/index.js';
import type { Address } from './address.js';
import { type Backlog, precedes } from './drain-plan.js';
import type { DurableRedis } from './durable-redis.js';
import type { Entry } from './entry.js';
import { StaleMarkers } from './stale-markers.js';
import { packRecords, parseEntry } from './stream-format.js';

/** `precedes`, in Lua. */
const PRECEDES = `
  local function precedes(a, b)
    local aTime, aSequence = a:match('(%d+)-(%d+)')
    local bTime, bSequence = b:match('(%d+)-(%d+)')
    if aTime == bTime then return tonumber(aSequence) < tonumber(bSequence) end
    return tonumber(aTime) < tonumber(bTime)
  end`;

/**
 * KEYS: the stream, the read positions, then each entry's markers. ARGV: the stream's capacity, a character for each
 * entry's version, and the entries as `packRecords` lays them out. Gives the depth, then the places
 * of those refused.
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
      -- The same but for its time. It still writes, so that WAIT covers the entry it relies on.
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

/** KEYS: the stream. Gives its depth and, unless that is 0, its first id and that entry's age. */
const PEEK = new RedisScript<[depth: number, firstId?: string, ageMs?: number]>(`
  local depth = redis.call('XLEN', KEYS[1])
  if depth == 0 then return {0} end
  local id, now = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1][1], redis.call('TIME')
  return {depth, id, now[1] * 1000 + now[2] / 1000 - string.match(id, '%d+')}`);

/** KEYS: the read positions. ARGV: a reader, an id. Moves the reader's position, but never back. */
const NOTE_READ = new RedisScript<null>(`${PRECEDES}
  local position = redis.call('HGET', KEYS[1], ARGV[1])
  if position and not precedes(position, ARGV[2]) then return end
  -- A full Redis must still be drained, and it allows HSET only in a script that has written.
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])`);

/**
 * KEYS: the stream, the read positions, then each entry's markers. ARGV: the last entry's fields
 * joined, the entries' keys and ids as two lists in MessagePack, and the reader. Removes the
 * stream's start, through that entry.
 */
const REMOVE = new RedisScript<null>(`${PRECEDES}
  local keys, ids = unpack(cmsgpack.unpack(ARGV[2]))
  local lastId = ids[#ids]
  -- A promoted replica can give the ids that were read to other entries.
  local last = redis.call('XRANGE', KEYS[1], lastId, lastId)[1]
  if not last or table.concat(last[2]) ~= ARGV[1] then return end
  -- It can also lack an earlier removal, whose markers would then outlive their entries.
  if redis.call('XRANGE', KEYS[1], '-', '(' .. ids[1], 'COUNT', 1)[1] then return end
  -- Or it can lack this reader's position, and have merged an append into a committed entry.
  local position = redis.call('HGET', KEYS[2], ARGV[3])
  if not position or precedes(position, lastId) then return end
  for i, id in ipairs(ids) do
    -- The marker may by now stand for a newer entry.
    if redis.call('HGET', KEYS[i + 2], keys[i]) == id then redis.call('HDEL', KEYS[i + 2], keys[i]) end
  end
  redis.call('XTRIM', KEYS[1], 'MINID', lastId)
  redis.call('XDEL', KEYS[1], lastId)
  local positions = redis.call('HGETALL', KEYS[2])
  for at = 1, #positions, 2 do
    if not precedes(lastId, positions[at + 1]) then redis.call('HDEL', KEYS[2], positions[at]) end
  end`);

/** KEYS: the stream, an owner's markers. Gives the fields of each entry that they stand for. */
const LIST = new RedisScript<Buffer[][]>(`
  local entries = {}
  for _, id in ipairs(redis.call('HVALS', KEYS[2])) do
    local entry = redis.call('XRANGE', KEYS[1], id, id)[1]
    if entry then entries[#entries + 1] = entry[2] end
  end
  return entries`);

/** KEYS: the stream, an owner's markers. ARGV: a key. Gives its entry's id, if that is still there. */
const FIND = new RedisScript<string | null>(`
  local id = redis.call('HGET', KEYS[2], ARGV[1])
  return id and redis.call('XRANGE', KEYS[1], id, id)[1] and id or false`);

/** KEYS: the stream. ARGV: ids. Gives those that it does not hold. */
const MISSING = new RedisScript<string[]>(`
  local missing = {}
  for _, id in ipairs(ARGV) do
    if not redis.call('XRANGE', KEYS[1], id, id)[1] then missing[#missing + 1] = id end
  end
  return missing`);

/** Redis serves nobody else while a script runs, so appends get their turns between these. */
const ENTRIES_AT_ONCE = 1_000;

const BEFORE_ALL = '0-0';

type Row = [id: Buffer, fields: Buffer[]];

/** Entries from the start of a shard, which stay there until `remove` is called. */
export interface Slice {
  readonly entries: readonly Entry[];
  remove(): Promise<void>;
  /** The shard's newest `count` entries, and `count` more that differ from one call to the next. */
  sampleBehind(count: number): AsyncIterable<Entry>;
}

/**
 * One hash slot of a buffer: a stream of entries, and for each owner a hash of markers from key to
 * the newest entry's id. A marker is removed with its entry. An operator can remove an entry by
 * itself, so a marker counts only while its entry is there.
 *
 * An append is merged into an equal entry only if that lies beyond every drain's read position. An
 * entry that has been read may be committed already, and its row changed or deleted since.
 */
export class Shard {
  /** As last seen. Other instances change it too. */
  depth = 0;
  readonly staleMarkers: StaleMarkers;
  private readonly stream: string;
  /** A hash from each reader to the id of the furthest entry that it has read. */
  private readonly readPositions: string;
  private readonly reader = randomUUID();
  /** How far `sampleAfter` has come on its way through the stream. */
  private sampledThrough = BEFORE_ALL;

  constructor(
    private readonly prefix: string,
    private readonly capacity: number,
    private readonly redis: RedisConnection,
    private readonly durable: DurableRedis,
  ) {
    this.stream = `${prefix}:entries`;
    this.readPositions = `${prefix}:read`;
    this.staleMarkers = new StaleMarkers(redis, this.stream, this.markersOf(''));
  }

  /** Gives the places in `entries` of those for which there was no room. */
  async append(entries: readonly Entry[]): Promise<Set<number>> {
    const [depth, ...refused] = await this.durable.write(APPEND, this.keysFor(entries), [
      this.capacity,
      entries.map(({ version }) => version).join(''),
      packRecords(entries),
    ]);
    this.depth = depth;
    return new Set(refused);
  }

  async peek(): Promise<Backlog> {
    const [depth, firstId, ageMs = 0] = await this.redis.script(PEEK, [this.stream]);
    this.depth = depth;
    return { depth, firstId, oldestAgeMs: Math.max(ageMs, 0) };
  }

  async read(count: number): Promise<Slice> {
    const rows = count > 0 ? await this.rowsAfter(BEFORE_ALL, count) : [];
    const lastId = rows.at(-1)?.[0].toString() ?? BEFORE_ALL;
    // An append that is merged before this is safe, since the entries are stored only afterwards.
    if (rows.length > 0)
      await this.redis.script(NOTE_READ, [this.readPositions], [this.reader, lastId]);
    const entries = rows.map(([, fields]) => parseEntry(fields));
    const entriesOf = chunks(entries, ENTRIES_AT_ONCE);
    const removals = chunks(rows, ENTRIES_AT_ONCE).map((part, index) =>
      this.removalOf(part, entriesOf[index]!),
    );
    const remove = async () => {
      for (const removal of removals) await removal();
    };
    return { entries, remove, sampleBehind: this.sampleAfter.bind(this, lastId) };
  }

  /** The id of the newest entry that waits at this address. */
  idAt({ owner, key }: Address): Promise<string | null> {
    return this.redis.script(FIND, [this.stream, this.markersOf(owner)], [key]);
  }

  /** Those of the ids whose entries have gone. */
  async missingAmong(ids: readonly string[]): Promise<Set<string>> {
    const missing: string[] = [];
    for (const part of chunks(ids, ENTRIES_AT_ONCE)) {
      missing.push(...(await this.redis.script(MISSING, [this.stream], part)));
    }
    return new Set(missing);
  }

  async pendingOf(owner: string): Promise<Entry[]> {
    const entries = await this.redis.scriptBuffers(LIST, [this.stream, this.markersOf(owner)]);
    return entries.map(parseEntry);
  }

  private async *sampleAfter(id: string, count: number): AsyncIterable<Entry> {
    const newest = await this.redis.run((client) =>
      client.xrevrangeBuffer(this.stream, '+', `(${id}`, 'COUNT', count),
    );
    const start = precedes(id, this.sampledThrough) ? this.sampledThrough : id;
    const next = newest.length < count ? [] : await this.rowsAfter(start, count);
    for (const [, fields] of [...newest, ...next]) yield parseEntry(fields);
    // Not reached if the caller has found what it wanted, so the next batch is offered the same.
    this.sampledThrough = next[count - 1]?.[0].toString() ?? BEFORE_ALL;
  }

  private rowsAfter(id: string, count: number): Promise<Row[]> {
    return this.redis.run((client) =>
      client.xrangeBuffer(this.stream, `(${id}`, '+', 'COUNT', count),
    );
  }

  /** Keeps only what it needs of the rows while MySQL works, which spares the garbage collector. */
  private removalOf(rows: readonly Row[], entries: readonly Entry[]) {
    const lastFields = Buffer.concat(rows.at(-1)![1]);
    const markers = pack([entries.map(({ key }) => key), rows.map(([id]) => id.toString())]);
    return () =>
      this.redis.script(REMOVE, this.keysFor(entries), [lastFields, markers, this.reader]);
  }

  private keysFor(entries: readonly Entry[]): [string, ...string[]] {
    return [this.stream, this.readPositions, ...entries.map(({ owner }) => this.markersOf(owner))];
  }

  private markersOf(owner: string): string {
    return `${this.prefix}:pending:${owner}`;
  }
}
