/** Longer than Sentinel takes from promoting a replica to telling its clients. */
const MISSED_FOR_MS = 10_000;

/**
 * A master's replicas. Any of them may be promoted while the master lives and the others still
 * follow it, so all must acknowledge a write, and one that leaves is missed for a while.
 */
export interface Followers {
  readonly online: number;
  readonly expected: number;
  /** When as many as expected were last online. */
  readonly completeAt: number;
}

export function followersOf(info: string, before: Followers | undefined, now: number): Followers {
  const online = info.match(/state=online/g)?.length ?? 0;
  const isOneMissed = before && online < before.expected && now - before.completeAt < MISSED_FOR_MS;
  return isOneMissed ? { ...before, online } : { online, expected: online, completeAt: now };
}

/** Redis reports the file as on while it is still writing the first, which a crash would lose. */
export function hasAppendOnlyFile(info: string, hadOne: boolean): boolean {
  const isWriting = /^aof_rewrite_(in_progress|scheduled):1/m.test(info);
  return fieldOf(info, 'aof_enabled') === '1' && (hadOne || !isWriting);
}

export interface RedisFacts {
  /** The reply to INFO. */
  readonly info: string;
  readonly hasFile: boolean;
  /** `undefined` where CONFIG is forbidden, as it is on most hosted services. */
  readonly appendfsync: string | undefined;
  /** `undefined` for a single server, which needs none. */
  readonly followers: Followers | undefined;
}

/** Why a server must not hold the only copy of an accepted write, or `undefined` if it may. */
export function whyUnfit({
  info,
  hasFile,
  appendfsync,
  followers,
}: RedisFacts): string | undefined {
  if (fieldOf(info, 'aof_enabled') !== '1') return 'Redis needs appendonly yes';
  if (!hasFile) return 'Redis is writing its append-only file';
  // With everysec, Redis also puts off the write itself while a sync is slow: kill -9 loses it.
  if (appendfsync !== undefined && appendfsync !== 'always') {
    return 'Redis needs appendfsync always';
  }
  // The volatile policies evict only keys that expire, and none of the buffer's do.
  if (!/^(noeviction|volatile-)/.test(fieldOf(info, 'maxmemory_policy'))) {
    return 'Redis needs maxmemory-policy noeviction';
  }
  if (followers?.online === 0) return 'Redis needs a replica of each master';
  if (followers && followers.online < followers.expected) return 'A replica of Redis has just left';
  return undefined;
}

function fieldOf(info: string, name: string): string {
  return new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1] ?? '';
}
