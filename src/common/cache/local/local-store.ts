import type { ValueCodec } from '../../encoding/index.js';
import { CachedValue } from '../cached-value.js';
import type { CacheDefinition } from '../define-cache.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { FetchResult, Lifetime } from '../reading/key-fetch.js';
import { hashTags, type TagHashes, TagIndex } from '../tags/tag-index.js';
import { TenantIndex } from './tenant-index.js';
import { TinyLfu } from './tiny-lfu.js';

/** A larger value counts as several entries, so that the sizes bound memory too. */
const BYTES_PER_ENTRY = 8 * 1024;
const BYTES_PER_PACKED_ENTRY = 1024;
const BYTES_PER_TAG = 128;
/**
 * Each read of a packed value puts objects in the window. In a larger one they would live long
 * enough to reach V8's old generation, where collecting them costs more than decoding them did.
 */
const UNPACKED_WINDOW_SHARE = 0.005;
/** How often an entry that is due for a refresh looks for the new value in L2. */
export const RECHECK_MS = 200;

/** Its moments are whole numbers, which take less memory. */
export interface LocalEntry {
  /** Text is a packed value, from `ValueCodec.pack`. */
  readonly stored: CachedValue | string;
  readonly tags: TagHashes;
  readonly expiresAt: number;
  /**
   * Until this moment a read only returns the value, and starts no refresh. It is never after
   * `expiresAt`.
   */
  freshUntil: number;
  hits: number;
}

/** L1. An expired entry stays until it is evicted or pushed out, in case its loader fails. */
export class LocalStore extends TinyLfu<LocalEntry> {
  constructor(
    private readonly definition: CacheDefinition,
    private readonly codec: ValueCodec,
    private readonly tenants = new TenantIndex(),
    private readonly tags = new TagIndex(),
    /** The packed values that are read most, as objects. Each is removed with its entry. */
    private readonly unpacked = definition.packedSize
      ? new TinyLfu<CachedValue>(definition.localSize, { windowShare: UNPACKED_WINDOW_SHARE })
      : undefined,
  ) {
    super(definition.packedSize ?? definition.localSize, {
      index: {
        add(id, entry) {
          tenants.add(id);
          tags.add(id, entry.tags);
        },
        delete(id, entry) {
          tenants.delete(id);
          tags.delete(id, entry.tags);
          unpacked?.delete(id);
        },
      },
    });
  }

  /** The value of the entry that `get(id)` has just returned. */
  valueIn({ stored }: LocalEntry, id: string): CachedValue {
    if (typeof stored !== 'string') return stored;
    let value = this.unpacked!.get(id);
    if (!value) {
      value = new CachedValue(this.codec.decodePacked(stored));
      this.keepUnpacked(id, value);
    }
    return value;
  }

  evict(eviction: Omit<Eviction, 'cache'>): void {
    for (const id of this.tenants.evictedBy(eviction, this.keys())) this.delete(id);
  }

  evictTags(tags: readonly string[]): void {
    for (const tag of tags) for (const id of this.tags.idsWith(tag)) this.delete(id);
  }

  keep(id: string, { value, bytes, stamp }: FetchResult, lifetime: Lifetime): void {
    const now = performance.now();
    const expiresAt = Math.floor(Math.min(lifetime.expiresAt, now + this.definition.localTtlMs));
    const refreshAt = lifetime.refreshAt > now ? lifetime.refreshAt : now + RECHECK_MS;
    const freshUntil = Math.floor(Math.min(refreshAt, expiresAt));
    const hits = (this.get(id)?.hits ?? 0) + 1;
    const tags = stamp?.tags ?? [];
    const stored = this.unpacked && bytes && value.isFound ? this.codec.pack(bytes) : value;
    const unit = this.unpacked ? BYTES_PER_PACKED_ENTRY : BYTES_PER_ENTRY;
    const weight = Math.ceil((value.bytes + tags.length * BYTES_PER_TAG) / unit);
    this.set(id, { stored, tags: hashTags(tags), expiresAt, freshUntil, hits }, weight);
    // The entry may have been turned away at once.
    if (stored !== value && this.has(id)) this.keepUnpacked(id, value);
  }

  halveHits(): void {
    for (const [, entry] of this.entries()) entry.hits = Math.floor(entry.hits / 2);
  }

  private keepUnpacked(id: string, value: CachedValue): void {
    this.unpacked!.set(id, value, Math.ceil(value.bytes / BYTES_PER_ENTRY));
  }
}
