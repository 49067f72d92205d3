import { type RedisConnection, RedisScript } from '../redis/index.js';

/** About how many keys one SCAN looks at, and how many markers one script checks. */
const STEP = 500;

/**
 * KEYS: the stream, then hashes of markers. ARGV: where to go on in the first hash, and how many
 * markers to check. Deletes those whose entries have gone. Gives how many it deleted, how many
 * hashes it finished, and where to go on in the next one.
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
 * Deletes the markers that are left when someone trims or deletes a shard's entries. Look-ups
 * ignore those, so this only frees memory, and it works through Redis's keys in small steps.
 */
export class StaleMarkers {
  private readonly pattern: string;
  private keyCursor = '0';
  /** Found by the last SCAN, and not yet checked to their end. */
  private hashes: string[] = [];
  private hashCursor = '0';

  constructor(
    private readonly redis: RedisConnection,
    private readonly stream: string,
    markersPrefix: string,
  ) {
    this.pattern = `${markersPrefix.replace(/[*?[\]\\]/g, '\\$&')}*`;
  }

  /** Takes one step, and more for as long as they find something. */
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
