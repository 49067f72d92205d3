import { Inject, Injectable } from '@nestjs/common';
import { type CacheDefinition, Caches, type HotKey } from '../../common/cache/index.js';
import { keyId } from '../../common/encoding/index.js';
import { CheckedCacheFactory } from './checked-cache-factory.js';

@Injectable()
export class CheckedCaches extends Caches {
  @Inject(CheckedCacheFactory) private readonly checked!: CheckedCacheFactory;

  /** It has no loader, so its answer is not checked. */
  override peek<Key, Value>(
    cache: CacheDefinition<Key, Value>,
    key: Key,
  ): Value | null | undefined {
    // This never finds an entry here, but it builds the cache, and refuses a wrong definition.
    super.peek(cache, key);
    return this.checked.named(cache.name)?.unchecked(keyId(key)) as Value | null | undefined;
  }

  override hottest(): HotKey[] {
    return [];
  }
}
