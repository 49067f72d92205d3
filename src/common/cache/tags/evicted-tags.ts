import { Injectable } from '@nestjs/common';
import type { LogPosition } from '../invalidation/invalidation-log.js';
import { slotsOf } from './slots.js';

/** Enough for the evictions during a load, and often for those since an entry was stored in L2. */
const SLOTS = 2 ** 17;

/**
 * How far this instance has applied the invalidation log, and which tags that evicted. A value's
 * tags are known only after its load, so this is how a load learns that an eviction overtook it.
 */
@Injectable()
export class EvictedTags {
  position: LogPosition = { epoch: '', sequence: 0 };
  /** Any tag may have been evicted up to this sequence number. */
  private unknownUntil = 0;
  private slots: Float64Array | undefined;

  /** @param tags `undefined` for all. */
  record(sequence: number, tags: readonly string[] | undefined): void {
    this.position = { epoch: this.position.epoch, sequence };
    if (!tags) this.unknownUntil = sequence;
    for (const tag of tags ?? []) {
      this.slots ??= new Float64Array(SLOTS + 1);
      for (const slot of slotsOf(tag, SLOTS)) this.slots[slot] = sequence;
    }
  }

  /** For a gap in the log, or a new epoch. */
  skipTo(position: LogPosition): void {
    this.position = position;
    this.unknownUntil = position.sequence;
    this.slots = undefined;
  }

  /** False only if none of the tags was evicted between `since` and this instance's position. */
  mayIncludeAny(tags: readonly string[], since: LogPosition): boolean {
    const { slots, position } = this;
    if (since.epoch !== position.epoch || since.sequence < this.unknownUntil) return true;
    if (!slots || since.sequence >= position.sequence) return false;
    return tags.some((tag) => slotsOf(tag, SLOTS).every((slot) => slots[slot]! > since.sequence));
  }
}
