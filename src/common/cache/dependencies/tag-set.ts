/**
 * Collects tags to evict. They come in groups, each with a common tag that stands for the whole
 * group. A group that grows too large is replaced by that tag, since evicting its tags one by one
 * would delay the evictions of later writes.
 */
export class TagSet {
  private readonly groups = new Map<string, Set<string> | 'all'>();

  constructor(private readonly largestGroup: number) {}

  /** @param tags `undefined` for the whole group. */
  add(commonTag: string, tags: readonly string[] | undefined): void {
    const group = this.groups.get(commonTag) ?? new Set<string>();
    if (group === 'all') return;
    for (const tag of tags ?? []) group.add(tag);
    this.groups.set(commonTag, !tags || group.size > this.largestGroup ? 'all' : group);
  }

  /** Returns the tags, and forgets them. */
  take(): string[] {
    const tags = [...this.groups].flatMap(([common, group]) =>
      group === 'all' ? common : [...group],
    );
    this.groups.clear();
    return tags;
  }
}
