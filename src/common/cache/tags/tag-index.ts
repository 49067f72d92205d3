import { hashText } from '../support/hash.js';

/** The hashes of an entry's tags. A lone hash takes less memory than a list. */
export type TagHashes = number | readonly number[] | undefined;

/** V8 stores an integer of this size with no object of its own. */
const hashOf = (tag: string) => hashText(tag) >>> 2;

const listOf = (hashes: TagHashes) => (typeof hashes === 'number' ? [hashes] : (hashes ?? []));

export function hashTags(tags: readonly string[]): TagHashes {
  const hashes = tags.map(hashOf);
  return hashes.length > 1 ? hashes : hashes[0];
}

/**
 * Knows which of L1's entries carry each tag, so that evicting a tag need not search them. It keeps
 * only the tags' hashes, since the text would take more memory than a small entry. Two tags with
 * one hash evict each other's entries, which costs only a miss.
 */
export class TagIndex {
  /** Most tags are on one entry, whose id then takes less memory than a set. */
  private readonly idsByHash = new Map<number, string | Set<string>>();

  add(id: string, hashes: TagHashes): void {
    for (const hash of listOf(hashes)) {
      const ids = this.idsByHash.get(hash);
      if (ids instanceof Set) ids.add(id);
      else this.idsByHash.set(hash, ids === undefined ? id : new Set([ids, id]));
    }
  }

  delete(id: string, hashes: TagHashes): void {
    for (const hash of listOf(hashes)) {
      const ids = this.idsByHash.get(hash);
      const isLast = ids instanceof Set ? ids.delete(id) && ids.size === 0 : ids === id;
      if (isLast) this.idsByHash.delete(hash);
    }
  }

  idsWith(tag: string): string[] {
    const ids = this.idsByHash.get(hashOf(tag)) ?? [];
    return typeof ids === 'string' ? [ids] : [...ids];
  }
}
