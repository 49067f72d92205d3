import { Injectable } from '@nestjs/common';
import { CacheFactory } from './cache-factory.js';
import { assertDefinition, type CacheDefinition } from './define-cache.js';
import type { Cache } from './reading/cache.js';

/** This app's caches, by name. */
@Injectable()
export class CacheRegistry {
  private readonly caches = new Map<string, Cache>();
  private readonly listeners: ((cache: Cache) => void)[] = [];

  constructor(private readonly factory: CacheFactory) {}

  all(): Cache[] {
    return [...this.caches.values()];
  }

  named(name: string): Cache | undefined {
    return this.caches.get(name);
  }

  of(definition: CacheDefinition): Cache {
    const cache = this.caches.get(definition?.name) ?? this.add(definition);
    if (cache.definition === definition) return cache;
    throw new Error(
      `Two caches are named "${definition.name}". Rename one, or if they are meant to be the ` +
        'same, call defineCache once and import its result in both places.',
    );
  }

  /** Calls `listener` with each cache, now for those that are there and later for the rest. */
  forEach(listener: (cache: Cache) => void): void {
    for (const cache of this.caches.values()) listener(cache);
    this.listeners.push(listener);
  }

  private add(definition: CacheDefinition): Cache {
    assertDefinition(definition, 'Caches');
    const cache = this.factory.create(definition);
    this.caches.set(definition.name, cache);
    for (const listener of this.listeners) listener(cache);
    return cache;
  }
}
