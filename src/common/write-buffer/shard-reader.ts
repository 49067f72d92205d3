import { randomUUID } from 'node:crypto';
import { pack } from 'msgpackr';
import { chunks } from '../lists/index.js';
import { type RedisConnection, RedisScript } from '../redis/index.js';
import type { Entry } from './entry.js';
import { ENTRIES_PER_SCRIPT, type ShardKeys } from './shard-keys.js';
import { parseEntry } from './stream-format.js';
import { PRECEDES, precedes } from './stream-id.js';

/** KEYS: the read positions. ARGV: a reader's id, an entry's id. The position never moves back. */
const ADVANCE_READ_POSITION = new RedisScript<null>(`${PRECEDES}
  local position = redis.call('HGET', KEYS[1], ARGV[1])
  if position and not precedes(position, ARGV[2]) then return end
  -- A Redis that is out of memory must still be drained. It allows HSET only after the script's
  -- first write, so start with HDEL, which it always allows.
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])`);

/**
 * Removes stored entries from the start of the stream, with their pending markers. If a failover
 * has changed the stream since they were read, it removes nothing, and they are drained again.
 *
 * KEYS: the stream, the read positions, then each entry's pending markers.
 * ARGV: the last entry's fields, concatenated; the entries' keys and ids, as two lists in
 * MessagePack; and the reader's id.
 */
const REMOVE = new RedisScript<null>(`${PRECEDES}
  local keys, ids = unpack(cmsgpack.unpack(ARGV[2]))
  local lastId = ids[#ids]
  -- A promoted replica may have reused these ids for other entries.
  local last = redis.call('XRANGE', KEYS[1], lastId, lastId)[1]
  if not last or table.concat(last[2]) ~= ARGV[1] then return end
  -- It may also have missed an earlier removal. Trimming those entries would orphan their markers.
  if redis.call('XRANGE', KEYS[1], '-', '(' .. ids[1], 'COUNT', 1)[1] then return end
  -- Or it may have missed our read position, and so merged a new append into one of these entries.
  local position = redis.call('HGET', KEYS[2], ARGV[3])
  if not position or precedes(position, lastId) then return end
  for i, id in ipairs(ids) do
    -- Keep a marker that now points at a newer entry with the same key.
    if redis.call('HGET', KEYS[i + 2], keys[i]) == id then redis.call('HDEL', KEYS[i + 2], keys[i]) end
  end
  redis.call('XTRIM', KEYS[1], 'MINID', lastId)
  redis.call('XDEL', KEYS[1], lastId)
  local positions = redis.call('HGETALL', KEYS[2])
  for at = 1, #positions, 2 do
    if not precedes(lastId, positions[at + 1]) then redis.call('HDEL', KEYS[2], positions[at]) end
  end`);

const BEFORE_ALL = '0-0';

type Row = [id: Buffer, fields: Buffer[]];

/** The oldest entries of a shard. They stay in Redis until `remove` is called. */
export interface Slice {
  readonly entries: readonly Entry[];
  remove(): Promise<void>;
  /** Samples entries after this slice: the newest `count`, and `count` that vary between calls. */
  sampleBehind(count: number): AsyncIterable<Entry>;
}

/** The drain's side of a shard: reads the oldest entries, and removes them once stored. */
export class ShardReader {
  /** Identifies this instance in the shard's read positions. */
  private readonly id = randomUUID();
  /** The last id that `sampleAfter` has offered, so that its next call offers later entries. */
  private sampledThrough = BEFORE_ALL;

  constructor(
    private readonly keys: ShardKeys,
    private readonly redis: RedisConnection,
  ) {}

  async read(count: number): Promise<Slice> {
    const rows = count > 0 ? await this.rowsAfter(BEFORE_ALL, count) : [];
    const lastId = rows.at(-1)?.[0].toString() ?? BEFORE_ALL;
    // A repeated append is merged only into an entry beyond the read position. One that was merged
    // into these since they were read is not lost, because their write to MySQL is still to come.
    if (rows.length > 0)
      await this.redis.script(ADVANCE_READ_POSITION, [this.keys.readPositions], [this.id, lastId]);
    const entries = rows.map(([, fields]) => parseEntry(fields));
    const entriesOf = chunks(entries, ENTRIES_PER_SCRIPT);
    const removals = chunks(rows, ENTRIES_PER_SCRIPT).map((part, index) =>
      this.removalOf(part, entriesOf[index]!),
    );
    const remove = async () => {
      for (const removal of removals) await removal();
    };
    return { entries, remove, sampleBehind: this.sampleAfter.bind(this, lastId) };
  }

  private async *sampleAfter(id: string, count: number): AsyncIterable<Entry> {
    const newest = await this.redis.run((client) =>
      client.xrevrangeBuffer(this.keys.stream, '+', `(${id}`, 'COUNT', count),
    );
    const start = precedes(id, this.sampledThrough) ? this.sampledThrough : id;
    const next = newest.length < count ? [] : await this.rowsAfter(start, count);
    for (const [, fields] of [...newest, ...next]) yield parseEntry(fields);
    // Skipped if the caller stops early, having found a control, so the next call offers it again.
    this.sampledThrough = next[count - 1]?.[0].toString() ?? BEFORE_ALL;
  }

  private rowsAfter(id: string, count: number): Promise<Row[]> {
    return this.redis.run((client) =>
      client.xrangeBuffer(this.keys.stream, `(${id}`, '+', 'COUNT', count),
    );
  }

  /**
   * Returns the function that removes these rows. It keeps only the data that the script needs, so
   * the rows' arrays can be garbage-collected while MySQL stores the batch.
   */
  private removalOf(rows: readonly Row[], entries: readonly Entry[]) {
    const lastFields = Buffer.concat(rows.at(-1)![1]);
    const markers = pack([entries.map(({ key }) => key), rows.map(([id]) => id.toString())]);
    return () =>
      this.redis.script(REMOVE, this.keys.forEntries(entries), [lastFields, markers, this.id]);
  }
}
