import { VISITOR_HASH_LENGTH } from '../cells.js';

/** A row holds few hashes, so that a page of rows is little work for one Redis script. */
const HASH_BYTES_PER_ROW = 25 * VISITOR_HASH_LENGTH;
/** About what a row takes in MySQL besides its hashes. */
const ROW_OVERHEAD_BYTES = 30;
/**
 * A key's journal may grow to this multiple of its snapshot's size. A higher one would write less
 * binlog, but take more room and make a reload slower.
 */
const MAX_JOURNAL_RATIO = 2;

/** What MySQL holds of one key's visitors. */
export interface StoredSize {
  readonly snapshotBytes: number;
  readonly journalBytes: number;
}

/** `endsAt` is the size of the key's journal up to and including this row. */
export type JournalEntry = readonly [key: string, endsAt: number, hashes: string];

export interface JournalPlan {
  readonly appends: JournalEntry[];
  /** The keys that get a new snapshot instead. */
  readonly snapshots: string[];
  /** Those of `snapshots` that have a journal, which the snapshot replaces. */
  readonly outgrown: string[];
}

/**
 * Decides how to store each key's new visitors. A snapshot is rewritten only once the journal has
 * outgrown it, so each visitor's share of the rewrite is the same for a snapshot of any size.
 * @param sizes Lacks the keys that have no snapshot yet.
 */
export function planJournal(
  hashesByKey: Iterable<readonly [key: string, hashes: string]>,
  sizes: ReadonlyMap<string, StoredSize>,
): JournalPlan {
  const plan: JournalPlan = { appends: [], snapshots: [], outgrown: [] };
  for (const [key, hashes] of hashesByKey) {
    const { snapshotBytes = 0, journalBytes = 0 } = sizes.get(key) ?? {};
    const entries: JournalEntry[] = [];
    let endsAt = journalBytes;
    for (let at = 0; at < hashes.length; at += HASH_BYTES_PER_ROW) {
      const some = hashes.slice(at, at + HASH_BYTES_PER_ROW);
      endsAt += ROW_OVERHEAD_BYTES + some.length;
      entries.push([key, endsAt, some]);
    }
    if (endsAt <= MAX_JOURNAL_RATIO * snapshotBytes) {
      plan.appends.push(...entries);
    } else {
      plan.snapshots.push(key);
      if (journalBytes > 0) plan.outgrown.push(key);
    }
  }
  return plan;
}
