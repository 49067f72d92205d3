import type { Entry } from './entry.js';

/** Redis serves no other client while a script runs, so long lists are split to let appends in. */
export const ENTRIES_PER_SCRIPT = 1_000;

/** Names one shard's Redis keys. The prefix has a hash tag, so they share a hash slot. */
export class ShardKeys {
  /** The entries that wait to be drained, oldest first. */
  readonly stream: string;
  /** A hash from each draining instance to the id of the newest entry that it has read. */
  readonly readPositions: string;

  constructor(private readonly prefix: string) {
    this.stream = `${prefix}:entries`;
    this.readPositions = `${prefix}:read`;
  }

  /** One owner's pending markers: a hash from each item's key to the id of its newest entry. */
  markersOf(owner: string): string {
    return `${this.prefix}:pending:${owner}`;
  }

  /** The KEYS of the scripts that append and remove entries. */
  forEntries(entries: readonly Entry[]): [string, ...string[]] {
    return [this.stream, this.readPositions, ...entries.map(({ owner }) => this.markersOf(owner))];
  }
}
