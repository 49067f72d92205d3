export interface RedisFacts {
  /** The reply to INFO. */
  readonly info: string;
  /** `undefined` where CONFIG is forbidden, as it is on most hosted services. */
  readonly appendfsync: string | undefined;
  readonly needsReplica: boolean;
}

/** Why a server must not hold the only copy of an accepted write, or `undefined` if it may. */
export function whyUnfit({ info, appendfsync, needsReplica }: RedisFacts): string | undefined {
  const field = (name: string) => new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1] ?? '';
  if (field('aof_enabled') !== '1') return 'Redis needs appendonly yes';
  // With everysec, Redis also puts off the write itself while a sync is slow: kill -9 loses it.
  if (appendfsync !== undefined && appendfsync !== 'always') {
    return 'Redis needs appendfsync always';
  }
  // The volatile policies evict only keys that expire, and none of the buffer's do.
  if (!/^(noeviction|volatile-)/.test(field('maxmemory_policy'))) {
    return 'Redis needs maxmemory-policy noeviction';
  }
  if (needsReplica && !info.includes('state=online')) return 'Redis needs a replica of each master';
  return undefined;
}
