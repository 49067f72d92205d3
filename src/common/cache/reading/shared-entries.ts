import type { ValueCodec } from '../../encoding/index.js';
import { CachedValue } from '../cached-value.js';
import type { CacheDefinition } from '../define-cache.js';
import type { Claim, Content } from '../shared/shared-store.js';
import { splitStamp, type Stamp, withStamp } from '../tags/stamp.js';
import type { Stamps } from '../tags/stamps.js';
import type { Lifetime } from './key-fetch.js';
import type { Loaded } from './loader.js';

export interface SharedEntry extends Lifetime {
  readonly value: CachedValue;
  readonly bytes: Buffer;
  readonly stamp: Stamp | undefined;
}

/** `evicted`: by one of its tags. `unreadable`: this process cannot decode it. */
export type Reading = SharedEntry | 'missing' | 'evicted' | 'unreadable';

/** Turns one cache's loaded values into what L2 stores, and back. */
export class SharedEntries {
  /** Redis keeps an entry for this long beyond its expiry. */
  private readonly staleMs: number;

  constructor(
    private readonly definition: CacheDefinition,
    private readonly codec: ValueCodec,
    private readonly stamps: Stamps,
  ) {
    this.staleMs = definition.staleIfErrorMs ?? 0;
  }

  toContent({ bytes, value, stamp, ttlMs }: Loaded): Content {
    const freshMs = Math.min(this.definition.refreshAfterMs, ttlMs);
    return {
      bytes: withStamp(bytes, stamp),
      ttlMs: ttlMs + this.staleMs,
      freshMs,
      isFound: value.isFound,
    };
  }

  /** Rejects if it has to ask Redis about the entry's tags, and Redis fails. */
  async read({ bytes, ttlMs, freshMs }: Claim, keyId: string, askedAt: number): Promise<Reading> {
    if (!bytes) return 'missing';
    const decoded = this.decode(bytes);
    if (!decoded) return 'unreadable';
    const stamp = decoded.stamp && (await this.stamps.renew(decoded.stamp));
    if (!stamp && (decoded.stamp || this.stamps.isNeededFor(keyId))) return 'evicted';
    // An entry that was stored before `staleIfError` was set is unexpired until its refresh is due.
    const leftMs = Math.max(Math.min(freshMs, ttlMs), ttlMs - this.staleMs);
    return {
      value: decoded.value,
      bytes: decoded.bytes,
      stamp,
      refreshAt: askedAt + freshMs,
      expiresAt: askedAt + leftMs,
    };
  }

  private decode(bytes: Buffer) {
    try {
      const { value, stamp } = splitStamp(bytes);
      return { value: CachedValue.decode(value, this.codec), bytes: value, stamp };
    } catch {
      return undefined;
    }
  }
}
