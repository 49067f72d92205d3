/**
 * A replica that disconnects may have been promoted, and then writes to its old master will be
 * lost. So it is still expected for longer than Sentinel takes to tell clients of a failover.
 */
const EXPECTED_AFTER_LEAVING_MS = 10_000;

/**
 * How many replicas a master has. Any one of them may be promoted, even while the master and the
 * other replicas carry on, so all the expected replicas must acknowledge each write.
 */
export interface ReplicaCounts {
  readonly online: number;
  readonly expected: number;
  /** When all the expected replicas were last online. */
  readonly completeAt: number;
}

export function countReplicas(
  info: string,
  before: ReplicaCounts | undefined,
  now: number,
): ReplicaCounts {
  const online = info.match(/state=online/g)?.length ?? 0;
  const isOneMissing =
    before && online < before.expected && now - before.completeAt < EXPECTED_AFTER_LEAVING_MS;
  return isOneMissing ? { ...before, online } : { online, expected: online, completeAt: now };
}

/**
 * Whether Redis has a complete append-only file. Redis reports `aof_enabled` while it is still
 * writing its first file, which a crash would lose. INFO shows that as a rewrite, so a rewrite is
 * trusted only if an earlier check saw a complete file (`hadOne`).
 */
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
  /** `undefined` for a single server, which needs no replica. */
  readonly replicas: ReplicaCounts | undefined;
}

/**
 * The durability check. Returns why this master could lose a write that it has acknowledged, or
 * `undefined` if it cannot.
 */
export function whyNotDurable({
  info,
  hasFile,
  appendfsync,
  replicas,
}: RedisFacts): string | undefined {
  if (fieldOf(info, 'aof_enabled') !== '1') return 'Redis needs appendonly yes';
  if (!hasFile) return 'Redis is writing its append-only file';
  // With everysec, Redis delays writing to the file while a sync is slow, so kill -9 can lose data.
  if (appendfsync !== undefined && appendfsync !== 'always') {
    return 'Redis needs appendfsync always';
  }
  // The volatile policies evict only keys that expire, and none of the buffer's do.
  if (!/^(noeviction|volatile-)/.test(fieldOf(info, 'maxmemory_policy'))) {
    return 'Redis needs maxmemory-policy noeviction';
  }
  if (replicas?.online === 0) return 'Redis needs a replica of each master';
  if (replicas && replicas.online < replicas.expected) return 'A replica of Redis has just left';
  return undefined;
}

function fieldOf(info: string, name: string): string {
  return new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1] ?? '';
}
