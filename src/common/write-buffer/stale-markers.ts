import { type RedisConnection, RedisScript } from '../redis/index.js';

/** About how many keys one SCAN looks at, and how many markers one script checks. */
const STEP = 500;

/**
 * Deletes the pending markers whose entries are no longer in the stream.
 *
 * KEYS: the stream, then hashes of pending markers.
 * ARGV: the HSCAN cursor for the first hash, and about how many markers to check.
 *
 * Returns how many markers it deleted, how many hashes it finished, and the next hash's cursor.
 */
const SWEEP = new RedisScript<[deleted: number, finished: number, cursor: string]>(`
  local cursor, left, deleted, i = ARGV[1], tonumber(ARGV[2]), 0, 2
  while i <= #KEYS and left > 0 do
    local markers
    cursor, markers = unpack(redis.call('HSCAN', KEYS[i], cursor, 'COUNT', left))
    for at = 1, #markers, 2 do
      local id = markers[at + 1]
      if not redis.call('XRANGE', KEYS[1], id, id)[1] then
        deleted = deleted + redis.call('HDEL', KEYS[i], markers[at])
      end
    end
    left = left - math.max(#markers / 2, 1)
    if cursor == '0' then i = i + 1 end
  end
  return {deleted, i - 2, cursor}`);

/**
 * Deletes the pending markers left behind when an operator trims or deletes a shard's entries.
 * Look-ups already ignore those markers, so this only frees memory, and can scan Redis slowly.
 */
export class StaleMarkers {
  private readonly pattern: string;
  private keyCursor = '0';
  /** The hashes that the last SCAN found, and that are not yet fully checked. */
  private hashes: string[] = [];
  private hashCursor = '0';

  constructor(
    private readonly redis: RedisConnection,
    private readonly stream: string,
    markersPrefix: string,
  ) {
    this.pattern = `${markersPrefix.replace(/[*?[\]\\]/g, '\\$&')}*`;
  }

  /** Scans one step further, and keeps going as long as each step deletes a marker. */
  async sweep(stop: AbortSignal): Promise<void> {
    while (!stop.aborted && (await this.step()) > 0);
  }

  private async step(): Promise<number> {
    const { redis, stream } = this;
    if (this.hashes.length === 0) {
      [this.keyCursor, this.hashes] = await redis.run(() =>
        redis.masterOf(stream).scan(this.keyCursor, 'MATCH', this.pattern, 'COUNT', STEP),
      );
      if (this.hashes.length === 0) return 0;
    }
    const [deleted, finished, cursor] = await redis.script(
      SWEEP,
      [stream, ...this.hashes],
      [this.hashCursor, STEP],
    );
    this.hashes.splice(0, finished);
    this.hashCursor = cursor;
    return deleted;
  }
}
