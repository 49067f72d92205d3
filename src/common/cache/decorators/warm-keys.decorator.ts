import { SetMetadata } from '@nestjs/common';
import type { CacheDefinition } from '../define-cache.js';
import type { ListsKeys } from './signatures.js';

export function WarmKeys<Key, Value>(cache: CacheDefinition<Key, Value>): ListsKeys<Key> {
  return SetMetadata(Symbol('WarmKeys'), cache);
}
