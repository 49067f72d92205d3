/** Knows which of L1's entries carry each tag, so that evicting a tag touches no other entry. */
export class TagIndex {
  /** Most tags are on one entry, whose id then takes less memory than a set. */
  private readonly idsByTag = new Map<string, string | Set<string>>();
  private readonly tagsById = new Map<string, readonly string[]>();

  add(id: string, tags: readonly string[]): void {
    if (tags.length > 0) this.tagsById.set(id, tags);
    for (const tag of tags) {
      const ids = this.idsByTag.get(tag);
      if (ids instanceof Set) ids.add(id);
      else this.idsByTag.set(tag, ids === undefined ? id : new Set([ids, id]));
    }
  }

  delete(id: string): void {
    for (const tag of this.tagsById.get(id) ?? []) {
      const ids = this.idsByTag.get(tag);
      const isLast = ids instanceof Set ? ids.delete(id) && ids.size === 0 : ids === id;
      if (isLast) this.idsByTag.delete(tag);
    }
    this.tagsById.delete(id);
  }

  idsWith(tag: string): string[] {
    const ids = this.idsByTag.get(tag) ?? [];
    return typeof ids === 'string' ? [ids] : [...ids];
  }
}
